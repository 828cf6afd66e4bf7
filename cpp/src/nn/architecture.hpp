#pragma once

#include "nn/graph.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {

/// Throws std::invalid_argument if an option is out of range. Allocates no weights.
template <class T>
Graph<T> build_graph(const Architecture& architecture);

/// Whether the input must have a time axis, or must not; empty if either will do.
std::optional<bool> is_temporal(const Architecture& architecture);

}}}
