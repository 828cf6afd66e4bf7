#pragma once

#include "reservoir/lanes.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

inline constexpr Index thresholds_per_unit = 4;
inline constexpr Index features_per_unit = 5;

/// Pools states over time as they are made, in all lanes. With a_k[t] for "the unit is above its
/// threshold k", its features are
///
///   0, 1  the means of a_0 and a_1;
///   2     the mean of a_2 under a triangular window on the start, the middle or the end of the
///         sequence, by turns from unit to unit;
///   3     the mean of |a_3[t] - a_3[t - 1]|, which is how often it crosses;
///   4     its highest state.
///
/// a_k rises from 0 to 1 along a narrow ramp. A hard step would turn rounding errors into whole
/// counts wherever a state rests on its threshold.
template <class T>
class ThresholdPool {
 public:
  static constexpr int lanes = line_size<T>;
  using Lanes = Packet<T, lanes>;

  /// A row of thresholds for each unit.
  explicit ThresholdPool(const Matrix& thresholds);

  /// Adds a step in the lanes where `observed` is 1. `progress` runs from 0 to 1 over a sequence.
  void add(const Block<T>& states, const Lanes& observed, const Lanes& progress);

  /// Row `feature * units + unit`, with a column for each lane.
  Matrix finish();

 private:
  /// The rows of `step_weights_`: the three windows, then these.
  static constexpr Index windows = 3, every_step = 3, after_a_step = 4, weightings = 5;
  static constexpr Index means = features_per_unit - 1;

  void flush();

  MatrixOf<T> thresholds_;
  MatrixOf<T> sums_;  ///< Of recent steps: a row for each mean of each unit, then the weightings.
  Matrix totals_;     ///< The same of earlier steps, whose sums would outgrow a float's digits.
  MatrixOf<T> last_above_;
  MatrixOf<T> highest_;
  Lanes last_observed_ = Lanes::Zero();
  Index steps_ = 0;
};

}}
