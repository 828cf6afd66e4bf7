#pragma once

#include <functional>
#include <map>

#include "echogate/core/options.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace nn {

// The options of each kind of layer.

enum class Norm { layer, batch };
constexpr std::array<const char*, 2> names_of(Norm /*unused*/) { return {"layer", "batch"}; }

/// y = x W' + b.
struct LinearOptions {
  static constexpr auto kind = "Linear";
  Index input_size = 0;
  Index output_size = 0;
  bool bias = true;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("input_size", input_size);
    visit("output_size", output_size);
    visit("bias", bias);
  }
};

/// y = v * sigmoid(g), where v and g are the two halves of x W' + b (Dauphin et al. 2017).
struct GLUOptions {
  static constexpr auto kind = "GLU";
  Index input_size = 0;
  std::optional<Index> output_size = std::nullopt;  ///< By default, the input's.

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("input_size", input_size);
    visit("output_size", output_size);
  }
};

struct ELUOptions {
  static constexpr auto kind = "ELU";
  Index size = 0;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("size", size);
  }
};

struct DropoutOptions {
  static constexpr auto kind = "Dropout";
  Index size = 0;
  double rate = 0.1;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("size", size);
    visit("rate", rate);
  }
};

struct LayerNormOptions {
  static constexpr auto kind = "LayerNorm";
  Index size = 0;
  double eps = 1e-5;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("size", size);
    visit("eps", eps);
  }
};

struct BatchNormOptions {
  static constexpr auto kind = "BatchNorm";
  Index size = 0;
  double eps = 1e-5;
  double momentum = 0.1;  ///< The weight of each batch in the running statistics.

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("size", size);
    visit("eps", eps);
    visit("momentum", momentum);
  }
};

/// The gated residual network of Lim et al. 2021:
///
///   h    = ELU(dense1(x) + c(context))
///   v, g = gate(dropout(dense2(h))), in two halves
///   y    = norm(skip(x) + v * sigmoid(g))
///
/// skip is a linear map where the input and output sizes differ, else the identity.
struct GRNOptions {
  static constexpr auto kind = "GatedResidualNetwork";
  Index input_size = 0;
  Index hidden_size = 0;
  Index output_size = 0;
  double dropout = 0;
  std::optional<Index> context_size = std::nullopt;
  std::optional<bool> is_temporal = std::nullopt;  ///< Insists on 3-D input, or on 2-D.
  std::optional<Norm> norm = Norm::layer;
  double eps = 1e-5;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("input_size", input_size);
    visit("hidden_size", hidden_size);
    visit("output_size", output_size);
    visit("dropout", dropout);
    visit("context_size", context_size);
    visit("is_temporal", is_temporal);
    visit("norm", norm);
    visit("eps", eps);
  }
};

/// GRNs of width `hidden_size`, named "blocks.0." and so on, then a linear "head.".
/// Every block sees the context.
struct GRNStackOptions {
  static constexpr auto kind = "GRNStack";
  Index input_size = 0;
  Index hidden_size = 0;
  Index output_size = 0;
  Index n_blocks = 2;
  double dropout = 0;
  std::optional<Index> context_size = std::nullopt;
  std::optional<Norm> norm = Norm::layer;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("input_size", input_size);
    visit("hidden_size", hidden_size);
    visit("output_size", output_size);
    visit("n_blocks", n_blocks);
    visit("dropout", dropout);
    visit("context_size", context_size);
    visit("norm", norm);
  }
};

/// The variable selection network of Lim et al. 2021, equations 6 to 8:
///
///   weights = softmax(selection(x, context))
///   y       = sum over j of weights[j] * variables[j](x[j])
///
/// x holds the variables side by side, and x[j] is `input_sizes[j]` wide. "selection." and
/// "variables.0." and so on are GRNs with layer norm, which the selection of a single variable
/// goes without. The output is y, `hidden_size` wide, followed by the weights.
struct VariableSelectionOptions {
  static constexpr auto kind = "VariableSelectionNetwork";
  std::vector<Index> input_sizes;
  Index hidden_size = 0;
  double dropout = 0;
  std::optional<Index> context_size = std::nullopt;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("input_sizes", input_sizes);
    visit("hidden_size", hidden_size);
    visit("dropout", dropout);
    visit("context_size", context_size);
  }
};

/// The network of GRNRegressor and GRNClassifier: an embedding of each column, variable selection,
/// and a stack. x has two codes for each column, a value v and a position p, which embed as
///
///   a category:  bias + v weight[p]
///   a number:    bias + v slope + sum over k of c[k] steps[k] / sqrt(bins)
///   a gap:       bias + v slope + gap, where a number's p is negative
///
/// with c[k] = clamp(p - k, 0, 1) - [k < bins / 2], so that the sum is zero at the median.
///
/// The selection GRN is `embedding_size` wide, and a linear map "scores." widens it to the columns,
/// so that the work grows with their number and not with its square. A fifth of the weight is
/// spread evenly over the columns.
struct TableNetworkOptions {
  static constexpr auto kind = "TableNetwork";
  std::vector<Index> categories;  ///< How many each column has; 0 for numbers.
  std::vector<Index> bins;        ///< Of each column; unused for categories.
  Index embedding_size = 0;
  Index hidden_size = 0;
  Index output_size = 0;
  Index n_blocks = 2;
  double dropout = 0;
  std::optional<Index> context_size = std::nullopt;
  std::optional<Norm> norm = Norm::layer;  ///< Of the stack's blocks.
  bool returns_weights = false;            ///< Whether the selection weights follow the output.

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("categories", categories);
    visit("bins", bins);
    visit("embedding_size", embedding_size);
    visit("hidden_size", hidden_size);
    visit("output_size", output_size);
    visit("n_blocks", n_blocks);
    visit("dropout", dropout);
    visit("context_size", context_size);
    visit("norm", norm);
    visit("returns_weights", returns_weights);
  }
};

using Architecture = std::variant<LinearOptions, GLUOptions, ELUOptions, DropoutOptions,
                                  LayerNormOptions, BatchNormOptions, GRNOptions, GRNStackOptions,
                                  VariableSelectionOptions, TableNetworkOptions>;

template <class T>
class Graph;
template <class T>
class Network;
class TimeFold;

using Shape = std::vector<Index>;

/// A read-only view of a caller's contiguous, row-major array. By default, of no array at all.
template <class T>
struct TensorView {
  const T* data = nullptr;
  Shape shape;
  bool given = false;

  TensorView() = default;
  TensorView(const T* values, Shape sizes) : data(values), shape(std::move(sizes)), given(true) {}
  TensorView(const MatrixOf<T>& matrix)  // NOLINT(google-explicit-constructor)
      : TensorView(matrix.data(), {matrix.rows(), matrix.cols()}) {}
};

/// A named part of the one array that holds a network's weights, or their gradients.
struct Entry {
  std::string name;
  Shape shape;
  double center = 0, spread = 0;  ///< It starts uniform within center +- spread.
  bool trained = true;            ///< False for running statistics.
  Index offset = 0;

  Index rows() const { return shape.size() == 2 ? shape.front() : 1; }
  Index size() const { return rows() * shape.back(); }
};

/// Gradients of a loss, with a row for each row of the input.
template <class T>
struct Gradients {
  MatrixOf<T> x;
  MatrixOf<T> context;
  ArrayOf<T> parameters;  ///< Laid out as the layer's `entries` say.
};

/// Weights by their PyTorch names. Matrices are (out, in), and a vector is one row.
template <class T>
using StateDict = std::map<std::string, MatrixOf<T>>;

template <class T>
using NamedViews = std::map<std::string, TensorView<T>>;

/// One forward pass, with copies of its inputs and the weights that it used. Any number of tapes
/// may be alive, and each stays valid whatever happens to the layer.
template <class T>
struct Tape {
  struct Content;
  std::shared_ptr<const Content> content;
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

  StateDict<T> state_dict() const;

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
  const std::vector<Entry>& entries() const;
  Index input_size() const;
  Index context_size() const;
  Index output_size() const;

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
template <class T>
using VariableSelectionNetwork = LayerOf<T, VariableSelectionOptions>;

}  // namespace nn

using nn::BatchNorm;
using nn::GatedResidualNetwork;
using nn::GLU;
using nn::LayerNorm;
using nn::Linear;
using nn::TemporalLayer;
using nn::VariableSelectionNetwork;

}}
