#pragma once

#include "model/loop_trials.hpp"

// The penalty on a readout's sensitivity to noise in the values that it feeds back: when that is
// measured, and which levels of noise are tried. Levels are in deviations of the targets.

namespace echogate { inline namespace ECHOGATE_ABI {

/// Measures the readouts' sensitivity on the `sample`, if this `noise` needs it and they lack it.
/// `wiring` is that of the model's next rows, if it predicts them.
void provide_sensitivity(FittedESN& model, const std::optional<LoopWiring>& wiring,
                         const CheckedData& sample, double noise);

/// The levels among which tuning chooses: none, and then from a tenth of the one-step error
/// upwards.
std::vector<double> noise_levels_to_tune(const FittedESN& model,
                                         const std::optional<LoopWiring>& wiring);

/// The levels to try if the present one leaves a closed loop unsound. For given weights they run
/// from the size of the one-step error to ten times that, which costs little in open loop; a tuned
/// fit goes further. A model that errs by over a hundredth of a deviation has been fitted to noise
/// enough already.
std::vector<double> noise_levels_to_steady(const FittedESN& model);

}}
