#pragma once

#include "level_and_trend.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// What reservoirs and readouts see of a window. It does not depend on the series' units.
struct Shape {
  static constexpr int steps = 24;
  static constexpr int spread_term_count = 9;

  Eigen::Array<double, steps, 1> changes;    ///< asinh of the last adjusted values' changes.
  Eigen::Array<double, steps, 1> distances;  ///< asinh of their distances from the level.

  /// Each smoother's distance from the level, the slope, and the mean change.
  Eigen::Array<double, LevelAndTrend::smoothers + 2, 1> linear_terms;

  /// Within [-1, 1]: how sure the trend is, and how steep.
  Eigen::Array<double, 2, 1> trend;

  /// Within [-1, 1]: the smoothing speed, the season's strength, and the level's nearness to zero.
  Eigen::Array<double, 3, 1> sign_free_terms;

  /// The regressors from which `SpreadModel` corrects the spread.
  Eigen::Array<double, spread_term_count, 1> spread_terms;

  Shape() = default;

  /// `values` are adjusted, and in units of their mean absolute change, as is `naive_error`.
  Shape(const Values& values, const LevelAndTrend& smoothing, double season_strength,
        double naive_error);

  bool falls() const { return trend[1] < 0; }
};

}}
