#pragma once

#include "level_and_trend.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// What reservoirs and readouts see of a window. It does not depend on the series' units.
struct Shape {
  static constexpr int steps = 24;
  static constexpr int spread_term_count = 9;

  Eigen::Array<double, steps, 1> changes;    ///< Of the last adjusted values, squashed.
  Eigen::Array<double, steps, 1> distances;  ///< Of the same from the level, squashed.

  /// Each smoother's distance from the level, the slope, and the mean change.
  Eigen::Array<double, LevelAndTrend::smoothers + 2, 1> linear_terms;

  /// Within [-1, 1]: how sure the trend is, and how steep.
  Eigen::Array<double, 2, 1> trend;

  /// Within [-1, 1]: how fast the level moves, how strong the season is, and how near zero is.
  Eigen::Array<double, 3, 1> sign_free_terms;

  /// What tells whether the errors will be larger or smaller than the spread says.
  Eigen::Array<double, spread_term_count, 1> spread_terms;

  Shape() = default;

  /// `values` are adjusted, and in units of their mean absolute change, as is `naive_error`.
  Shape(const Values& values, const LevelAndTrend& smoothing, double season_strength,
        double naive_error);

  bool falls() const { return trend[1] < 0; }
};

}}
