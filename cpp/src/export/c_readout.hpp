#pragma once

#include "export/c_source.hpp"
#include "readout/fitted_readout.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Writes `FittedReadout::apply` for one member. From the features at `features`, it adds the
/// scaled outputs to `output`, and the novelty to `s->novelty`.
///
/// Float's rounding would drown a readout with a tiny penalty, and look novel to its guard. So
/// unless it was fitted on `rounded_features`, its guard is adjusted to that rounding; with no
/// guard, such a readout throws std::invalid_argument.
void write_readout(CSource& code, const FittedReadout& readout, bool rounded_features);

}}
