#include "readout/substitution.hpp"

#include "core/parallel.hpp"
#include "core/product.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

void substitute_forward(const ConstMatrixRef<double>& triangle, MatrixRef<double> columns) {
  constexpr Index step = 24;
  for (Index first = 0; first < columns.rows(); first += step) {
    check_interrupt();
    const Index count = std::min(step, columns.rows() - first);
    multiply_transposed<double>(columns.middleRows(first, count),
                                triangle.block(0, first, first, count), columns.topRows(first),
                                Update::subtract);
    for (Index row = first; row < first + count; ++row) {
      multiply_transposed<double>(columns.middleRows(row, 1),
                                  triangle.block(first, row, row - first, 1),
                                  columns.middleRows(first, row - first), Update::subtract);
      columns.row(row) *= 1 / triangle(row, row);
    }
  }
}

void substitute_backward(const ConstMatrixRef<double>& triangle, MatrixRef<double> columns) {
  constexpr Index step = 24;
  const Index size = columns.rows();
  for (Index end = size; end > 0; end -= step) {
    const Index first = std::max<Index>(0, end - step);
    multiply<double>(columns.middleRows(first, end - first),
                     triangle.block(first, end, end - first, size - end),
                     columns.bottomRows(size - end), Update::subtract);
    for (Index row = end - 1; row >= first; --row) {
      multiply<double>(columns.middleRows(row, 1), triangle.block(row, row + 1, 1, end - row - 1),
                       columns.middleRows(row + 1, end - row - 1), Update::subtract);
      columns.row(row) *= 1 / triangle(row, row);
    }
  }
}

}}
