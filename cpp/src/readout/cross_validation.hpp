#pragma once

#include <optional>

#include "readout/normal_equations.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

struct ValidatedPenalty {
  double penalty;
  double error;  ///< The held-out root mean square error, in deviations of the targets.
};

/// The penalty with which each half of the data best predicts the other. Each target's error is
/// divided by its variance, so the choice does not depend on their units.
ValidatedPenalty cross_validate(const LeastSquares& first, const LeastSquares& second);

/// The same for two triangles, from a few Cholesky factors of their `grams`. Empty unless the best
/// penalty is well above those matrices' rounding errors.
std::optional<ValidatedPenalty> cross_validate_above_rounding(
    const LeastSquares& first, const LeastSquares& second,
    const std::vector<NormalEquations>& grams);

/// Whether a small fit on these rows suggests that the best penalty is well above that rounding.
bool seems_to_need_a_penalty(const Samples& samples);

}}
