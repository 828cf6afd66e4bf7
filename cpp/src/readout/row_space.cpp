#include "readout/row_space.hpp"

#include "core/gram_schmidt.hpp"
#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "core/product.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// c += a b on the team's threads, in slices of b that stay in the cache.
void add_large_product(MatrixRef<double> c, const ConstMatrixRef<double>& a, const Matrix& b) {
  constexpr Index slice = 192;
  parallel_blocks(c.rows(), 72, static_cast<double>(c.rows() * b.size()),
                  [&](Index top, Index rows) {
                    for (Index first = 0; first < b.rows(); first += slice) {
                      const Index depth = std::min(slice, b.rows() - first);
                      multiply<double>(c.middleRows(top, rows), a.block(top, first, rows, depth),
                                       b.middleRows(first, depth), Update::add);
                    }
                  });
}

/// The rows of `coordinates` as combinations of the columns of `basis`.
Matrix combinations(const Matrix& coordinates, const Matrix& basis) {
  Matrix columns = Matrix::Zero(basis.rows(), coordinates.rows());
  add_large_product(columns, basis, coordinates.transpose());
  return columns.transpose();
}

Index loose_rows(const std::vector<const LeastSquares*>& summaries) {
  Index rows = 0;
  for (const LeastSquares* summary : summaries) rows += summary->factor().rows();
  return rows;
}

}  // namespace

bool RowSpace::suits(const std::vector<const LeastSquares*>& summaries) {
  const auto is_loose = [](const LeastSquares* summary) { return summary->is_loose(); };
  return std::all_of(summaries.begin(), summaries.end(), is_loose) &&
         LeastSquares::are_few(loose_rows(summaries), summaries.front()->columns());
}

RowSpace::RowSpace(const std::vector<const LeastSquares*>& summaries,
                   const std::vector<Index>& kept) {
  const Columns columns = summaries.front()->columns();
  basis_ = large_zeros(columns.features, round_up(size_of(kept) + loose_rows(summaries) + 1, 8),
                       "the basis of the readout's rows");
  Index next = 0;
  for (const Index feature : kept) basis_(feature, next++) = 1;
  for (const LeastSquares* summary : summaries) {
    const auto rows = columns.features_of(summary->factor());
    for (Index first = 0; first < rows.rows(); first += 8) {  // a cache line of the basis
      const Index count = std::min<Index>(8, rows.rows() - first);
      basis_.middleCols(next, count) = rows.middleRows(first, count).transpose();
      next += count;
    }
  }
  orthonormalize_columns(basis_);
}

LeastSquares RowSpace::narrowed(const LeastSquares& summary) const {
  const Columns wide = summary.columns();
  const Columns narrow{basis_.cols(), wide.targets};
  const Matrix& rows = summary.factor();
  Matrix table = narrow.blank_table(rows.rows(), false, "the coordinates of the readout's rows");
  table.col(0) = rows.col(0);
  add_large_product(narrow.features_of(table), wide.features_of(rows), basis_);
  narrow.targets_of(table) = wide.targets_of(rows);
  LeastSquares coordinates = LeastSquares::loose(narrow, std::move(table));
  coordinates.triangulate();
  return coordinates;
}

LinearModel RowSpace::widened(const LinearModel& model) const {
  return {combinations(model.weights, basis_), model.intercept};
}

Matrix RowSpace::outside(const Matrix& weights) const {
  Matrix coordinates = Matrix::Zero(weights.rows(), basis_.cols());
  add_large_product(coordinates, weights, basis_);
  return weights - combinations(coordinates, basis_);
}

}}
