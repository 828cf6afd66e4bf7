#pragma once

#include "echogate/reservoir/initializers/sampling.hpp"

// The deterministic reservoirs of Rodan and Tino (2011, 2012).

namespace echogate { inline namespace ECHOGATE_ABI {

/// Each unit feeds the next, and the last the first.
struct SimpleCycle {
  static constexpr auto kind = "simple_cycle";
  double weight = 0.9;

  SparseMatrix draw(Index rows, Index cols, Random& random) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("weight", weight);
  }
};

/// A cycle with two-way jumps between units 0, jump_size, 2 jump_size and so on. They close the
/// ring if `jump_size` divides it.
struct CycleJumps {
  static constexpr auto kind = "cycle_jumps";
  double cycle_weight = 0.7;
  double jump_weight = 0.2;
  Index jump_size = 3;

  SparseMatrix draw(Index rows, Index cols, Random& random) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("cycle_weight", cycle_weight);
    visit("jump_weight", jump_weight);
    visit("jump_size", jump_size);
  }
};

/// Each unit feeds the next and, with a `backward_weight`, the one before.
struct DelayLine {
  static constexpr auto kind = "delay_line";
  double weight = 0.9;
  double backward_weight = 0;

  SparseMatrix draw(Index rows, Index cols, Random& random) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("weight", weight);
    visit("backward_weight", backward_weight);
  }
};

}}
