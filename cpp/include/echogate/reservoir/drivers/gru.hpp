#pragma once

#include "echogate/reservoir/drivers/cell.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// What the gates see (Dey and Salem 2017): everything; state and bias; the state; the bias.
/// The minimal unit has one gate, which sees everything.
enum class GRUVariant { fully_gated, type1, type2, type3, minimal };
constexpr std::array<const char*, 5> names_of(GRUVariant /*unused*/) {
  return {"fully_gated", "type1", "type2", "type3", "minimal"};
}

/// The gated recurrent unit (Cho et al. 2014), with activations f_1, f_2 and f_3:
///
///   r = f_1(Wr x + Wr_in u + br),  z = f_2(Wz x + Wz_in u + bz),
///   h = f_3(W (r * x) + W_in u + b),  x <- z * x + (1 - z) * h.
///
/// The minimal unit has g = f_1(Wf x + Wf_in u + bf) in the place of both r and 1 - z.
struct GRU {
  static constexpr auto kind = "GRU";
  Several<Activation> activation_function = {"sigmoid", "sigmoid", "tanh"};
  /// The gates' W_in, W and b: {r, z}, or one initializer from which each gate is drawn.
  Several<Initializer> inner_layer = ScaledRand{0.1};
  Several<Initializer> reservoir = RandSparse{1.0};
  Several<Initializer> bias = ScaledRand{0.1};
  GRUVariant variant = GRUVariant::fully_gated;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("activation_function", activation_function);
    visit("inner_layer", inner_layer);
    visit("reservoir", reservoir);
    visit("bias", bias);
    visit("variant", variant);
  }

  std::vector<std::string> gate_names() const {
    if (variant == GRUVariant::minimal) return {"f"};
    return {"r", "z"};
  }

  void draw(Layer& layer, Random& random) const {
    const std::vector<std::string> gates = gate_names();
    const auto draw_slot = [&](const Several<Initializer>& slot, const char* name, bool seen,
                               const char* prefix, const char* suffix, Index cols) {
      slot.check_count(name, size_of(gates), "gates");
      for (Index gate = 0; gate < size_of(gates); ++gate) {
        layer.weights[prefix + gates[gate] + suffix] =
            draw_weights(seen ? slot.pick(gate) : Zeros{}, name, layer.units, cols, random.split());
      }
    };
    const bool sees_input = variant == GRUVariant::fully_gated || variant == GRUVariant::minimal;
    draw_slot(inner_layer, "GRU's inner_layer", sees_input, "W", "_in", layer.inputs);
    draw_slot(reservoir, "GRU's reservoir", variant != GRUVariant::type3, "W", "", layer.units);
    draw_slot(bias, "GRU's bias", variant != GRUVariant::type2, "b", "", 1);
  }

  template <class T>
  std::unique_ptr<Cell<T>> cell(const Layer& layer) const;
};

template <class T>
class GRUCell final : public Cell<T> {
 public:
  GRUCell(const GRU& options, const Layer& layer)
      : candidate_(layer), activations_(options.activation_function) {
    require(activations_.size() == 3, "GRU's activation_function needs 3 entries, for the reset ",
            "gate, the update gate and the candidate; got ", activations_.size());
    for (const std::string& name : options.gate_names()) {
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

  bool runs_in_lanes() const override {
    return std::all_of(activations_.begin(), activations_.end(),
                       std::mem_fn(&Activation::runs_in_lanes));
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
  std::vector<Activation> activations_;
  std::vector<Preactivation<T>> gates_;
  std::vector<PerUnit<T>> constant_gates_;
};

template <class T>
std::unique_ptr<Cell<T>> GRU::cell(const Layer& layer) const {
  return std::make_unique<GRUCell<T>>(*this, layer);
}

}}
