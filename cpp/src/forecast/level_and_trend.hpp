#pragma once

#include "window.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Exponential smoothers of several speeds that share a drift, averaged by their likelihood.
struct LevelAndTrend {
  static constexpr int smoothers = 8;
  using Bank = Eigen::Array<double, smoothers, 1>;

  /// How much of the window's slope the drift is.
  enum class Trend {
    none,             ///< For sparse values, which also favour slow smoothers.
    half,             ///< As in the Theta method.
    whole_if_steady,  ///< Half, rising to all if each third of the window has that slope.
  };

  double slope, drift;
  double damping;  ///< The share of the drift that is left after each step ahead.
  Bank levels = Bank::Zero();
  double level, speed, sigma;

  /// From two or more values without gaps.
  LevelAndTrend(const Values& values, Trend trend);

  /// What the drift adds over each of `horizon` steps, which follow `unseen` ones.
  Values rise(Index unseen, Index horizon) const;
};

}}
