#pragma once

#include "model/closed_loop.hpp"
#include "tiles/tiling.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// What a fit must know of each column of a field.
struct FieldSummary {
  Moments moments;
  Trend trend;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("moments", moments);
    visit("trend", trend);
  }
};

/// All that a TiledESN has learned. A state is each tile's in turn.
struct FittedTiles {
  TiledOptions requested;
  Tiling tiling;

  /// The model of one tile, on scaled values. Only its reservoir is used: the readouts are below.
  FittedESN tile;

  FieldSummary summary;
  Scaler scaler;
  std::vector<FittedReadout> readouts = {};  ///< One for each of the tiling's groups.

  Vector state = {};     ///< Before the last training row, if there was one record; else empty.
  Vector last_row = {};  ///< In the caller's units.
  FitReport report = {};

  Index columns() const { return scaler.cols(); }
  Index state_size() const { return tiling.tiles() * tile.state_size(); }

  /// The whole field as one model, whose inputs and outputs are the columns. This must outlive it.
  LoopModel as_loop() const;

  Value to_value() const;
  static FittedTiles from_value(const Value& value);
};

}}
