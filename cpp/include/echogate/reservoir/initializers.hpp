#pragma once

#include "echogate/core/options.hpp"
#include "echogate/core/random.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Standard normal, uniform in [-1, 1), or +1 and -1.
enum class Distribution { normal, uniform, sign };
constexpr std::array<const char*, 3> names_of(Distribution /*unused*/) {
  return {"normal", "uniform", "sign"};
}

// An empty radius or scaling is left to the ESN, which tunes it.

// Random square matrices, each scaled to a spectral radius.

/// Links at random places, shared evenly among the units that receive them.
struct RandSparse {
  static constexpr auto kind = "rand_sparse";
  OrAuto<double> radius = 0.9;
  std::optional<double> density = std::nullopt;  ///< Empty: 10 links a unit.
  Distribution distribution = Distribution::normal;

  SparseMatrix draw(Index rows, Index cols, Random& random) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("radius", radius);
    visit("density", density);
    visit("distribution", distribution);
  }
};

/// A dense, uniformly drawn orthogonal matrix, times `radius`.
struct Orthogonal {
  static constexpr auto kind = "orthogonal";
  OrAuto<double> radius = 0.9;

  SparseMatrix draw(Index rows, Index cols, Random& random) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("radius", radius);
  }
};

/// A ring on which each unit is fed by its nearest `neighbors`. A share `rewiring` of the links
/// is moved to random sources (Watts and Strogatz 1998).
struct SmallWorld {
  static constexpr auto kind = "small_world";
  OrAuto<double> radius = 0.9;
  Index neighbors = 6;
  double rewiring = 0.1;
  Distribution distribution = Distribution::normal;

  SparseMatrix draw(Index rows, Index cols, Random& random) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("radius", radius);
    visit("neighbors", neighbors);
    visit("rewiring", rewiring);
    visit("distribution", distribution);
  }
};

/// Fully connected blocks of units, each scaled to the radius. The last block may be smaller.
struct BlockDiagonal {
  static constexpr auto kind = "block_diagonal";
  OrAuto<double> radius = 0.9;
  Index block_size = 10;
  Distribution distribution = Distribution::normal;

  SparseMatrix draw(Index rows, Index cols, Random& random) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("radius", radius);
    visit("block_size", block_size);
    visit("distribution", distribution);
  }
};

// The deterministic reservoirs of Rodan and Tino (2011, 2012).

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

// Matrices of any shape: input layers, biases and feedback.

/// Random entries times `scaling`: one number, or one for each input.
struct ScaledRand {
  static constexpr auto kind = "scaled_rand";
  Several<OrAuto<double>> scaling = 0.1;
  double density = 1;
  Distribution distribution = Distribution::uniform;

  SparseMatrix draw(Index rows, Index cols, Random& random) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("scaling", scaling);
    visit("density", density);
    visit("distribution", distribution);
  }
};

/// Wires each unit to one input, in blocks as equal as the sizes allow.
struct WeightedInit {
  static constexpr auto kind = "weighted_init";
  Several<OrAuto<double>> scaling = 0.1;
  Distribution distribution = Distribution::uniform;

  SparseMatrix draw(Index rows, Index cols, Random& random) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("scaling", scaling);
    visit("distribution", distribution);
  }
};

/// Leaves a term out, at no cost in time.
struct Zeros {
  static constexpr auto kind = "zeros";

  static SparseMatrix draw(Index rows, Index cols, Random& /*random*/) { return {rows, cols}; }

  template <class Visitor>
  void fields(Visitor& /*visit*/) {}
};

// Weights that the user supplies.

/// A matrix that is used as it is. From a dense one: `ReadyMatrix{dense.sparseView()}`.
struct ReadyMatrix {
  static constexpr auto kind = "ready_matrix";
  SparseMatrix matrix;

  SparseMatrix draw(Index /*rows*/, Index /*cols*/, Random& /*random*/) const { return matrix; }

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("matrix", matrix);
  }
};

/// A function that draws the weights. A saved model keeps what it drew, but not the function.
struct CustomInitializer {
  static constexpr auto kind = "custom_initializer";
  std::function<SparseMatrix(Random& random, Index rows, Index cols)> function;

  SparseMatrix draw(Index rows, Index cols, Random& random) const {
    require(static_cast<bool>(function),
            "a model file does not hold custom initializers: set this one again before a refit");
    return function(random, rows, cols);
  }

  static Value to_value() {
    return Value::of(Value::Record{{"kind", Value::of(std::string(kind))}});
  }

  /// A Python function takes the list [seed, rows, cols].
  static CustomInitializer from_value(const Value& value);
};

/// What fills a weight slot: a struct with a `kind`, `fields` and `draw(rows, cols, random)`.
using Initializer =
    std::variant<RandSparse, Orthogonal, SmallWorld, BlockDiagonal, SimpleCycle, CycleJumps,
                 DelayLine, ScaledRand, WeightedInit, Zeros, ReadyMatrix, CustomInitializer>;

}}
