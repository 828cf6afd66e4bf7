#include "ridge_path.hpp"

#include <array>
#include <limits>

#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "core/product.hpp"
#include "core/simd.hpp"
#include "householder.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// One step's reflections, applied to rows in a single visit. Vectors start at `first`, a multiple
/// of 8, and are zero where they do not apply.
struct RowUpdate {
  Index first, width;
  const double* left;   ///< The pending left reflection takes a row's share of this from it.
  const double* right;  ///< The right reflector, which is 1 in column `pivot`.
  double right_tau;
  Index pivot;
  double* column_products;  ///< Of the new pivot column with every column.
};

/// Updates `Rows` consecutive rows, and replaces their shares by their new pivot entries.
template <int Rows>
ECHOGATE_KERNEL void update_rows(const RowUpdate update, double* rows, double* shares) {
  constexpr int size = packet_size<double>;
  using Values = Packet<double>;
  const auto [first, width, left, right, right_tau, pivot, column_products] = update;
  std::array<Values, Rows> overlaps;
  std::array<double, Rows> old_shares, amounts, entries;
  ECHOGATE_UNROLL
  for (int k = 0; k < Rows; ++k) {
    overlaps[k].setZero();
    old_shares[k] = shares[k];
  }
  for (Index col = first; col < width; col += size) {
    const Values l = packet_at<size>(left + col);
    const Values r = packet_at<size>(right + col);
    ECHOGATE_UNROLL
    for (int k = 0; k < Rows; ++k)
      overlaps[k] += (packet_at<size>(rows + (k * width) + col) - (old_shares[k] * l)) * r;
  }
  ECHOGATE_UNROLL
  for (int k = 0; k < Rows; ++k) {
    amounts[k] = right_tau * overlaps[k].sum();
    shares[k] = entries[k] = rows[(k * width) + pivot] - (old_shares[k] * left[pivot]) - amounts[k];
  }
  for (Index col = first; col < width; col += size) {
    const Values l = packet_at<size>(left + col);
    const Values r = packet_at<size>(right + col);
    Values products = packet_at<size>(column_products + col);
    ECHOGATE_UNROLL
    for (int k = 0; k < Rows; ++k) {
      auto row = packet_at<size>(rows + (k * width) + col);
      const Values updated = row - (old_shares[k] * l) - (amounts[k] * r);
      row = updated;
      products += entries[k] * updated;
    }
    packet_at<size>(column_products + col) = products;
  }
}

}  // namespace

RidgePath::RidgePath(const LeastSquares& problem) {
  const Index size = problem.columns().features;
  const Index targets = problem.columns().targets;
  const Index width = spread_stride(size + targets);
  Matrix& rows = reflectors_ = large_matrix(size, width, "choosing the penalty");
  rows.leftCols(size + targets) = problem.factor().block(1, 1, size, size + targets);
  rows.rightCols(width - size - targets).setZero();
  taus_ = diagonal_ = upper_ = Vector::Zero(size);
  targets_.resize(size, targets);

  Vector shares = Vector::Zero(size);
  Vector left = Vector::Zero(width);
  Vector products = Vector::Zero(width);
  for (Index k = 0; k < size; ++k) {
    if (k % 8 == 0) check_interrupt();
    auto row = rows.row(k);
    row -= shares[k] * left.transpose();
    diagonal_[k] = row[k];
    targets_.row(k) = row.segment(size, targets);
    if (k + 1 == size) break;

    const Reflector right(row[k + 1], row.segment(k + 2, size - k - 2).squaredNorm());
    upper_[k] = right.beta;
    taus_[k] = right.tau;
    row *= right.scale;
    row.head(k + 1).setZero();
    row[k + 1] = 1;
    row.tail(width - size).setZero();

    const RowUpdate update{(k + 1) / 8 * 8, width, left.data(),    row.data(),
                           right.tau,       k + 1, products.data()};
    update_rows<1>(update, &rows(k + 1, 0), &shares[k + 1]);
    products.setZero();  // the next reflector's head is no part of its tail
    const Index groups = (size - k - 2) / 4;
    for (Index below = k + 2; below < size - (4 * groups); ++below)
      update_rows<1>(update, &rows(below, 0), &shares[below]);
    for (Index group = 0; group < groups; ++group) {
      // Sweeps alternate in direction, so that each starts on the rows still in the cache.
      const Index top = size - (4 * (k % 2 == 0 ? groups - group : group + 1));
      update_rows<4>(update, &rows(top, 0), &shares[top]);
    }
    const Reflector next(shares[k + 1], products[k + 1]);
    shares *= next.scale;
    shares[k + 1] = 1;
    shares.head(k + 1).setZero();
    left = next.tau * (rows.row(k + 1).transpose() + (next.scale * products));
    left.head(k + 1).setZero();
  }
}

Matrix RidgePath::solve(const Matrix& c, double penalty) const {
  const Index size = c.rows();
  Matrix y(size, c.cols());
  Vector slopes(size);
  Vector spill = Vector::Zero(c.cols());  // the right side of the penalty's row
  double damping = std::sqrt(penalty);
  for (Index k = 0; k < size; ++k) {
    const double length = std::sqrt((diagonal_[k] * diagonal_[k]) + (damping * damping));
    const double cosine = diagonal_[k] / length;
    const double sine = damping / length;
    const double fill = -sine * upper_[k];
    damping = std::sqrt((fill * fill) + penalty);
    slopes[k] = cosine * upper_[k] / length;
    const double inverse = 1 / length;
    const double carried = fill / damping;
    for (Index col = 0; col < c.cols(); ++col) {
      y(k, col) = ((cosine * c(k, col)) + (sine * spill[col])) * inverse;
      spill[col] = ((cosine * spill[col]) - (sine * c(k, col))) * carried;
    }
  }
  for (Index k = size - 2; k >= 0; --k) {
    for (Index col = 0; col < c.cols(); ++col) y(k, col) -= slopes[k] * y(k + 1, col);
  }
  return y;
}

Matrix RidgePath::times_bidiagonal(const Matrix& y) const {
  Matrix product(y.rows(), y.cols());
  for (Index k = 0; k < y.rows(); ++k) {
    product.row(k) = (diagonal_[k] * y.row(k)) + (upper_[k] * y.row(std::min(k + 1, y.rows() - 1)));
  }
  return product;
}

Matrix RidgePath::times_v(const Matrix& y) const {
  constexpr Index block = 8;
  const Index size = y.rows();
  const Index width = round_up(y.cols(), 8);
  Matrix product = Matrix::Zero(size, spread_stride(width));
  product.leftCols(y.cols()) = y;
  for (Index last = size - 1; last > 0; last -= block) {
    check_interrupt();
    // Several reflections in two passes: each one's amount allows for those that act before it.
    const Index first = std::max<Index>(0, last - block);
    const auto reflectors = reflectors_.block(first, first, last - first, size - first);
    auto rows = product.block(first, 0, size - first, width);
    Matrix amounts(last - first, width);
    multiply<double>(amounts, reflectors, rows);
    for (Index k = last - first - 1; k >= 0; --k) {
      for (Index earlier = k + 1; earlier < last - first; ++earlier) {
        amounts.row(k) -= reflectors.row(k).dot(reflectors.row(earlier)) * amounts.row(earlier);
      }
      amounts.row(k) *= taus_[first + k];
    }
    multiply_transposed<double>(rows, reflectors, amounts, Update::subtract);
  }
  return product.leftCols(y.cols());
}

Matrix RidgePath::weights(const std::vector<double>& penalties) const {
  const Index targets = targets_.cols();
  Matrix y(targets_.rows(), targets * size_of(penalties));
  for (Index k = 0; k < size_of(penalties); ++k)
    y.middleCols(k * targets, targets) = solve(targets_, penalties[k]);
  return times_v(y);
}

Matrix RidgePath::minimum_norm_weights() const {
  const double size = static_cast<double>(std::max<Index>(diagonal_.size(), 64));
  const double largest = (diagonal_.cwiseAbs() + upper_.cwiseAbs()).maxCoeff();
  const double cutoff =
      std::max(size * std::numeric_limits<double>::epsilon() * largest / 2, 1e-140);
  // A penalty of cutoff^2 keeps a share f = s^2 / (s^2 + cutoff^2) of a direction with singular
  // value s. Solving again for the fitted values squares f, and 3 f^2 - 2 f^3 is nearly a step.
  const double penalty = cutoff * cutoff;
  const Matrix twice = solve(times_bidiagonal(solve(targets_, penalty)), penalty);
  const Matrix thrice = solve(times_bidiagonal(twice), penalty);
  return times_v((3 * twice) - (2 * thrice));
}

}}
