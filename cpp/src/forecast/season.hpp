#pragma once

#include "decomposition.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// A pattern that repeats.
///
/// Each phase's index is its mean distance from the centred moving average, recent cycles counting
/// more, shrunk by the share that noise explains (as James and Stein do). It needs two cycles.
struct Season : Component {
  enum class Form { additive, multiplicative_if_positive };

  double strength = 0;  ///< From 0 for no season, to 1 for one that repeats exactly.

  /// `values` has NaN at gaps, and `whole` has them filled. `phases` has one below `length` for
  /// each value and each step that follows. A cycle counts `decay` times as much as the next.
  Season(const Values& values, const Values& whole, const std::vector<Index>& phases, Index length,
         Form form, double decay = 0.8);
};

/// Each of these rising rows' distance from the first, modulo `length`.
std::vector<Index> phases_by_step(const std::vector<Index>& rows, Index length);

/// The correlation of the values' changes with themselves, `lag` steps later.
double autocorrelation(const Values& centred, Index lag);

inline Values centred_differences(const Values& values) {
  const Values changes = differences(values);
  return changes - changes.mean();
}

}}
