#include "principal_components.hpp"

#include "core/parallel.hpp"
#include "core/product.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// Makes the rows orthonormal in their first `length` columns by Gram-Schmidt, carrying the other
/// columns along. Drops rows from the first that has less than `floor` of its own.
void orthonormalize(Matrix& rows, Index length, double floor) {
  for (Index row = 0; row < rows.rows(); ++row) {
    for (Index earlier = 0; earlier < row; ++earlier) {
      rows.row(row) -=
          rows.row(row).head(length).dot(rows.row(earlier).head(length)) * rows.row(earlier);
    }
    const double norm = rows.row(row).head(length).norm();
    if (!(norm > floor)) return rows.conservativeResize(row, rows.cols());
    rows.row(row) /= norm;
  }
}

/// c = a b, in slices of b's rows that stay in cache.
void multiply_large(MatrixRef<double> c, const ConstMatrixRef<double>& a, const Matrix& b) {
  constexpr Index slice = 64;
  c.setZero();
  for (Index first = 0; first < b.rows(); first += slice) {
    check_interrupt();
    const Index depth = std::min(slice, b.rows() - first);
    multiply<double>(c, a.middleCols(first, depth), b.middleRows(first, depth), Update::add);
  }
}

}  // namespace

LinearModel principal_components(const LeastSquares& summary, Index count, Random random) {
  constexpr int iterations = 8;
  constexpr double rounding = 1e-6;  // of float32 states, relative to the features' size
  const Index size = summary.columns().features;
  // Under the constant's row lies the root of the centred features' covariance.
  const double root_weight = summary.factor()(0, 0);
  const Vector mean = summary.factor().row(0).segment(1, size).transpose() / root_weight;
  const Matrix root =
      (summary.factor().block(1, 1, size, size) / root_weight).triangularView<Eigen::Upper>();
  const Matrix root_transposed = root.transpose();
  const double floor = rounding * std::hypot(root.norm(), mean.norm());

  Matrix directions =
      Matrix::NullaryExpr(std::min(count, size), size, [&] { return random.symmetric(); });
  Matrix scores;  // a row holds a direction's image under the root, then the direction
  for (int iteration = 0; iteration < iterations; ++iteration) {
    orthonormalize(directions, size, 0);
    scores.resize(directions.rows(), 2 * size);
    multiply_large(scores.leftCols(size), directions, root_transposed);
    scores.rightCols(size) = directions;
    orthonormalize(scores, size, iteration > 0 ? floor : 0);
    directions.resize(scores.rows(), size);
    multiply_large(directions, scores.leftCols(size), root);
  }
  LinearModel model{scores.rightCols(size), Vector(scores.rows())};
  for (Index row = 0; row < scores.rows(); ++row)
    model.intercept[row] = -model.weights.row(row).dot(mean);
  return model;
}

}}
