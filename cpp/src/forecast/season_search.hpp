#pragma once

#include "forecast/panel.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The lag at which the series' differences, pooled, clearly repeat; 1 if there is none.
Index find_season_length(const Batch& series);

/// The multiple of the `main` season after which the series clearly repeat better than after its
/// neighbours; `main` itself if there is none. Where dates offer the week, it needs less evidence.
Index find_longer_season(const Batch& series, Index main, bool week_is_offered);

/// The `Recipe::week_anchor` under which weekly series repeat best from year to year. Thursday,
/// as in ISO 8601, unless another day is clearly better.
Index find_week_anchor(const Panel& panel);

}}
