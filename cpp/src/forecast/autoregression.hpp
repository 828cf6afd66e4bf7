#pragma once

#include "window.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Predicts each value from a few just before it, and from those around the same phase of earlier
/// cycles. It follows what a fixed season and one level cannot: a pattern that drifts, and a
/// departure that fades or returns the next day.
class Autoregression {
 public:
  Autoregression() = default;

  /// Fits the weights of these rising `lags`, towards the least absolute error. `values` are
  /// centred and have no gaps; those that are NaN in `known` are no targets.
  Autoregression(const Values& values, const Values& known, std::vector<Index> lags);

  /// Forecasts `steps` values, and keeps them near the range of the given ones.
  Values continuation(const Values& values, Index steps) const;

  /// The size of the error at each of these steps.
  Values spread(Index steps) const;

 private:
  /// Fills the last `steps` of the path, each from the ones before it.
  void extend(Values& path, Index steps, double limit) const;

  std::vector<Index> lags_;
  Vector weights_;
  double sigma_ = 0;
};

/// The lags around the first `cycles` multiples of `main`, and around `longer` unless that is 0. A
/// lag is left out if too few of the `count` values would remain to learn from.
std::vector<Index> seasonal_lags(Index main, Index cycles, Index longer, Index count);

}}
