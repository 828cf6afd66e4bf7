#pragma once

#include "readout/least_squares.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The penalty with which each half of the data best predicts the other. Each target's error is
/// divided by its variance, so the choice does not depend on their units.
double cross_validated_penalty(const LeastSquares& first, const LeastSquares& second);

}}
