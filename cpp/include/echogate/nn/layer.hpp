#pragma once

#include <functional>
#include <map>

#include "echogate/core/archive.hpp"
#include "echogate/nn/architecture.hpp"
#include "echogate/nn/passes.hpp"
#include "echogate/nn/temporal.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace nn {

/// Weights by their PyTorch names. Matrices are (out, in), and a vector is one row.
template <class T>
using StateDict = std::map<std::string, MatrixOf<T>>;

template <class T>
using NamedViews = std::map<std::string, TensorView<T>>;

/// One forward pass, with copies of its inputs and the weights that it used. Any number of tapes
/// may be alive, and each stays valid whatever happens to the layer.
template <class T>
struct Tape {
  std::shared_ptr<const Network<T>> network;
  TimeFold fold;
  Recording<T> recording;
};

template <class T>
struct Forward {
  MatrixOf<T> y;
  Tape<T> tape;
};

struct ForwardOptions {
  bool training = true;  ///< If false: no dropout, and running statistics, as in inference.
  std::optional<Index> seed = std::nullopt;  ///< Fixes dropout's masks.
};

/// A differentiable function of rows with its weights, in float or double.
///
/// x is (rows, features), or (batch, time, features) where the layer allows it. Results have one
/// row for each row or step of x. Wrong shapes and values that are not finite throw
/// std::invalid_argument, and an overflow NumericalError. Any thread may call anything at any
/// time: a change of weights replaces them whole, and calls under way keep the ones they began
/// with.
template <class T>
class Layer : public Persistent<Layer<T>> {
 public:
  /// Weights start as in PyTorch. `random_state` seeds them and dropout.
  explicit Layer(const Architecture& architecture, std::optional<Index> random_state = {});
  Layer(Layer&&) noexcept = default;
  Layer& operator=(Layer&&) noexcept = default;

  /// Inference: no dropout, running statistics, nothing kept.
  MatrixOf<T> operator()(const TensorView<T>& x, const TensorView<T>& context = {}) const;

  /// Training: applies dropout, updates running statistics, and keeps a tape for `backward`.
  Forward<T> forward(const TensorView<T>& x, const TensorView<T>& context = {},
                     const ForwardOptions& options = {});

  /// The gradients of a loss, from its gradient `dy` with respect to the tape's y.
  Gradients<T> backward(const Tape<T>& tape, const TensorView<T>& dy,
                        bool needs_input_gradients = true) const;

  StateDict<T> state_dict() const { return unpack(network()->weights()); }

  /// Throws std::invalid_argument, and changes nothing, unless the names and shapes are its own.
  void load_state_dict(const StateDict<T>& state);

  /// The entries of an array laid out like the weights, such as `Gradients::parameters`.
  StateDict<T> unpack(const ArrayOf<T>& values) const;

  /// The inverse, checking every name, shape and value. Messages call the arrays `what`.
  ArrayOf<T> pack(const NamedViews<T>& arrays, const char* what, bool trained_only = false) const;

  /// Lets `change` edit a copy of the weights, and adopts it unless `change` throws.
  void update(const std::function<void(ArrayOf<T>&)>& change);

  /// The graph with the weights as they are now.
  std::shared_ptr<const Network<T>> network() const;

  const Graph<T>& graph() const;
  bool over_time() const { return over_time_; }  ///< Whether it is a TemporalLayer.
  const Architecture& architecture() const;
  const std::vector<Entry>& entries() const { return graph().entries(); }
  Index input_size() const { return graph().width(Place::input); }
  Index context_size() const { return graph().width(Place::context); }
  Index output_size() const { return graph().width(Place::output); }

  Value to_value() const;

  /// Reads a layer of any kind, converting its weights if they are of the other precision.
  static Layer from_value(const Value& value);

 protected:
  struct State;
  Layer(std::shared_ptr<State> state, bool over_time)
      : state_(std::move(state)), over_time_(over_time) {}
  static std::shared_ptr<State> state_of(Layer& layer) { return layer.state_; }

 private:
  TimeFold fold(const TensorView<T>& x, const TensorView<T>& context) const;

  std::shared_ptr<State> state_;
  bool over_time_ = false;
};

/// Applies a layer to each time slice of (batch, time, features), and shares its weights.
/// A (batch, context_size) context is static over time, and a 3-D one is per step.
template <class T>
class TemporalLayer : public Layer<T> {
 public:
  explicit TemporalLayer(Layer<T>& layer) : Layer<T>(Layer<T>::state_of(layer), true) {}
};

/// A layer made from one kind of options, as in `Linear<float> head({32, 1});`.
template <class T, class Options>
class LayerOf : public Layer<T> {
 public:
  explicit LayerOf(const Options& options, std::optional<Index> random_state = {})
      : Layer<T>(options, random_state) {}
};

template <class T>
using Linear = LayerOf<T, LinearOptions>;
template <class T>
using GLU = LayerOf<T, GLUOptions>;
template <class T>
using ELU = LayerOf<T, ELUOptions>;
template <class T>
using Dropout = LayerOf<T, DropoutOptions>;
template <class T>
using LayerNorm = LayerOf<T, LayerNormOptions>;
template <class T>
using BatchNorm = LayerOf<T, BatchNormOptions>;
template <class T>
using GatedResidualNetwork = LayerOf<T, GRNOptions>;
template <class T>
using GRNStack = LayerOf<T, GRNStackOptions>;

}  // namespace nn

using nn::BatchNorm;
using nn::GatedResidualNetwork;
using nn::GLU;
using nn::LayerNorm;
using nn::Linear;
using nn::TemporalLayer;

}}
