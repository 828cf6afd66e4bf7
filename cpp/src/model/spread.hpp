#pragma once

#include "model/closed_loop.hpp"

// The spread of a closed loop's forecasts. Each step of a path adds one of the model's own one-step
// errors, drawn at random, and hears the sum as its next input.

namespace echogate { inline namespace ECHOGATE_ABI {

/// Sets `model.disturbances` from a `sample` of its data, if it predicts next rows.
///
/// With an automatic penalty, a readout is solved on one half of the rows, and the errors are those
/// that it makes on the other. Real errors are not independent, so they are scaled until the truth
/// on those rows lies as far from a path as another path does. Otherwise they are the training
/// errors, raised by the usual allowance for the number of features.
void calibrate_spread(FittedESN& model, const CheckedData& sample);

/// `count` paths for each of the loops, stacked. A path that blows up is drawn again.
Matrix sample_paths(const FittedESN& model, const LoopWiring& wiring,
                    const std::vector<Loop>& loops, Index count, std::uint64_t seed);

}}
