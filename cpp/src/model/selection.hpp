#pragma once

#include "model/fitted_esn.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Chooses the settings that `requested` leaves open, on a sample of the data. `blank` is the model
/// under the untuned settings, which stay if there are too few rows to judge by.
///
/// Returns a report with the settings, their penalty on sensitivity and the count of candidates.
FitReport select_settings(const ESNOptions& requested, const FittedESN& blank,
                          const CheckedData& sample);

}}
