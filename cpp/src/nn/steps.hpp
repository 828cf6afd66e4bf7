#pragma once

#include <optional>

#include "nn/graph.hpp"

// The steps that layers are made of. Each function adds one to a graph, and returns the slot of
// its result. A `prefix`, such as "dense1.", starts the names of the step's weights.

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {

struct LinearForm {
  bool bias = true;
  bool shares_input = false;  ///< Whether a later step reads x too, so that their gradients add.
};

/// x W' + b.
template <class T>
Slot linear(Graph<T>& graph, const std::string& prefix, Slot x, Index size, LinearForm form = {});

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

/// Keeps a step that works in place away from the caller's arrays.
template <class T>
Slot copy(Graph<T>& graph, Slot x);

/// weight * (x - mean) / sqrt(variance + eps) + bias, with the moments of each row.
template <class T>
Slot layer_norm(Graph<T>& graph, const std::string& prefix, Slot x, double eps);

/// The same with the moments of each column: the batch's in training, else their running averages.
template <class T>
Slot batch_norm(Graph<T>& graph, const std::string& prefix, Slot x, double eps, double momentum);

}}}
