#pragma once

#include <cstdint>
#include <vector>

#include "reservoir/lanes.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// A weight matrix, laid out for repeated products with blocks of lanes.
///
/// A full matrix is stored densely, and an empty one costs nothing. Any other is cut into bands of
/// columns, whose inputs stay in the first-level cache. A band is cut into slices of eight rows of
/// similar length, whose entries are interleaved so that eight independent sums are in flight. Each
/// sum runs in the same order whatever the number of lanes.
template <class T>
class LinearMap {
 public:
  explicit LinearMap(const SparseMatrix& weights);

  /// out += weights * in
  void add_product(Block<T> out, const Block<T>& in) const;

  struct Band {
    Index first_col = 0;
    std::vector<int> rows;     ///< Longest first; -1 fills the last slice.
    std::vector<int> lengths;  ///< Of each slice's longest row; the others are padded with zeros.
    /// Where each entry's input is, in bytes from the band's first, if there is one lane.
    std::vector<std::uint16_t> offsets;
    MatrixOf<T> values;
  };

 private:
  MatrixOf<T> dense_;
  MatrixOf<T> dense_transposed_;
  std::vector<Band> bands_;
};

}}
