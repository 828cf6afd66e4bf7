#include "reservoir/reservoir.hpp"

#include "core/archive.hpp"
#include "core/memory.hpp"
#include "parts.hpp"
#include "reservoir/drivers/es2n.hpp"
#include "reservoir/drivers/euler.hpp"
#include "reservoir/drivers/gru.hpp"
#include "reservoir/drivers/mrnn.hpp"
#include "reservoir/drivers/rnn.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

template Value to_value(const Driver&);
template Driver from_value(const Value&);
template Value to_value(const FeatureStage&);
template FeatureStage from_value(const Value&);

namespace {

/// A stepper takes a cache line for each value, and a few more for scratch.
void require_room_for_values(double count) {
  require_memory(count * 64 * 4, join("a reservoir with ", count, " units and features"));
}

/// A layer's sizes, with no weights yet.
Layer empty_layer(const Layout& layout, Wiring wiring, Index index, Index feedback_size) {
  const bool stacked = wiring == Wiring::deep && index > 0;
  return {layout.layer_sizes[index],
          stacked ? layout.layer_sizes[index - 1] : layout.inputs,
          feedback_size,
          {}};
}

template <class T>
void make_cells(Reservoir::Parts& parts, const Several<Driver>& drivers) {
  for (Index index = 0; index < size_of(parts.weights); ++index) {
    Layer layer = empty_layer(parts.layout, parts.wiring, index, parts.feedback_size);
    layer.weights.swap(parts.weights[index]);
    layer.at("W", layer.units);  // before a cell allocates anything for that many units
    auto cell = std::visit([&](const auto& driver) { return make_cell<T>(driver, layer); },
                           drivers.pick(index));
    if (cell->calls_python()) parts.calls_python = true;
    std::get<Reservoir::Parts::Cells<T>>(parts.cells).push_back(std::move(cell));
    for (const auto& entry : layer.weights) {
      parts.step_work += 4 * static_cast<double>(entry.second.nonZeros());
    }
    layer.weights.swap(parts.weights[index]);
  }
}

}  // namespace

void refuse_unused_options(const ReservoirOptions& options, const ReservoirOptions& usual) {
  if (options.has_units()) return;
  const Value given = to_value(options);
  const Value expected = to_value(usual);
  const auto is_usual = [&](const char* name) {
    try {
      return encode(given.at(name)) == encode(expected.at(name));
    } catch (const std::invalid_argument&) {  // it holds a custom function
      return false;
    }
  };
  for (const char* name : {"reservoir_driver", "reservoir", "input_layer", "bias", "wiring"}) {
    require(is_usual(name), name, " needs a reservoir, but res_size is 0");
  }
}

Layout::Layout(const ReservoirOptions& options, Index input_count) : inputs(input_count) {
  require(!options.res_size.empty(), "res_size is an empty list");
  if (options.has_units()) layer_sizes = options.res_size;
  double total = 0;
  for (const Index layer_size : layer_sizes) {
    require(layer_size >= 1, "res_size must be at least 1, got ", layer_size);
    require_room_for_values(total += static_cast<double>(layer_size));
    units.count += layer_size;
  }
  options.reservoir_driver.check_count("reservoir_driver", size_of(layer_sizes), "layers");

  features = units;
  Index memory = 0;
  for (const FeatureStage& stage : options.states_type) {
    const StageSizes sizes = std::visit(
        [&](const auto& chosen) {
          return sizes_of(chosen, static_cast<double>(features.count), static_cast<double>(inputs));
        },
        stage);
    require(features.count > 0 || sizes.made > 0 || std::holds_alternative<StandardStates>(stage),
            "with res_size=0, states_type must start with ExtendedStates()");
    require_room_for_values(total += sizes.made + sizes.memory);
    const Range made{features.first + features.count, static_cast<Index>(sizes.made)};
    stages.push_back({features, made, {memory, static_cast<Index>(sizes.memory)}});
    if (sizes.replaces) plain_inputs.clear();
    if (std::holds_alternative<ExtendedStates>(stage)) {
      for (Index input = 0; input < inputs; ++input) plain_inputs.push_back(features.count + input);
    }
    memory += stages.back().memory.count;
    features = sizes.replaces ? made : Range{features.first, features.count + made.count};
  }
  require(features.count > 0, "with res_size=0 the readout sees nothing: add ExtendedStates()");

  units.first += memory;
  features.first += memory;
  for (Stage& stage : stages) {
    stage.features.first += memory;
    stage.made.first += memory;
  }
  size = features.first + features.count;
}

Reservoir::Weights Reservoir::draw(const ReservoirOptions& options, Index inputs, Random random,
                                   const Several<Initializer>& feedback, Index feedback_size) {
  const Layout layout(options, inputs);
  const Index layers = size_of(layout.layer_sizes);
  Weights weights;
  for (Index index = 0; index < layers; ++index) {
    Layer layer = empty_layer(layout, options.wiring, index, feedback_size);
    Random source = random.split();
    const auto fill = [&](const char* name, const Several<Initializer>& slot, const char* slot_name,
                          Index cols) {
      slot.check_count(slot_name, layers, "layers");
      layer.weights[name] =
          draw_weights(slot.pick(index), slot_name, layer.units, cols, source.split());
    };
    fill("W", options.reservoir, "reservoir", layer.units);
    fill("W_in", options.input_layer, "input_layer", layer.inputs);
    fill("b", options.bias, "bias", 1);
    std::visit([&](const auto& driver) { draw_own_weights(driver, layer, source); },
               options.reservoir_driver.pick(index));
    if (feedback_size > 0) fill("W_fb", feedback, "feedback", feedback_size);
    weights.push_back(std::move(layer.weights));
  }
  return weights;
}

Reservoir::Reservoir(const ReservoirOptions& options, Index inputs, Weights weights,
                     Index feedback_size) {
  Parts parts{Layout(options, inputs), feedback_size, options.wiring, options.dtype,
              options.states_type};
  require(weights.size() == parts.layout.layer_sizes.size(), "there are weights for ",
          weights.size(), " layers, but ", parts.layout.layer_sizes.size(), " layers");
  require(feedback_size == 0 || !weights.empty(), "feedback needs a reservoir, but res_size is 0");
  parts.weights = std::move(weights);
  parts.step_work = static_cast<double>((60 * parts.layout.units.count) + (20 * parts.layout.size));
  if (options.dtype == Precision::float32) {
    make_cells<float>(parts, options.reservoir_driver);
  } else {
    make_cells<double>(parts, options.reservoir_driver);
  }
  parts_ = std::make_shared<const Parts>(std::move(parts));
}

const Reservoir::Weights& Reservoir::weights() const { return parts_->weights; }

Index Reservoir::state_size() const { return parts_->layout.state_size(); }

Index Reservoir::size(Signal signal) const {
  return signal == Signal::states ? parts_->layout.units.count : parts_->layout.features.count;
}

bool Reservoir::calls_python() const { return parts_->calls_python; }

Index Reservoir::lanes() const {
  if (calls_python()) return 1;
  return parts_->precision == Precision::float32 ? line_size<float> : line_size<double>;
}

double Reservoir::step_work() const { return parts_->step_work; }

}}
