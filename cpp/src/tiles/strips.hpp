#pragma once

#include "model/fitted_esn.hpp"
#include "tiles/tiling.hpp"

// One tile as an ordinary ESN: a driven model from its inputs to its own next values.

namespace echogate { inline namespace ECHOGATE_ABI {

/// Some columns of each record of a field.
struct Patch {
  std::vector<Index> columns;  ///< In rising order.
  std::vector<Matrix> records;

  /// The same in a model's units. `scaler` has an entry for each of `columns`.
  Patch scaled(const Scaler& scaler) const;
};

/// The part of a field's scaler that concerns these columns.
Scaler scaler_of_columns(const Scaler& scaler, const std::vector<Index>& columns);

/// What some tiles read, as training data: a series for each tile in each record, by tile.
class Strips {
 public:
  /// Of each series, every `stride`th row among the first `share` has a weight, and the rest none.
  /// Beyond an edge the values are zero, which is the mean.
  Strips(const Patch& scaled, const Tiling& tiling, const std::vector<Index>& tiles, Index stride,
         double share = 1);

  Strips(const Strips&) = delete;
  Strips& operator=(const Strips&) = delete;

  const CheckedData& data() const { return data_; }

 private:
  std::vector<Matrix> values_;
  std::vector<Vector> weights_;
  CheckedData data_;
};

/// The options of one tile's model, whose settings are still open.
ESNOptions tile_options(const TiledOptions& options);

/// A tile's model with its weights drawn, which has learned nothing. `options` have their settings.
FittedESN blank_tile(const ESNOptions& options, const Tiling& tiling, Index washout, Index seed);

}}
