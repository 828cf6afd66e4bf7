#pragma once

#include "reservoir/drivers/cell.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

inline std::vector<std::string> gate_names(const GRU& options) {
  if (options.variant == GRUVariant::minimal) return {"f"};
  return {"r", "z"};
}

inline void draw_own_weights(const GRU& options, Layer& layer, Random& random) {
  const std::vector<std::string> gates = gate_names(options);
  const auto draw_slot = [&](const Several<Initializer>& slot, const char* name, bool seen,
                             const char* prefix, const char* suffix, Index cols) {
    slot.check_count(name, size_of(gates), "gates");
    for (Index gate = 0; gate < size_of(gates); ++gate) {
      layer.weights[prefix + gates[gate] + suffix] =
          draw_weights(seen ? slot.pick(gate) : Zeros{}, name, layer.units, cols, random.split());
    }
  };
  const bool sees_input =
      options.variant == GRUVariant::fully_gated || options.variant == GRUVariant::minimal;
  draw_slot(options.inner_layer, "GRU's inner_layer", sees_input, "W", "_in", layer.inputs);
  draw_slot(options.reservoir, "GRU's reservoir", options.variant != GRUVariant::type3, "W", "",
            layer.units);
  draw_slot(options.bias, "GRU's bias", options.variant != GRUVariant::type2, "b", "", 1);
}

template <class T>
class GRUCell final : public Cell<T> {
 public:
  GRUCell(const GRU& options, const Layer& layer)
      : candidate_(layer),
        activations_(options.activation_function.begin(), options.activation_function.end()) {
    require(activations_.size() == 3, "GRU's activation_function needs 3 entries, for the reset ",
            "gate, the update gate and the candidate; got ", activations_.size());
    for (const std::string& name : gate_names(options)) {
      if (options.variant == GRUVariant::type3) {
        VectorOf<T> values = dense_column(layer.at("b" + name, 1)).cast<T>();
        const Block<T> gate(values.data(), layer.units, 1);
        activations_[constant_gates_.size()].apply(gate, gate);
        constant_gates_.emplace_back(values.template cast<double>());
      } else {
        gates_.emplace_back(layer, name);
      }
    }
  }

  void advance(const Step<T>& step) const override {
    Block<T> x = step.state;
    Block<T> reset_state = step.scratch(0);
    const Block<T> h = step.scratch(1);
    const bool minimal = gates_.size() == 1;
    const auto r = gate(0, minimal ? step.scratch(2) : reset_state, step);
    flat(reset_state) = r * flat(x);
    candidate_.compute(h, reset_state, step);
    activations_[2].apply(h, h);
    if (minimal) {
      flat(x) += r * (flat(h) - flat(x));
    } else {
      flat(x) = flat(h) + (gate(1, reset_state, step) * (flat(x) - flat(h)));
    }
  }

  bool calls_python() const override {
    return std::any_of(activations_.begin(), activations_.end(),
                       std::mem_fn(&Activation::calls_python));
  }

 private:
  /// A gate's values: constants, or else computed into `storage`.
  Eigen::Map<const ArrayOf<T>> gate(Index index, const Block<T>& storage,
                                    const Step<T>& step) const {
    if (gates_.empty()) return constant_gates_[index].like(storage);
    gates_[index].compute(storage, step.state, step);
    activations_[index].apply(storage, storage);
    return flat(storage);
  }

  Preactivation<T> candidate_;
  std::vector<ActivationKernel> activations_;
  std::vector<Preactivation<T>> gates_;
  std::vector<PerUnit<T>> constant_gates_;
};

template <class T>
std::unique_ptr<Cell<T>> make_cell(const GRU& options, const Layer& layer) {
  return std::make_unique<GRUCell<T>>(options, layer);
}

}}
