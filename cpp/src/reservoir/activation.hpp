#pragma once

#include "echogate/reservoir/options.hpp"
#include "reservoir/lanes.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Computes an activation on blocks: out = f(in). The two may be the same block.
struct ActivationKernel : Activation {
  explicit ActivationKernel(const Activation& activation) : Activation(activation) {}

  template <class T>
  void apply(Block<T> out, const Block<T>& in) const;
};

}}
