#include "core/product.hpp"

#include "check.hpp"
#include "samples.hpp"

using namespace samples;

namespace {

/// c lies inside a larger matrix, whose border must stay as it was.
template <class T>
void check_products(Index rows, Index depth, Index cols, double tolerance) {
  const Matrix a = noise(rows, depth, 1);
  const Matrix b = noise(depth, cols, 2);
  const Matrix frame = noise(rows + 2, cols + 2, 3);
  Matrix product = Matrix::Zero(rows, cols);
  for (Index row = 0; row < rows; ++row) {
    for (Index col = 0; col < cols; ++col) {
      for (Index k = 0; k < depth; ++k) product(row, col) += a(row, k) * b(k, col);
    }
  }
  const MatrixOf<T> left = a.cast<T>();
  const MatrixOf<T> transposed = left.transpose();
  const MatrixOf<T> right = b.cast<T>();
  for (const Update update : {Update::assign, Update::add, Update::subtract}) {
    Matrix expected = frame;
    auto inside = expected.block(1, 1, rows, cols);
    if (update == Update::assign) inside.setZero();
    inside += (update == Update::subtract ? -1.0 : 1.0) * product;

    MatrixOf<T> c = frame.cast<T>();
    multiply<T>(c.block(1, 1, rows, cols), left, right, update);
    CHECK_CLOSE(c.template cast<double>(), expected, tolerance);
    c = frame.cast<T>();
    multiply_transposed<T>(c.block(1, 1, rows, cols), transposed, right, update);
    CHECK_CLOSE(c.template cast<double>(), expected, tolerance);
  }

  const MatrixOf<T> shift = frame.topLeftCorner(1, cols).cast<T>();
  MatrixOf<T> c(rows, cols);
  multiply_and_shift<T>(c, left, right, shift.data());
  CHECK_CLOSE(c.template cast<double>(), product.rowwise() + frame.row(0).head(cols), tolerance);
}

}  // namespace

TEST(products_match_three_loops_at_odd_sizes) {
  for (const Index rows : {1, 3, 5, 7, 13}) {
    for (const Index depth : {0, 1, 7}) {
      for (const Index cols : {1, 2, 3, 5, 7, 9, 15, 17, 31, 33, 47, 63, 64, 65, 113}) {
        check_products<double>(rows, depth, cols, 1e-14);
        check_products<float>(rows, depth, cols, 1e-5);
      }
    }
  }
}
