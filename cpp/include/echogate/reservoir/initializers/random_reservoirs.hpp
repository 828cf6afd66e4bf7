#pragma once

#include "echogate/reservoir/initializers/sampling.hpp"

// Random square matrices, each scaled to a spectral radius.

namespace echogate { inline namespace ECHOGATE_ABI {

/// Links at random places; every unit hears as many others.
struct RandSparse {
  static constexpr auto kind = "rand_sparse";
  double radius = 0.9;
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
  double radius = 0.9;

  SparseMatrix draw(Index rows, Index cols, Random& random) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("radius", radius);
  }
};

/// A ring on which each unit hears its nearest `neighbors`, with a share `rewiring` of the links
/// moved to random sources (Watts and Strogatz 1998).
struct SmallWorld {
  static constexpr auto kind = "small_world";
  double radius = 0.9;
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

/// Unconnected, full blocks, each with the radius. The last holds what units are left.
struct BlockDiagonal {
  static constexpr auto kind = "block_diagonal";
  double radius = 0.9;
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

}}
