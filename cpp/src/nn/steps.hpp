#pragma once

#include <optional>

#include "nn/graph.hpp"

// The steps that layers are made of. Each function adds one to a graph, and returns the slot of
// its result. A `prefix`, such as "dense1.", starts the names of the step's weights.

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {

/// x W' + b.
template <class T>
Slot linear(Graph<T>& graph, const std::string& prefix, Slot x, Index size, bool bias = true);

/// sum += context W'.
template <class T>
void add_context(Graph<T>& graph, const std::string& prefix, Slot sum);

/// second(dropout(first(x))) for two linear maps, which inference folds into one if that is less
/// work.
template <class T>
Slot linear_pair(Graph<T>& graph, const std::string& first, const std::string& second, Slot x,
                 Index middle_size, double dropout_rate, Index size);

/// x where it is positive, else exp(x) - 1. Works in place.
template <class T>
Slot elu(Graph<T>& graph, Slot x);

/// In training, zeroes a share `rate` of x and divides the rest by 1 - rate. Works in place.
template <class T>
Slot dropout(Graph<T>& graph, Slot x, double rate);

/// v * sigmoid(g), plus `skip` if there is one, where v and g are the two halves of x.
template <class T>
Slot gate(Graph<T>& graph, Slot x, std::optional<Slot> skip = std::nullopt);

/// The `size` columns of x from `first` on.
template <class T>
Slot slice(Graph<T>& graph, Slot x, Index first, Index size);

/// The columns of all `parts`, side by side.
template <class T>
Slot concatenate(Graph<T>& graph, const std::vector<Slot>& parts);

/// Keeps a step that works in place away from the caller's arrays.
template <class T>
Slot copy(Graph<T>& graph, Slot x) {
  return slice(graph, x, 0, graph.width(x));
}

/// exp(x), over its sum in each row. A share `even` of the total is spread evenly instead.
template <class T>
Slot softmax(Graph<T>& graph, Slot x, double even = 0);

/// The sum of `parts`, which are of one width, each times its column of `weights`.
template <class T>
Slot weighted_sum(Graph<T>& graph, const std::vector<Slot>& parts, Slot weights);

/// A learned vector for one of `categories`, from the input's pair of codes for `column`.
/// `TableNetworkOptions` gives the equations of this and the next. Codes have no gradient.
template <class T>
Slot category_embedding(Graph<T>& graph, const std::string& prefix, Index column, Index categories,
                        Index size);

/// A learned vector that is piecewise linear in a number, over `bins` pieces.
template <class T>
Slot number_embedding(Graph<T>& graph, const std::string& prefix, Index column, Index bins,
                      Index size);

/// weight * (x - mean) / sqrt(variance + eps) + bias, with the moments of each row.
template <class T>
Slot layer_norm(Graph<T>& graph, const std::string& prefix, Slot x, double eps);

/// The same with the moments of each column: the batch's in training, else their running averages.
template <class T>
Slot batch_norm(Graph<T>& graph, const std::string& prefix, Slot x, double eps, double momentum);

}}}
