#pragma once

#include "echogate/reservoir/initializers.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// A unit's nonlinearity: a built-in one by name, which runs vectorised, or a callable.
///
/// The names are tanh, sigmoid, identity, relu, elu, softsign, half_tanh, scaled_atan and isru.
class Activation {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Activation(const char* name = "tanh");

  /// From `double f(double)`. Several threads may call it at once.
  template <class F, class = std::enable_if_t<std::is_invocable_r_v<double, F, double>>>
  Activation(F function) : on_value_(function) {}
  // NOLINTEND(google-explicit-constructor)

  /// Whether it is a Python callable, which may mix units and so gets one whole state at a time.
  bool calls_python() const { return static_cast<bool>(on_state_); }

  Value to_value() const;
  static Activation from_value(const Value& value);

  enum class Name { tanh, sigmoid, identity, relu, elu, softsign, half_tanh, scaled_atan, isru };

 protected:
  Name name_ = Name::tanh;
  std::function<double(double)> on_value_;
  MatrixFunction on_state_;
};

// Drivers. u is the input, x the state, and a = W x + W_in u + b.

/// The leaky integrator: x <- (1 - leak) x + leak f(a).
struct RNN {
  static constexpr auto kind = "RNN";
  Activation activation_function = "tanh";
  Several<OrAuto<double>> leaky_coefficient = 1.0;  ///< One, or one for each unit.

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("activation_function", activation_function);
    visit("leaky_coefficient", leaky_coefficient);
  }
};

/// Several activations of one preactivation (Lun et al. 2015):
/// x <- (1 - leak) x + s_1 f_1(a) + ... + s_D f_D(a).
struct MRNN {
  static constexpr auto kind = "MRNN";
  Several<Activation> activation_function = {"tanh", "half_tanh"};
  Several<double> leaky_coefficient = 0.85;  ///< One, or one for each unit.
  Several<double> scaling_factor = {0.5, 0.3};

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("activation_function", activation_function);
    visit("leaky_coefficient", leaky_coefficient);
    visit("scaling_factor", scaling_factor);
  }
};

/// What the gates see (Dey and Salem 2017): fully_gated the input, state and bias; type1 the state
/// and bias; type2 the state; type3 the bias. The minimal unit has one gate, which sees all three.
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
};

/// The edge-of-stability network (Ceni and Gallicchio), which has a long memory:
/// x <- proximity f(a) + (1 - proximity) O x, with an orthogonal O.
struct ES2N {
  static constexpr auto kind = "ES2N";
  Activation activation_function = "tanh";
  double proximity = 0.1;
  Initializer orthogonal = Orthogonal{1.0};

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("activation_function", activation_function);
    visit("proximity", proximity);
    visit("orthogonal", orthogonal);
  }
};

/// The Euler state network (Gallicchio), which neither forgets nor diverges quickly:
/// x <- x + step_size f((W - W' - diffusion I) x + W_in u + b).
struct EulerSN {
  static constexpr auto kind = "EulerSN";
  Activation activation_function = "tanh";
  double step_size = 0.01;
  double diffusion = 0.01;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("activation_function", activation_function);
    visit("step_size", step_size);
    visit("diffusion", diffusion);
  }
};

/// A layer's state equation.
using Driver = std::variant<RNN, MRNN, GRU, ES2N, EulerSN>;

// What the readout sees: a chain of stages that starts from the state. Each stage works on the
// features that the stages before it have made, and adds to them or replaces them.

/// Base of the stages that have no options.
struct PlainStage {
  template <class Visitor>
  void fields(Visitor& /*visit*/) {}
};

/// The features as they are.
struct StandardStates : PlainStage {
  static constexpr auto kind = "StandardStates";
};

/// Appends the input as the reservoir gets it: centred and scaled, unless `standardize` is off.
struct ExtendedStates : PlainStage {
  static constexpr auto kind = "ExtendedStates";
};

/// Appends the square of each feature.
struct SquaredStates : PlainStage {
  static constexpr auto kind = "SquaredStates";
};

/// Replaces x[i], for every even i from 0, by x[i + First] x[i + Second] where both exist
/// (Chattopadhyay et al. 2020).
template <int First, int Second>
struct NLAT : PlainStage {};
struct NLAT1 : NLAT<0, 0> {
  static constexpr auto kind = "NLAT1";
};
struct NLAT2 : NLAT<-2, -1> {
  static constexpr auto kind = "NLAT2";
};
struct NLAT3 : NLAT<-1, 1> {
  static constexpr auto kind = "NLAT3";
};

/// Appends the features of `stride`, 2 `stride` ... `count` `stride` steps ago; zero at first.
struct Delays {
  static constexpr auto kind = "Delays";
  Index count = 1;
  Index stride = 1;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("count", count);
    visit("stride", stride);
  }
};

/// Appends every product of 2 to `order` features: by degree, then in lexical order.
struct Polynomial {
  static constexpr auto kind = "Polynomial";
  Index order = 2;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("order", order);
  }
};

using FeatureStage = std::variant<StandardStates, ExtendedStates, SquaredStates, NLAT1, NLAT2,
                                  NLAT3, Delays, Polynomial>;

/// What a later layer reads: the new state of the layer before it, or the model's input.
enum class Wiring { deep, parallel };
constexpr std::array<const char*, 2> names_of(Wiring /*unused*/) { return {"deep", "parallel"}; }

/// Driver and weights take one value for every layer, or one for each.
struct ReservoirOptions {
  Several<Index> res_size = 300;  ///< The units of each layer; 0 for no reservoir at all.
  Several<Driver> reservoir_driver = RNN{};
  Several<Initializer> reservoir = RandSparse{0.8};
  Several<Initializer> input_layer = ScaledRand{0.12};
  Several<Initializer> bias = ScaledRand{0.6};
  Several<FeatureStage> states_type = ExtendedStates{};
  Wiring wiring = Wiring::deep;
  Precision dtype = Precision::float64;

  bool has_units() const { return res_size != std::vector<Index>{0}; }

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("res_size", res_size);
    visit("reservoir_driver", reservoir_driver);
    visit("reservoir", reservoir);
    visit("input_layer", input_layer);
    visit("bias", bias);
    visit("states_type", states_type);
    visit("wiring", wiring);
    visit("dtype", dtype);
  }
};

/// The units' states alone, or all that the readout sees.
enum class Signal { states, features };

}}
