#pragma once

#include "recipe.hpp"
#include "series_data.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The columns that a series' covariates and dates give, over a stretch of its rows.
struct Regressors {
  std::vector<Values> columns;
  std::vector<Index> groups;  ///< Each column's group, which is kept or dropped as a whole.

  /// How far a covariate lies outside its known range at each row, in widths of that range.
  struct Excess {
    Index column;  ///< The covariate's linear term, in which this much is left out; or -1.
    Values distances;
  };
  std::vector<Excess> excesses;

  Regressors() = default;

  /// For `count` rows from `first`, of which the first `known` are history.
  ///
  /// Each covariate has a linear term and, if it takes many values, hinges at its quantiles. With
  /// fine steps it also acts through its recent mean, and differently through the day.
  Regressors(const SeriesData& data, const Recipe& recipe, Index first, Index known, Index count);

  Index size() const { return size_of(columns); }

  Values combined(const Vector& weights, Index count) const;

  /// Adds the year's first harmonics, if the history is long enough. Returns whether it is.
  bool add_year(const SeriesData& data, Index first, Index known, Index count);

  /// Adds a column for each day of the month or date of the year on which the `residuals`, one
  /// for each row of history, stand out again and again. Returns whether there was any.
  bool add_special_days(const SeriesData& data, Index first, Index count, const Values& residuals);

 private:
  void add_group(std::vector<Values> members);
  void add_covariate(Values values, Index known, Index day);
};

}}
