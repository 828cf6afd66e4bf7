#pragma once

#include "decomposition.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Removes one-off shocks and level shifts, which would else be taken for a season or a trend.
///
/// A jump is a change far beyond those at the same phase of the two cycles before and after. If it
/// is soon undone, the values between become a gap. Otherwise the level has shifted, and
/// the earlier values are restated at the new one. It needs three cycles of `season_length`.
void remove_jumps(Decomposition& parts, Index season_length);

}}
