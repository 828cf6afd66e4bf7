#pragma once

#include "echogate/core/fields.hpp"
#include "echogate/reservoir/initializers/sampling.hpp"

// Matrices of any shape: input layers, biases and feedback.

namespace echogate { inline namespace ECHOGATE_ABI {

/// Random entries times `scaling`: one number, or one for each input.
struct ScaledRand {
  static constexpr auto kind = "scaled_rand";
  Several<double> scaling = 0.1;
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
  Several<double> scaling = 0.1;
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

}}
