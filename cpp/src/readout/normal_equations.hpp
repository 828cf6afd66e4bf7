#pragma once

#include "readout/least_squares.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Adds these rows' weighted outer products to the upper triangle of `gram`, whose width is the
/// table's and a multiple of 8.
void add_to_gram(Matrix& gram, const Matrix& table, const std::vector<Samples::Entry>& entries);

/// Turns the first `rows` rows of a Gram matrix into those of its upper Cholesky factor, and
/// zeroes the rest. A pivot that is not positive leaves NaN.
void cholesky(Matrix& gram, Index rows);

/// The penalised summary of the data by a Gram matrix and Cholesky, at half the cost of QR.
/// Empty if the penalty is too small to drown the Gram matrix's rounding errors.
std::optional<LeastSquares> summarize_by_normal_equations(const TrainingSet& data, double penalty);

}}
