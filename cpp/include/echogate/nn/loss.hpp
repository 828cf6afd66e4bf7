#pragma once

#include <array>
#include <vector>

#include "echogate/core/types.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {

enum class LossKind { squared, absolute, quantile };
constexpr std::array<const char*, 3> names_of(LossKind /*unused*/) {
  return {"squared", "absolute", "quantile"};
}

/// The mean, over all predictions, of a function of the error e = prediction - target:
/// e^2, |e|, or for the quantile q, max(-q e, (1 - q) e).
struct Loss {
  LossKind kind = LossKind::squared;
  std::vector<double> quantiles;  ///< Increasing; for the quantile loss alone.

  /// Each target has this many adjacent columns of predictions.
  Index predictions_per_target() const { return std::max<Index>(1, size_of(quantiles)); }

  /// Throws std::invalid_argument if the quantiles do not suit the kind.
  void check() const;

  /// Returns the loss, and overwrites `predictions` with its gradient. `weights`, unless it is
  /// empty, has one for each row.
  template <class T>
  double differentiate(MatrixOf<T>& predictions, const MatrixOf<T>& targets,
                       const MatrixOf<T>& weights = {}) const;
};

}}}
