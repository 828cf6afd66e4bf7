#pragma once

#include "window.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// What reservoirs and readouts see of a window. It does not depend on the series' units.
struct Shape {
  static constexpr int steps = 24;
  static constexpr int smoothers = 8;

  Eigen::Array<double, steps, 1> changes;    ///< Of the last adjusted values, squashed.
  Eigen::Array<double, steps, 1> distances;  ///< Of the same from the level, squashed.

  /// Linear terms: each smoother's distance from the level, the slope, and the mean change.
  Eigen::Array<double, smoothers + 2, 1> leanings;

  /// Within [-1, 1]: how sure the trend is, and how steep.
  Eigen::Array<double, 2, 1> trend;

  /// Within [-1, 1]: how fast the level moves, how strong the season is, and how near zero is.
  Eigen::Array<double, 3, 1> character;

  bool falls() const { return trend[1] < 0; }
};

/// All that is known when a series is to be continued. Training and prediction both start here,
/// and it sees no later value. Arrays have an entry for each step ahead, in the caller's units.
struct Origin {
  Values base;    ///< The level, a damped trend, the season and the covariates' effect.
  Values scale;   ///< The unit of distances from the base path: a typical step's change.
  Values spread;  ///< The error to expect, if the smoothers were the whole truth.
  Shape shape;

  double naive_error;      ///< The seasonal naive forecast's mean absolute error in the window.
  double lowest, highest;  ///< See Window.
  Index steps_unseen;      ///< The length of the gap at the end of the series.
  bool nonnegative;
  bool flat;  ///< Whether the base path explains the window exactly, so that there is no scale.

  /// `series` has at least one value. `covariates` has no columns, or a row for each of its rows;
  /// then `future` has their next rows, and the base path is NaN where it ends.
  Origin(const SeriesView& series, const SeriesView& covariates, const SeriesView& future,
         Index horizon, Index season_length);
};

}}
