#include "householder.hpp"

#include <array>

#include "core/product.hpp"
#include "core/simd.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr int panel_width = 8;
constexpr Index strip_width = 32;
using Line = Packet<double, panel_width>;

/// The dot products of one of a panel's columns with all of them.
ECHOGATE_KERNEL Line column_products(const Matrix& panel, Index col) {
  std::array<Line, 4> sums{Line::Zero(), Line::Zero(), Line::Zero(), Line::Zero()};
  const double* line = panel.data();
  const double* const end = line + panel.size();
  while (end - line >= Index{4} * panel_width) {
    ECHOGATE_UNROLL
    for (Line& sum : sums) {
      sum += line[col] * packet_at<panel_width>(line);
      line += panel_width;
    }
  }
  for (; line < end; line += panel_width) sums[0] += line[col] * packet_at<panel_width>(line);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// Each row becomes row * keep - row[col] * change.
ECHOGATE_KERNEL void update_panel(Matrix& panel, Index col, const Line keep, const Line change) {
  double* const end = panel.data() + panel.size();
  for (double* line = panel.data(); line < end; line += panel_width) {
    const double pivot = line[col];
    packet_at<panel_width>(line) = (packet_at<panel_width>(line) * keep) - (pivot * change);
  }
}

/// Reflects `count` columns of a panel into the diagonal block at `first`. They become the
/// reflectors' tails V, and `coupling` the triangle T of their product I - V T V' (Schreiber and
/// Van Loan 1989).
void factor_panel(Matrix& factor, Index first, Index count, Matrix& panel, Matrix& coupling) {
  coupling.setZero();
  for (Index col = 0; col < count; ++col) {
    const Line products = column_products(panel, col);
    double* const top = &factor(first + col, first);
    const Reflector reflector(top[col], products[col]);
    Line keep = Line::Ones();
    Line change = Line::Zero();
    for (Index later = col + 1; later < panel_width; ++later) {
      const double amount = reflector.tau * (top[later] + (reflector.scale * products[later]));
      top[later] -= amount;
      change[later] = reflector.scale * amount;
    }
    top[col] = reflector.beta;
    keep[col] = 0;
    change[col] = -reflector.scale;
    update_panel(panel, col, keep, change);

    coupling(col, col) = reflector.tau;
    for (Index row = 0; row < col; ++row) {
      double sum = 0;
      for (Index k = row; k < col; ++k) sum += coupling(row, k) * products[k];
      coupling(row, col) = -reflector.tau * reflector.scale * sum;
    }
  }
}

}  // namespace

void absorb_rows(Matrix& factor, MatrixRef<double> rows, Index first_col, Index pivots) {
  Matrix panel(rows.rows(), panel_width);
  Matrix coupling(panel_width, panel_width);
  Matrix overlaps(panel_width, strip_width);
  Matrix amounts(panel_width, strip_width);
  const Index width = factor.cols();
  for (Index first = first_col / panel_width * panel_width; first < pivots; first += panel_width) {
    for (Index row = 0; row < rows.rows(); ++row) {
      packet_at<panel_width>(&panel(row, 0)) = packet_at<panel_width>(&rows(row, first));
    }
    const Index reflected = std::min<Index>(panel_width, pivots - first);
    factor_panel(factor, first, reflected, panel, coupling);
    rows.middleCols(first + reflected, panel_width - reflected) =
        panel.rightCols(panel_width - reflected);
    // A strip at a time, so that it is still in the first-level cache for its update.
    for (Index col = first + panel_width; col < width; col += strip_width) {
      const Index count = std::min(strip_width, width - col);
      auto top = factor.block(first, col, panel_width, count);
      auto strip = rows.middleCols(col, count);
      overlaps.leftCols(count) = top;
      multiply_transposed<double>(overlaps.leftCols(count), panel, strip, Update::add);
      multiply_transposed<double>(amounts.leftCols(count), coupling, overlaps.leftCols(count));
      top -= amounts.leftCols(count);
      multiply<double>(strip, panel, amounts.leftCols(count), Update::subtract);
    }
  }
  auto norms = flat(factor.row(pivots).tail(width - pivots));
  norms = norms.square();
  for (Index row = 0; row < rows.rows(); ++row)
    norms += flat(rows.row(row).tail(width - pivots)).square();
  norms = norms.sqrt();
}

}}
