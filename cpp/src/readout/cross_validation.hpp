#pragma once

#include "readout/least_squares.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

struct ValidatedPenalty {
  double penalty;
  double error;  ///< The held-out root mean square error, in deviations of the targets.
};

/// The penalty with which each half of the data best predicts the other. Each target's error is
/// divided by its variance, so the choice does not depend on their units.
ValidatedPenalty cross_validate(const LeastSquares& first, const LeastSquares& second);

}}
