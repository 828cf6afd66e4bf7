#include "nn/passes.hpp"

#include <atomic>
#include <thread>

#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "nn/packets.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {
namespace {

/// A multiple of the products' tile heights, and of a cache line.
constexpr Index tile_rows = 96;

/// Cuts a batch into tiles, and gives each task a run of them.
class Tiling {
 public:
  template <class T>
  Tiling(const Graph<T>& graph, Index rows, Index most_tasks)
      : rows_(rows), tiles_(divide_up(rows, tile_rows)), tasks_(std::min(tiles_, most_tasks)) {
    constexpr Index work_a_value = 30;  // of an element-wise step, as against a product's
    const Index values = graph.width(Place::inner) + graph.width(Place::output);
    work_ = static_cast<double>(rows) * ((2 * graph.weight_count()) + (work_a_value * values));
  }

  Index tasks() const { return tasks_; }
  Index largest_tile() const { return std::min(rows_, tile_rows); }

  /// The calling thread takes tasks from the front and the others from the back, so that rows
  /// mostly stay in one core's cache from a pass to the next.
  void run(const std::function<void(Index)>& task) const {
    if (tasks_ == 1) return task(0);
    const std::thread::id caller = std::this_thread::get_id();
    Index front = 0;
    std::atomic<Index> back = tasks_;
    parallel_for(tasks_, work_, [&](Index /*turn*/) {
      task(std::this_thread::get_id() == caller ? front++ : --back);
    });
  }

  /// Moves `tile` over the task's rows, and calls `body` at each stop.
  template <class T, class Body>
  void sweep(Index task, Tile<T>& tile, const Body& body) const {
    const Index first = tiles_ * task / tasks_;
    for (Index index = first; index < tiles_ * (task + 1) / tasks_; ++index) {
      if (index > first) check_interrupt();
      tile.first_row = index * tile_rows;
      tile.rows = std::min(tile_rows, rows_ - tile.first_row);
      body();
    }
  }

 private:
  Index rows_, tiles_, tasks_;
  double work_ = 0;
};

constexpr Index most_forward_tasks = 64;

/// Each task has weight gradients of its own to clear and add up, so it needs rows to match.
Index most_backward_tasks(Index weights, Index rows) {
  const double fewest_rows = std::sqrt(static_cast<double>(weights + 1)) / 2;
  return std::clamp<Index>(static_cast<Index>(static_cast<double>(rows) / fewest_rows), 1, 16);
}

template <class T>
Area<T>& area(Areas<T>& areas, Place place) {
  return areas[static_cast<int>(place)];
}

/// No step writes to its graph's input or to the gradient of its output.
template <class T>
Area<T> read_only(const T* data) {
  return {const_cast<T*>(data)};
}

/// Rows enough to keep every slot aligned.
template <class T>
Index capacity_for(Index rows) {
  return round_up(rows, line_size<T>);
}

template <class T>
Tile<T> tile_of(const Network<T>& network, Mode mode, Index rows) {
  Tile<T> tile;
  tile.slots = network.graph().slots().data();
  tile.rows = rows;
  tile.weights = network.weights().data();
  tile.prepared = network.prepared(mode);
  return tile;
}

/// Makes `slots` hold `width` values for each of at least `rows` rows.
template <class T>
void make_room(MatrixOf<T>& slots, Index width, Index rows, std::string_view purpose) {
  if (slots.rows() != width || slots.cols() < rows)
    slots = large_matrix<T>(width, capacity_for<T>(rows), purpose);
}

constexpr std::array recorded_places{Place::input, Place::context, Place::inner, Place::boundary};

/// A tile of the whole batch, whose values lie in `recording`. Only `record` writes through it.
template <class T>
Tile<T> tile_of(const Network<T>& network, const Recording<T>& recording) {
  Tile<T> tile = tile_of(network, Mode::taped, recording.rows);
  tile.training = recording.training;
  tile.seed = recording.seed;
  tile.batch_statistics = const_cast<T*>(recording.batch_statistics.data());
  const Index capacity = recording.slots.cols();
  T* free = const_cast<T*>(recording.slots.data());
  for (const Place place : recorded_places) {
    area(tile.values, place) = {free, capacity};
    free += network.graph().width(place) * capacity;
  }
  return tile;
}

/// Steps that a tile goes through without waiting for the others, or one that spans the batch.
template <class T>
struct Stage {
  typename Graph<T>::Steps::const_iterator begin, end;

  bool spans_batch() const { return begin != end && (*begin)->spans_batch(); }
};

/// The first and last stages are always tiled ones, though they may have no steps.
template <class T>
std::vector<Stage<T>> stages_of(const Graph<T>& graph) {
  const auto& steps = graph.steps(Mode::taped);
  std::vector<Stage<T>> stages;
  auto begin = steps.begin();
  for (auto step = begin; step != steps.end(); ++step) {
    if (!(*step)->spans_batch()) continue;
    stages.push_back({begin, step});
    begin = step + 1;
    stages.push_back({step, begin});
  }
  stages.push_back({begin, steps.end()});
  return stages;
}

/// Adds the rows of `parts` to `total`, in order.
template <class T>
void add_rows(const MatrixOf<T>& parts, ArrayOf<T>& total) {
  for_each_piece(total.size(), parts.size(), [&](Index first, Index count) {
    T* const sums = &total[first];
    for (Index row = 0; row < parts.rows(); ++row) {
      const T* const part = &parts(row, first);
      for (Index index = 0; index < count; ++index) sums[index] += part[index];
    }
  });
}

}  // namespace

template <class T>
const T* Network<T>::prepared(Mode mode) const {
  ArrayOf<T>& prepared = prepared_[static_cast<int>(mode)];
  std::atomic<bool>& ready = ready_[static_cast<int>(mode)];
  if (ready) return prepared.data();
  const InterruptScope uninterrupted(nullptr);  // a poll may wait for a thread that waits here
  const std::lock_guard lock(preparing_);
  if (ready) return prepared.data();
  prepared.resize(graph_->prepared_count());
  for (const auto& step : graph_->steps(mode)) step->prepare(weights_.data(), prepared.data());
  ready = true;
  return prepared.data();
}

template <class T>
Index scratch_size(const Graph<T>& graph, Index rows) {
  return (graph.width(Place::inner) + graph.width(Place::boundary)) * rows;
}

template <class T>
void infer_tile(const Network<T>& network, const Inputs<T>& inputs, T* y, T* scratch) {
  const Graph<T>& graph = network.graph();
  Tile<T> tile = tile_of(network, Mode::inference, inputs.rows);
  tile.context_repeats = inputs.context_repeats;
  tile.context_phase = inputs.context_phase;
  area(tile.values, Place::input) = read_only(inputs.x);
  area(tile.values, Place::context) = read_only(inputs.context);
  area(tile.values, Place::output) = {y};
  area(tile.values, Place::inner) = {scratch, tile.rows};
  area(tile.values, Place::boundary) = {scratch + (graph.width(Place::inner) * tile.rows),
                                        tile.rows};
  for (const auto& step : graph.steps(Mode::inference)) step->forward(tile);
}

template <class T>
bool infer(const Network<T>& network, const Inputs<T>& inputs, T* y) {
  const Graph<T>& graph = network.graph();
  const Tiling tiling(graph, inputs.rows, most_forward_tasks);
  network.prepared(Mode::inference);
  std::atomic<bool> finite = true;
  tiling.run([&](Index task) {
    ArrayOf<T> scratch(scratch_size(graph, tiling.largest_tile()));
    Tile<T> tile;
    tiling.sweep(task, tile, [&] {
      const Index repeats = inputs.context_repeats;
      const Inputs<T> part{
          tile.rows, inputs.x + (tile.first_row * graph.width(Place::input)),
          inputs.context + (tile.first_row / repeats * graph.width(Place::context)), repeats,
          tile.first_row % repeats};
      T* const result = y + (tile.first_row * graph.width(Place::output));
      infer_tile(network, part, result, scratch.data());
      if (!all_finite(result, tile.rows * graph.width(Place::output))) finite = false;
    });
  });
  return finite;
}

template <class T>
bool record(const Network<T>& network, const Inputs<T>& inputs, T* y, Recording<T>& recording) {
  const Graph<T>& graph = network.graph();
  Index width = 0;
  for (const Place place : recorded_places) width += graph.width(place);
  recording.rows = inputs.rows;
  make_room(recording.slots, width, inputs.rows, "the tape");
  if (recording.training && graph.spans_batch())
    recording.batch_statistics.resize(graph.weight_count());
  Tile<T> batch = tile_of(network, recording);
  area(batch.values, Place::output) = {y};

  const Tiling tiling(graph, inputs.rows, most_forward_tasks);
  const std::vector<Stage<T>> stages = stages_of(graph);
  std::atomic<bool> finite = true;
  for (const Stage<T>& stage : stages) {
    if (stage.spans_batch()) {
      (*stage.begin)->forward(batch);
      continue;
    }
    tiling.run([&](Index task) {
      Tile<T> tile = batch;
      const auto keep = [&](const T* source, Slot slot) {
        std::copy_n(source + (tile.first_row * tile.width(slot)), tile.size(slot),
                    tile.value(slot));
      };
      tiling.sweep(task, tile, [&] {
        if (&stage == &stages.front()) {
          keep(inputs.x, Slot::input);
          keep(inputs.context, Slot::context);
        }
        for (auto step = stage.begin; step != stage.end; ++step) (*step)->forward(tile);
        if (&stage != &stages.back()) return;
        const Index outputs = graph.width(Place::output);
        if (!all_finite(y + (tile.first_row * outputs), tile.rows * outputs)) finite = false;
      });
    });
  }
  return finite;
}

template <class T>
void track_statistics(Layer<T>& layer, const Recording<T>& recording) {
  if (recording.batch_statistics.size() == 0) return;
  layer.update([&](ArrayOf<T>& weights) {
    for (const auto& step : layer.graph().steps(Mode::taped)) {
      step->track(recording.batch_statistics.data(), recording.rows, weights.data());
    }
  });
}

template <class T>
Gradients<T> backpropagate(const Network<T>& network, const Recording<T>& recording, const T* dy,
                           bool needs_input_gradients, MatrixOf<T>* scratch) {
  const Graph<T>& graph = network.graph();
  const Index rows = recording.rows;
  const auto allocate = [](Index height, Index width) {
    return large_matrix<T>(height, width, "the backward pass");
  };
  Gradients<T> gradients{
      allocate(rows, graph.width(Place::input)), allocate(rows, graph.width(Place::context)), {}};
  gradients.parameters.setZero(graph.weight_count());
  if (rows == 0) return gradients;
  if (needs_input_gradients && graph.slots().front().last_reader == nullptr) gradients.x.setZero();
  const Tiling tiling(graph, rows, most_backward_tasks(graph.weight_count(), rows));
  MatrixOf<T> boundaries = allocate(graph.width(Place::boundary), capacity_for<T>(rows));
  MatrixOf<T> parts = allocate(tiling.tasks() - 1, graph.weight_count());  // of the later tasks

  Tile<T> batch = tile_of(network, recording);
  batch.needs_input_gradients = needs_input_gradients;
  batch.weight_gradients = gradients.parameters.data();
  area(batch.gradients, Place::input) = {gradients.x.data()};
  area(batch.gradients, Place::context) = {gradients.context.data()};
  area(batch.gradients, Place::output) = read_only(dy);
  area(batch.gradients, Place::boundary) = {boundaries.data(), boundaries.cols()};

  const std::vector<Stage<T>> stages = stages_of(graph);
  for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
    if (stage->spans_batch()) {
      (*stage->begin)->backward(batch);
      continue;
    }
    const bool starting = stage == stages.rbegin();
    tiling.run([&](Index task) {
      MatrixOf<T> own;
      MatrixOf<T>& inner = task == 0 && scratch != nullptr ? *scratch : own;
      make_room(inner, graph.width(Place::inner), tiling.largest_tile(), "the backward pass");
      Tile<T> tile = batch;
      area(tile.gradients, Place::inner) = {inner.data(), inner.cols(), false};
      if (task > 0) {
        tile.weight_gradients = parts.data() + ((task - 1) * parts.cols());
        if (starting) std::fill_n(tile.weight_gradients, parts.cols(), T{0});
      }
      tiling.sweep(task, tile, [&] {
        for (auto step = stage->end; step != stage->begin;) (*--step)->backward(tile);
      });
    });
  }
  if (parts.rows() > 0) add_rows(parts, gradients.parameters);
  return gradients;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ECHOGATE_PASSES(T)                                                                    \
  template class Network<T>;                                                                  \
  template Index scratch_size(const Graph<T>&, Index);                                        \
  template void infer_tile(const Network<T>&, const Inputs<T>&, T*, T*);                      \
  template bool infer(const Network<T>&, const Inputs<T>&, T*);                               \
  template bool record(const Network<T>&, const Inputs<T>&, T*, Recording<T>&);               \
  template void track_statistics(Layer<T>&, const Recording<T>&);                             \
  template Gradients<T> backpropagate(const Network<T>&, const Recording<T>&, const T*, bool, \
                                      MatrixOf<T>*);
// NOLINTEND(bugprone-macro-parentheses)
ECHOGATE_PASSES(float)
ECHOGATE_PASSES(double)

}}}
