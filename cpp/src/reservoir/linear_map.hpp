#pragma once

#include <cstdint>
#include <vector>

#include "reservoir/lanes.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// A weight matrix, laid out for repeated products with blocks of lanes.
///
/// A full matrix is stored densely, and an empty one costs nothing. Any other is cut into slices
/// of eight rows of similar length, whose entries are interleaved so that eight independent sums
/// are in flight. Each sum runs in the same order whatever the number of lanes.
template <class T>
class LinearMap {
 public:
  explicit LinearMap(const SparseMatrix& weights);

  /// out += weights * in
  void add_product(Block<T> out, const Block<T>& in) const;

  /// Sparse rows with column indices of one width; 16 bits spare a fifth of the memory traffic.
  template <class Column>
  struct Slices {
    std::vector<int> rows;     ///< Longest first; -1 fills the last slice.
    std::vector<int> lengths;  ///< Of each slice's longest row; the others are padded with zeros.
    std::vector<Column> columns;
    MatrixOf<T> values;
  };

 private:
  MatrixOf<T> dense_;
  MatrixOf<T> dense_transposed_;
  Slices<std::uint16_t> narrow_;
  Slices<std::uint32_t> wide_;
};

}}
