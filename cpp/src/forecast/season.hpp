#pragma once

#include "window.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// value = adjusted * factor(step) + offset(step), with steps counted from the window's start.
///
/// Each phase's index is its mean distance from the centred moving average, recent cycles counting
/// more, shrunk by the share that noise explains (as James and Stein do). It needs two cycles.
class Season {
 public:
  enum class Form { additive, multiplicative_if_positive };

  /// `values` has NaN at gaps.
  Season(const Values& values, Index length, Form form);

  double factor(Index step) const {
    return multiplicative_ ? std::max(1 + index(step), smallest_factor) : 1;
  }
  double offset(Index step) const { return multiplicative_ ? 0 : index(step); }

  /// From 0 for no season, to 1 for one that repeats exactly.
  double strength() const { return strength_; }

  /// The values without the season. Gaps stay.
  Values adjusted(Values values) const;

 private:
  static constexpr double smallest_factor = 0.05;

  double index(Index step) const { return indices_[step % indices_.size()]; }

  Values indices_ = Values::Zero(1);
  bool multiplicative_ = false;
  double strength_ = 0;
};

/// The lag at which the series' differences, pooled, clearly repeat; 1 if there is none.
Index find_season_length(const Batch& series);

}}
