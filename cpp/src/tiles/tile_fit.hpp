#pragma once

#include "tiles/field_jobs.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The stages of an ESN's fit, for a field: check, scale, choose, accumulate, solve and guard.
FittedTiles fit_tiles(const TiledOptions& options, const FieldSource& source);

}}
