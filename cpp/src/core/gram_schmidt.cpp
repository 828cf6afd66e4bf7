#include "core/gram_schmidt.hpp"

#include <limits>

#include "core/parallel.hpp"
#include "core/product.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// Takes out of `block` what lies in the span of the orthonormal columns of `basis`.
void project_out(const ConstMatrixRef<double>& basis, Matrix& block) {
  constexpr Index slice = 384;
  const double work = static_cast<double>(basis.size() * block.cols());
  std::vector<Matrix> overlaps(divide_up(block.rows(), slice), Matrix(basis.cols(), block.cols()));
  parallel_blocks(block.rows(), slice, work, [&](Index first, Index count) {
    multiply_transposed<double>(overlaps[first / slice], basis.middleRows(first, count),
                                block.middleRows(first, count));
  });
  for (Index part = 1; part < size_of(overlaps); ++part) overlaps[0] += overlaps[part];
  parallel_blocks(block.rows(), slice, work, [&](Index first, Index count) {
    multiply<double>(block.middleRows(first, count), basis.middleRows(first, count), overlaps[0],
                     Update::subtract);
  });
}

}  // namespace

void orthonormalize_columns(Matrix& matrix) {
  constexpr Index block_size = 16;
  for (Index first = 0; first < matrix.cols(); first += block_size) {
    check_interrupt();
    Matrix block = matrix.middleCols(first, std::min(block_size, matrix.cols() - first));
    Matrix vectors = block.transpose();
    Vector floors = 4 * std::numeric_limits<double>::epsilon() * vectors.rowwise().norm();
    // Cancellation leaves a column askew, and a second pass over the unit vector mends that.
    for (int pass = 0; pass < 2; ++pass) {
      project_out(matrix.leftCols(first), block);
      vectors = block.transpose();
      for (Index i = 0; i < vectors.rows(); ++i) {
        for (Index j = 0; j < i; ++j)
          vectors.row(i) -= vectors.row(i).dot(vectors.row(j)) * vectors.row(j);
        const double norm = vectors.row(i).norm();
        vectors.row(i) *= norm > floors[i] ? 1 / norm : 0;
      }
      block = vectors.transpose();
      floors.setConstant(1e-3);
    }
    matrix.middleCols(first, block.cols()) = block;
  }
}

}}
