#pragma once

#include "model/closed_loop.hpp"

// The spread of a closed loop's forecasts. Each step of a path adds one of the model's own one-step
// errors, drawn at random, and hears some multiple of it in its next input.

namespace echogate { inline namespace ECHOGATE_ABI {

/// Sets `model.spread` from a `sample` of its data, if it predicts next rows.
///
/// With an automatic penalty, a readout is solved on one half of the rows, and the errors are those
/// that it makes on the other. Real errors are not independent: measurement noise adds up less than
/// random draws do, and a model's bias more. So the multiple that is heard is set to make 80% bands
/// cover 80% of forecasts from those rows. Under a given penalty, they are the training errors,
/// raised by the usual allowance for the number of features, and are heard whole.
void calibrate_spread(FittedESN& model, const CheckedData& sample);

}}
