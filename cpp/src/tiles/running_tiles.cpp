#include "tiles/fitted_tiles.hpp"

// All the tiles of a field in motion. Tiles fill a stepper's lanes, so a closed loop has only one.

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

/// Tiles that advance together.
struct TileBlock {
  struct Member {
    Index tile;
    const FittedReadout* readout;
    std::vector<Index> inputs, outputs;  ///< Their columns.
  };
  std::vector<Member> members;

  bool has_one_readout() const { return members.front().readout == members.back().readout; }
};

using TileBlocks = std::vector<TileBlock>;

TileBlocks blocks_of(const FittedTiles& model) {
  const Tiling& tiling = model.tiling;
  const Index lanes = model.tile.members.front().reservoir.lanes_for(tiling.tiles());
  const std::vector<std::vector<Index>> groups = tiling.groups();
  TileBlocks blocks;
  for (Index group = 0; group < size_of(groups); ++group) {
    for (const Index tile : groups[group]) {
      if (blocks.empty() || size_of(blocks.back().members) == lanes) blocks.emplace_back();
      blocks.back().members.push_back(
          {tile, &model.readouts[group], tiling.input_columns(tile), tiling.output_columns(tile)});
    }
  }
  return blocks;
}

class RunningTiles final : public Running {
 public:
  RunningTiles(const FittedTiles& model, std::shared_ptr<const TileBlocks> blocks, double work)
      : Running(model.scaler.offset, model.columns(), 1),
        model_(model),
        blocks_(std::move(blocks)),
        work_(work),
        scaled_(model.columns()) {
    const Reservoir& reservoir = model.tile.members.front().reservoir;
    const Index lanes = reservoir.lanes_for(model.tiling.tiles());
    const Index features = reservoir.size(Signal::features);
    runs_.reserve(blocks_->size());
    for (const TileBlock& block : *blocks_) {
      BlockRun& run = runs_.emplace_back(
          BlockRun{reservoir.stepper(lanes), Matrix::Zero(model.tiling.inputs(), lanes)});
      if (block.has_one_readout()) {
        run.buffers.push_back(block.members.front().readout->buffers(lanes));
        std::fill(run.buffers[0].wanted.begin() + size_of(block.members),
                  run.buffers[0].wanted.end(), 0);
      } else {
        run.features.resize(lanes, features);
        for (const auto& member : block.members) run.buffers.push_back(member.readout->buffers(1));
      }
    }
  }

  void set_state(Index /*lane*/, const double* state) override {
    for_each_tile(
        [&](Stepper& stepper, Index lane, Index at) { stepper.set_state(lane, state + at); });
  }

  void get_state(Index /*lane*/, double* state) const override {
    for_each_tile(
        [&](Stepper& stepper, Index lane, Index at) { stepper.get_state(lane, state + at); });
  }

  void set_wanted(Index /*lane*/, bool wanted) override { wanted_ = wanted; }

  /// Finds wanted outputs too, while each block's states are still in its thread's cache.
  void advance() override {
    scaled_ = (flat(inputs) - flat(model_.scaler.offset)) / flat(model_.scaler.scale);
    const auto task = [this](Index index) {
      step((*blocks_)[index], runs_[index]);
      if (wanted_) read((*blocks_)[index], runs_[index]);
    };
    parallel_for(size_of(runs_), work_, std::cref(task));
  }

  void read_out() override {}

 private:
  struct BlockRun {
    std::unique_ptr<Stepper> stepper;
    Matrix drive;
    std::vector<ReadoutBuffers> buffers = {};  ///< One for all lanes, or one for each.
    Matrix features = {};                      ///< A row for each lane, if their readouts differ.
  };

  /// Calls `visit(stepper, lane, at)`, where `at` is the tile's place in the whole state.
  template <class Visit>
  void for_each_tile(const Visit& visit) const {
    for (Index index = 0; index < size_of(runs_); ++index) {
      const auto& members = (*blocks_)[index].members;
      for (Index lane = 0; lane < size_of(members); ++lane)
        visit(*runs_[index].stepper, lane, members[lane].tile * model_.tile.state_size());
    }
  }

  void step(const TileBlock& block, BlockRun& run) const {
    for (Index lane = 0; lane < size_of(block.members); ++lane) {
      const std::vector<Index>& columns = block.members[lane].inputs;
      for (Index input = 0; input < size_of(columns); ++input) {
        if (columns[input] != Tiling::outside) run.drive(input, lane) = scaled_[columns[input]];
      }
    }
    run.stepper->step(run.drive, {});
  }

  void read(const TileBlock& block, BlockRun& run) {
    const bool together = block.has_one_readout();
    if (together) {
      block.members.front().readout->apply(run.stepper->features(), run.buffers.front());
    } else {
      PerLane<double*> rows{};
      for (Index lane = 0; lane < size_of(block.members); ++lane)
        rows[lane] = &run.features(lane, 0);
      run.stepper->write(Signal::features, rows);
    }
    for (Index lane = 0; lane < size_of(block.members); ++lane) {
      const TileBlock::Member& member = block.members[lane];
      ReadoutBuffers& buffers = run.buffers[together ? 0 : lane];
      if (!together)
        member.readout->apply(Block<double>(&run.features(lane, 0), run.features.cols(), 1),
                              buffers);
      for (Index k = 0; k < size_of(member.outputs); ++k) {
        if (const Index col = member.outputs[k]; col != Tiling::outside)
          outputs(col, 0) = model_.scaler.undo(buffers.outputs(k, together ? lane : 0), col);
      }
    }
  }

  const FittedTiles& model_;
  std::shared_ptr<const TileBlocks> blocks_;
  double work_;
  Vector scaled_;
  std::vector<BlockRun> runs_;
  bool wanted_ = true;
};

}  // namespace

LoopModel FittedTiles::as_loop() const {
  LoopModel loop = tile;
  loop.inputs = loop.outputs = columns();
  loop.state_size = state_size();
  loop.units = &scaler;
  loop.input_moments = loop.target_moments = &summary.moments;
  loop.trend = &summary.trend;
  loop.guarded = readouts.front().guard.has_value();
  loop.step_work *= static_cast<double>(tiling.tiles());
  loop.lanes_for = [](Index) { return 1; };
  loop.start = [this, blocks = std::make_shared<const TileBlocks>(blocks_of(*this)),
                work = loop.step_work](Index) {
    return std::make_unique<RunningTiles>(*this, blocks, work);
  };
  return loop;
}

}}
