#include "nn/architecture.hpp"

#include <limits>
#include <numeric>
#include <utility>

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

  const Slot hidden = linear(graph, prefix + "dense1.", x, hidden_size);
  if (options.context_size) add_context(graph, prefix + "c.", hidden);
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
  graph.finish(linear(graph, "", Slot::input, size, options.bias));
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

/// The blocks and the head of a stack, on top of x.
template <class T>
Slot stack(Graph<T>& graph, Slot x, const GRNStackOptions& options) {
  constexpr Index most_blocks = 1000;
  const Index blocks = checked_size("n_blocks", options.n_blocks, most_blocks);
  GRNOptions block;
  block.hidden_size = block.output_size = options.hidden_size;
  block.dropout = options.dropout;
  block.context_size = options.context_size;
  block.norm = options.norm;
  for (Index index = 0; index < blocks; ++index) {
    x = gated_residual(graph, join("blocks.", index, "."), x, block);
  }
  return linear(graph, "head.", x, checked_size("output_size", options.output_size));
}

template <class T>
Graph<T> build(const GRNStackOptions& options) {
  Graph<T> graph(checked_size("input_size", options.input_size),
                 checked_context(options.context_size));
  graph.finish(stack(graph, Slot::input, options));
  return graph;
}

/// Replaces each variable by its own GRN's output, of `size` columns.
template <class T>
void transform_each(Graph<T>& graph, std::vector<Slot>& variables, Index size, double dropout) {
  for (Index index = 0; index < size_of(variables); ++index) {
    variables[index] = gated_residual(graph, join("variables.", index, "."), variables[index],
                                      {graph.width(variables[index]), size, size, dropout});
  }
}

template <class T>
Graph<T> build(const VariableSelectionOptions& options) {
  const std::vector<Index>& sizes = options.input_sizes;
  require(!sizes.empty(), "input_sizes must give the width of at least one variable");
  require(options.hidden_size >= 2, "hidden_size must be at least 2, got ", options.hidden_size);
  for (const Index size : sizes) checked_size("each of input_sizes", size);
  const Index width = std::accumulate(sizes.begin(), sizes.end(), Index{0});
  Graph<T> graph(checked_size("the sum of input_sizes", width),
                 checked_context(options.context_size));

  std::vector<Slot> variables;
  variables.reserve(sizes.size());
  Index first = 0;
  for (const Index size : sizes) {
    variables.push_back(slice(graph, Slot::input, std::exchange(first, first + size), size));
  }
  transform_each(graph, variables, options.hidden_size, options.dropout);

  GRNOptions scores{width, options.hidden_size, size_of(sizes), options.dropout,
                    options.context_size};
  if (sizes.size() == 1) scores.norm = std::nullopt;
  const Slot weights = softmax(graph, gated_residual(graph, "selection.", Slot::input, scores));
  graph.finish(concatenate(graph, {weighted_sum(graph, variables, weights), weights}));
  return graph;
}

template <class T>
Graph<T> build(const TableNetworkOptions& options) {
  const Index columns = checked_size("the number of columns", size_of(options.categories));
  require(size_of(options.bins) == columns, "categories and bins must have one entry a column");
  const Index size = checked_size("embedding_size", options.embedding_size);
  require(size >= 2, "embedding_size must be at least 2, got ", size);
  Graph<T> graph(2 * columns, checked_context(options.context_size));

  std::vector<Slot> variables(columns);
  for (Index col = 0; col < columns; ++col) {
    const std::string prefix = join("embeddings.", col, ".");
    variables[col] =
        options.categories[col] != 0
            ? category_embedding(graph, prefix, col,
                                 checked_size("categories", options.categories[col]), size)
            : number_embedding(graph, prefix, col, checked_size("bins", options.bins[col]), size);
  }
  const Slot all = concatenate(graph, variables);
  transform_each(graph, variables, size, options.dropout);

  const GRNOptions summary{columns * size, size, size, options.dropout, options.context_size};
  const Slot scores =
      linear(graph, "scores.", gated_residual(graph, "selection.", all, summary), columns);
  // A column whose weight falls to zero gets no gradient, and could never be learned afterwards.
  const Slot weights = softmax(graph, scores, /*even=*/0.2);
  const Slot y = stack(graph, weighted_sum(graph, variables, weights),
                       {size, options.hidden_size, options.output_size, options.n_blocks,
                        options.dropout, options.context_size, options.norm});
  graph.finish(options.returns_weights ? concatenate(graph, {y, weights}) : y);
  return graph;
}

}  // namespace

template <class T>
Graph<T> build_graph(const Architecture& architecture) {
  return std::visit([](const auto& options) { return build<T>(options); }, architecture);
}

std::optional<bool> is_temporal(const Architecture& architecture) {
  if (const auto* grn = std::get_if<GRNOptions>(&architecture)) return grn->is_temporal;
  if (std::holds_alternative<GRNStackOptions>(architecture) ||
      std::holds_alternative<VariableSelectionOptions>(architecture))
    return std::nullopt;
  return false;
}

template Graph<float> build_graph(const Architecture&);
template Graph<double> build_graph(const Architecture&);

}}}
