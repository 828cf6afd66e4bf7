#pragma once

#include "tiles/field_jobs.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// What the choice of tiles is made on.
struct FieldSurvey {
  const FieldSource& source;
  const Patch& recent;   ///< The last rows of every column.
  const Scaler& pooled;  ///< The same for every point.
  Index washout;
  Index seed;
};

struct TileChoice {
  TileLayout layout;
  Settings settings;
  Index candidates = 0;
};

/// Fills in what the options leave open.
///
/// The tile and the edges follow from how neighbours differ. The halo and the reservoir's settings
/// are those under which a small pilot best predicts held-out steps of some tiles. The readout is
/// shared unless the tiles that it serves worst do clearly better with their own.
TileChoice choose_tiles(const TiledOptions& options, const FieldSurvey& survey);

}}
