#pragma once

#include <array>
#include <vector>

#include "echogate/reservoir/initializers.hpp"

// What the initializers share.

namespace echogate { inline namespace ECHOGATE_ABI {

double draw_value(Distribution distribution, Random& random);

/// Collects a matrix's entries in any order. Repeated ones add up, and zeros are left out.
class Links {
 public:
  /// Throws MemoryError if `expected` entries would not fit.
  Links(Index rows, Index cols, double expected);
  void add(Index row, Index col, double weight);
  SparseMatrix finish() const;

 private:
  Index rows_, cols_;
  std::vector<Eigen::Triplet<double>> links_;
};

/// Throws MemoryError, with the bytes, unless a matrix of this many entries can be built.
void require_room_for_links(double count);

/// A share `density` of the entries, at random places, spread as evenly as can be over the rows.
SparseMatrix random_links(Index rows, Index cols, double density, Distribution distribution,
                          Random& random);

/// Scales a square matrix to a spectral radius. A draw with no cycle, or only faint ones, would
/// need huge weights for that, so it gains a self-loop first.
SparseMatrix with_radius(SparseMatrix weights, double radius);

/// Multiplies each column by its gain, or all by the one.
void scale_columns(SparseMatrix& weights, const Several<double>& gains);

void require_square(const char* initializer, Index rows, Index cols);

}}
