#pragma once

#include "core/scaler.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// How each column moves from one row to the next: by a drift, and by a factor.
struct Trend {
  Vector drift;   ///< The mean change.
  Vector growth;  ///< At least 1, and more only where the data clearly grows in proportion.

  static Trend of(const Batch& batch, const Batch& weights, const Moments& moments);

  /// `share` is the other's part of all the rows.
  void merge(const Trend& other, double share);

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("drift", drift);
    visit("growth", growth);
  }
};

/// Where the outputs of a closed loop may lie: within `reach` of `middle`. The reach widens from
/// step to step as the data's trend would, so that a loop which follows the trend stays inside.
struct Envelope {
  Vector middle;
  Vector reach;
  Trend trend = {};  ///< Empty for a fixed reach.

  /// Whether it holds these outputs, which NaN fails; then moves on by one step.
  template <class Outputs>
  bool admits_next(const Outputs& outputs) {
    for (Index k = 0; k < trend.drift.size(); ++k)
      reach[k] = (reach[k] * trend.growth[k]) + (2 * std::abs(trend.drift[k]));
    for (Index k = 0; k < reach.size(); ++k) {
      if (!std::isfinite(outputs[k]) || std::abs(outputs[k] - middle[k]) > reach[k]) return false;
    }
    return true;
  }
};

}}
