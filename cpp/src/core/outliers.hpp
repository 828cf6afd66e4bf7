#pragma once

#include "core/scaler.hpp"
#include "echogate/detail/value.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// All that is needed to find outliers, in a form that merges: each column's few lowest and highest
/// distinct values, and the moments of the others. It does not depend on how the data was split.
struct Extremes {
  /// A value, how often it occurs, and where it does first. The row is -1 once it was accepted.
  struct Entry {
    double value, count, series, row;
  };

  std::vector<std::vector<Entry>> columns;  ///< Each in rising order.
  Moments others;
  Index series = 0;

  /// Leaves out NaN and, if there are `weights`, rows of weight zero.
  static Extremes of(const Batch& batch, const Batch& weights = {});

  /// Adds the series that follow.
  void merge(const Extremes& later);

  /// Takes the values so far as real, so that only later ones can be refused.
  void accept();

  Value to_value() const;
  static Extremes from_value(const Value& value);
};

struct Outlier {
  Index series, row, col;
  std::string description;
};

/// A glitch or a code for missing values, such as -9999, if a column has one. It would flatten its
/// column, and ruin a least-squares fit.
///
/// Values over a thousand deviations from the others of their column are suspect. They are real if
/// they come in several like sizes, as pulses do, or if `related`, the other side of the problem,
/// leaps to another value at about the same time. Pulses on a constant column always pass.
/// So does a moderate leap in `open_row`, the last of a series that goes on: it may be an onset.
std::optional<Outlier> find_outlier(const Extremes& extremes, const Extremes& related = {},
                                    Index open_row = -1);

/// Throws std::invalid_argument, with the value and its place, if there is such an outlier.
void refuse_outliers(const Extremes& extremes, std::string_view name, const Extremes& related = {},
                     Index open_row = -1);

}}
