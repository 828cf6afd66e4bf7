#pragma once

#include "model/closed_loop.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The largest Lyapunov exponents along the one loop in `starts`, by Benettin's method.
///
/// A point of the loop is the model's state with its scaled outputs. Twins start a tiny step away
/// from it, along orthogonal directions, and run in the loop's other lanes. Every few steps a QR
/// factorisation of their differences gives new directions, and log |R_ii| the growth along each.
/// So every driver, stage and readout is covered by the equations that it already has.
Vector lyapunov_spectrum_of(const LoopModel& model, const LoopWiring& wiring,
                            const std::vector<Loop>& starts, const SpectrumOptions& options);

/// The same model with its reservoirs in float64, without which a tiny step is lost in rounding.
FittedESN in_double_precision(FittedESN model);

}}
