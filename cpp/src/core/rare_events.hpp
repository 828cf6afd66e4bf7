#pragma once

#include "core/outliers.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// How many events a column holds if it is made of rare ones, as a holiday flag is: it peaks above
/// eight deviations, and a few distinct values hold nearly all of its variance.
std::optional<double> rare_event_count(const Moments& moments, const Extremes& extremes, Index col);

/// `Scaler::for_inputs`, but rare events get a height of 1, not of tens of deviations.
Scaler input_scaler(const Moments& moments, const Extremes& extremes);

}}
