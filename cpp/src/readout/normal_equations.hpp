#pragma once

#include "readout/least_squares.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The penalised summary of the data by a Gram matrix and Cholesky, at half the cost of QR.
/// Empty if the penalty is too small to drown the Gram matrix's rounding errors.
std::optional<LeastSquares> summarize_by_normal_equations(const TrainingSet& data, double penalty);

}}
