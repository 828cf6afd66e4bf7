#include "nn/architecture.hpp"

#include <limits>

#include "echogate/core/errors.hpp"
#include "nn/steps.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {
namespace {

Index checked_size(const char* name, Index size, Index largest = Index{1} << 30U) {
  require(size >= 1 && size <= largest, name, " must be between 1 and ", largest, ", got ", size);
  return size;
}

Index checked_context(std::optional<Index> size) {
  return size ? checked_size("context_size", *size) : 0;
}

double checked_rate(const char* name, double rate) {
  require(rate >= 0 && rate < 1, name, " must be at least 0 and below 1, got ", rate);
  return rate;
}

double checked_eps(double eps) {
  require(eps > 0 && eps <= std::numeric_limits<float>::max(),
          "eps must be positive and finite, got ", eps);
  return eps;
}

template <class T>
Slot checked_layer_norm(Graph<T>& graph, const std::string& prefix, Slot x, double eps) {
  require(graph.width(x) > 1,
          "a layer norm over one output is a constant: use no norm (norm=None) or batch norm, or "
          "keep the layer wide and follow it with a Linear");
  return layer_norm(graph, prefix, x, eps);
}

template <class T>
Slot gated_residual(Graph<T>& graph, const std::string& prefix, Slot x, const GRNOptions& options) {
  const Index hidden_size = checked_size("hidden_size", options.hidden_size);
  const Index size = checked_size("output_size", options.output_size);
  const double rate = checked_rate("dropout", options.dropout);
  const double eps = checked_eps(options.eps);

  const Slot hidden =
      linear(graph, prefix + "dense1.", x, hidden_size, {true, /*shares_input=*/true});
  if (graph.width(Slot::context) > 0) add_context(graph, prefix + "c.", hidden);
  elu(graph, hidden);
  const Slot halves =
      linear_pair(graph, prefix + "dense2.", prefix + "gate.", hidden, size, rate, 2 * size);
  const Slot skip = graph.width(x) == size ? x : linear(graph, prefix + "skip_layer.", x, size);
  const Slot sum = gate(graph, halves, skip);

  if (!options.norm) return sum;
  const std::string norm = prefix + "layer_norm.";
  if (options.norm == Norm::layer) return checked_layer_norm(graph, norm, sum, eps);
  return batch_norm(graph, norm, sum, eps, BatchNormOptions().momentum);
}

template <class T>
Graph<T> build(const LinearOptions& options) {
  Graph<T> graph(checked_size("input_size", options.input_size), 0);
  const Index size = checked_size("output_size", options.output_size);
  graph.finish(linear(graph, "", Slot::input, size, {options.bias}));
  return graph;
}

template <class T>
Graph<T> build(const GLUOptions& options) {
  Graph<T> graph(checked_size("input_size", options.input_size), 0);
  const Index size = checked_size("output_size", options.output_size.value_or(options.input_size));
  graph.finish(gate(graph, linear(graph, "", Slot::input, 2 * size)));
  return graph;
}

template <class T>
Graph<T> build(const ELUOptions& options) {
  Graph<T> graph(checked_size("size", options.size), 0);
  graph.finish(copy(graph, elu(graph, copy(graph, Slot::input))));
  return graph;
}

template <class T>
Graph<T> build(const DropoutOptions& options) {
  Graph<T> graph(checked_size("size", options.size), 0);
  const double rate = checked_rate("rate", options.rate);
  graph.finish(copy(graph, dropout(graph, copy(graph, Slot::input), rate)));
  return graph;
}

template <class T>
Graph<T> build(const LayerNormOptions& options) {
  Graph<T> graph(checked_size("size", options.size), 0);
  graph.finish(checked_layer_norm(graph, "", Slot::input, checked_eps(options.eps)));
  return graph;
}

template <class T>
Graph<T> build(const BatchNormOptions& options) {
  const double momentum = options.momentum;
  require(momentum >= 0 && momentum <= 1, "momentum must be between 0 and 1, got ", momentum);
  Graph<T> graph(checked_size("size", options.size), 0);
  graph.finish(batch_norm(graph, "", Slot::input, checked_eps(options.eps), momentum));
  return graph;
}

template <class T>
Graph<T> build(const GRNOptions& options) {
  Graph<T> graph(checked_size("input_size", options.input_size),
                 checked_context(options.context_size));
  graph.finish(gated_residual(graph, "", Slot::input, options));
  return graph;
}

template <class T>
Graph<T> build(const GRNStackOptions& options) {
  constexpr Index most_blocks = 1000;
  const Index blocks = checked_size("n_blocks", options.n_blocks, most_blocks);
  GRNOptions block;
  block.hidden_size = block.output_size = options.hidden_size;
  block.dropout = options.dropout;
  block.norm = options.norm;

  Graph<T> graph(checked_size("input_size", options.input_size),
                 checked_context(options.context_size));
  Slot x = Slot::input;
  for (Index index = 0; index < blocks; ++index) {
    x = gated_residual(graph, join("blocks.", index, "."), x, block);
  }
  graph.finish(linear(graph, "head.", x, checked_size("output_size", options.output_size)));
  return graph;
}

}  // namespace

template <class T>
Graph<T> build_graph(const Architecture& architecture) {
  return std::visit([](const auto& options) { return build<T>(options); }, architecture);
}

std::optional<bool> is_temporal(const Architecture& architecture) {
  if (const auto* grn = std::get_if<GRNOptions>(&architecture)) return grn->is_temporal;
  if (std::holds_alternative<GRNStackOptions>(architecture)) return std::nullopt;
  return false;
}

template Graph<float> build_graph(const Architecture&);
template Graph<double> build_graph(const Architecture&);

}}}
