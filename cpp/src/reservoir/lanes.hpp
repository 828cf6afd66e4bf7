#pragma once

#include "core/simd.hpp"

// Several series advance together, one in each lane. A unit's lanes fill one cache line, so a
// sparse product is contiguous multiply-adds with no gathers. A block has one lane or all.

namespace echogate { inline namespace ECHOGATE_ABI {

/// What a step in all lanes costs, in steps of one lane.
inline constexpr Index wide_step_cost = packet_size<double> == 8 ? 3 : 5;

/// A row for each unit, and a column for each lane.
template <class T>
using Block = Eigen::Map<MatrixOf<T>>;

template <class T>
Block<T> rows_of(Block<T> block, Index first, Index count) {
  return {block.data() + (first * block.cols()), count, block.cols()};
}

/// Calls `kernel` with the block's lane count as a compile-time constant.
template <class T, class Kernel>
void with_lanes(const Block<T>& block, const Kernel& kernel) {
  if (block.cols() == 1) {
    kernel(std::integral_constant<int, 1>());
  } else {
    kernel(std::integral_constant<int, line_size<T>>());
  }
}

/// A value for each unit, laid out for either kind of block.
template <class T>
class PerUnit {
 public:
  explicit PerUnit(const Vector& values)
      : single_(values.cast<T>()), all_lanes_(single_.replicate(1, line_size<T>)) {}

  /// The values as a flat array that lines up with `block`.
  auto like(const Block<T>& block) const { return flat(block.cols() == 1 ? single_ : all_lanes_); }

 private:
  MatrixOf<T> single_;
  MatrixOf<T> all_lanes_;
};

}}
