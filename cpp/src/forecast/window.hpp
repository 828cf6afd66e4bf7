#pragma once

#include <limits>

#include "core/series.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

using Values = ArrayOf<double>;

inline constexpr double gap = std::numeric_limits<double>::quiet_NaN();
inline constexpr double unbounded = std::numeric_limits<double>::infinity();

/// How many steps before an origin bear on its forecast. Covariates' effects come from further
/// back, which for daily data takes in three of a yearly holiday.
constexpr Index window_length(Index season_length, bool for_covariates = false) {
  return std::max<Index>(for_covariates ? 1100 : 160, 8 * season_length);
}

/// Gaps filled linearly, and flat at the ends; zeros if there is no value at all.
Values filled(Values values);

inline Values differences(const Values& values) {
  return values.tail(values.size() - 1) - values.head(values.size() - 1);
}

/// Part of a column, divided by a `unit` that brings it into (-2, 2), so that its squares neither
/// overflow nor vanish.
struct Window {
  Values values;  ///< NaN at gaps.
  double unit = 1;

  /// In the caller's units. What lies beyond is taken for a recording error, and is a gap.
  double lowest = -unbounded;
  double highest = unbounded;

  Window(const SeriesView& series, Index col, Index first, Index count,
         bool may_be_explained = false);
};

}}
