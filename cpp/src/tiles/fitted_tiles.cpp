#include "tiles/fitted_tiles.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

struct SavedTiles {
  static constexpr auto kind = "TiledESN";
  TiledOptions options;
  TileLayout layout;
  Value tile;
  FieldSummary summary;
  Scaler scaler;
  std::vector<Value> readouts;
  Vector state, last_row;
  FitReport report;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("options", options);
    visit("layout", layout);
    visit("tile", tile);
    visit("summary", summary);
    visit("scaler", scaler);
    visit("readouts", readouts);
    visit("state", state);
    visit("last_row", last_row);
    visit("report", report);
  }
};

}  // namespace

Value FittedTiles::to_value() const {
  SavedTiles saved{requested, tiling.layout(), tile.to_value(), summary, scaler,
                   {},        state,           last_row,        report};
  for (const FittedReadout& readout : readouts) saved.readouts.push_back(save_readout(readout));
  return echogate::to_value(saved);
}

FittedTiles FittedTiles::from_value(const Value& value) {
  auto saved = echogate::from_value<SavedTiles>(value);
  // The scaler is in the file, so its size bounds what the layout may ask to have allocated.
  const Index columns = columns_of(saved.layout.grid);
  saved.scaler.check(columns);
  saved.summary.moments.check(columns);
  FittedTiles model{std::move(saved.options), Tiling(saved.layout),
                    FittedESN::from_value(saved.tile), std::move(saved.summary),
                    std::move(saved.scaler)};
  const FittedESN& tile = model.tile;
  require(tile.inputs == model.tiling.inputs() && tile.outputs == model.tiling.outputs() &&
              tile.drive_size() == tile.inputs && tile.members.size() == 1 &&
              saved.readouts.size() == model.tiling.groups().size(),
          "the reservoir or the readouts do not fit the tiles");
  const Trend& trend = model.summary.trend;
  require((saved.state.size() == 0 || saved.state.size() == model.state_size()) &&
              saved.state.allFinite() && saved.last_row.size() == columns &&
              saved.last_row.allFinite() && trend.drift.size() == columns &&
              trend.growth.size() == columns,
          "the state or the trend does not fit the field");
  for (const Value& readout : saved.readouts) {
    model.readouts.push_back(load_readout(readout, model.requested.readout, tile.columns()));
    require(model.readouts.back().trained(), "a readout is missing");
  }
  model.state = std::move(saved.state);
  model.last_row = std::move(saved.last_row);
  model.report = std::move(saved.report);
  return model;
}

}}
