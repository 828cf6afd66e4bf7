#pragma once

#include <optional>
#include <variant>

#include "echogate/nn/graph.hpp"

// The options of each kind of layer. architecture.cpp holds their equations.

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {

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

using Architecture = std::variant<LinearOptions, GLUOptions, ELUOptions, DropoutOptions,
                                  LayerNormOptions, BatchNormOptions, GRNOptions, GRNStackOptions>;

/// Throws std::invalid_argument if an option is out of range. Allocates no weights.
template <class T>
Graph<T> build_graph(const Architecture& architecture);

/// Whether the input must have a time axis, or must not; empty if either will do.
std::optional<bool> is_temporal(const Architecture& architecture);

}}}
