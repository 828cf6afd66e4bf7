#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "echogate/core/random.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The columns of a least-squares table: the constant, the features, the targets, then zeros up
/// to a whole cache line. The constant is 1, or 0 for a fit without an intercept.
struct Columns {
  Index features = 0;
  Index targets = 0;

  Index unknowns() const { return 1 + features; }
  Index used() const { return 1 + features + targets; }
  Index padded() const { return round_up(used(), 8); }

  static constexpr Index first_feature = 1;

  /// Writes all of a row but its features: the constant, `target(k)` for each target, and zeros.
  template <class Target>
  void complete_row(double* row, bool intercept, const Target& target) const {
    row[0] = intercept ? 1 : 0;
    for (Index k = 0; k < targets; ++k) row[unknowns() + k] = target(k);
    std::fill(row + used(), row + padded(), 0.0);
  }

  /// A table with its constant, whose features and targets are zero so far.
  Matrix blank_table(Index rows, bool intercept, std::string_view purpose) const;

  template <class Table>
  auto features_of(Table& table) const {
    return table.middleCols(first_feature, features);
  }
  template <class Table>
  auto targets_of(Table& table) const {
    return table.middleCols(unknowns(), targets);
  }
};

/// Some training rows. Targets are scaled to about unit size.
struct Samples {
  /// A row of the table that counts in the fit.
  struct Entry {
    Index row;
    double weight;  ///< Positive.
    Index series;   ///< Counted from the first one that the model ever saw.
    Index step;     ///< Within its series, counted from the end of the washout.

    /// Which half of the data it is in, for cross-validation. Halves take turns in blocks of
    /// time, so that neighbouring rows, which are near copies, stay together. A row's half does
    /// not depend on how much data follows it.
    int fold() const;
  };

  Columns columns;
  const Matrix& table;
  std::vector<Entry> entries;

  auto features(const Entry& entry) const {
    return table.row(entry.row).segment(Columns::first_feature, columns.features);
  }
  auto targets(const Entry& entry) const {
    return table.row(entry.row).segment(columns.unknowns(), columns.targets);
  }
};

/// Training rows that arrive a window at a time, so that memory does not grow with their number.
struct TrainingSet {
  Columns columns;
  Index rows = 0;  ///< Entries in all the windows.

  /// Passes each window to a visitor, until that returns false. A later pass gives the same
  /// windows; unless there is only one, it runs the reservoir again.
  std::function<void(const std::function<bool(const Samples&)>&)> for_each;

  Matrix context = {};  ///< A row for each series, in the caller's units; empty if there is none.
  std::uint64_t seed = 0;

  /// The rows of one table, which must outlive the set.
  static TrainingSet of(const Samples& samples);
};

}}
