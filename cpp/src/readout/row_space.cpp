#include "readout/row_space.hpp"

#include "core/parallel.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// The constant's row of a factor, and those whose features hold more than rounding errors.
std::vector<Index> spanning_rows(const LeastSquares& summary) {
  const Index features = summary.columns().features;
  const Vector squares = summary.factor().block(1, 1, features, features).rowwise().squaredNorm();
  const double rounding = 1e-30 * squares.sum();
  std::vector<Index> rows{0};
  for (Index row = 0; row < features; ++row) {
    if (!(squares[row] < rounding)) rows.push_back(1 + row);
  }
  return rows;
}

std::vector<Samples::Entry> first_entries(Index count) {
  std::vector<Samples::Entry> entries(count);
  for (Index row = 0; row < count; ++row) entries[row] = {row, 1, 0, 0};
  return entries;
}

}  // namespace

std::optional<std::array<LeastSquares, 2>> in_row_space(const LeastSquares& first,
                                                        const LeastSquares& second) {
  const std::array<const LeastSquares*, 2> halves{&first, &second};
  const std::array<std::vector<Index>, 2> spanning{spanning_rows(first), spanning_rows(second)};
  const Columns wide = first.columns();
  const Columns narrow{size_of(spanning[0]) + size_of(spanning[1]), wide.targets};
  if (2 * narrow.features > wide.features) return {};

  // With the rows as the columns of A = Q R, their coordinates in the basis Q are R's columns.
  const std::array<Index, 2> first_cols{1, 1 + size_of(spanning[0])};
  Matrix transposed = Matrix::Zero(wide.features, narrow.padded());
  for (const Index half : {0, 1}) {
    for (Index k = 0; k < size_of(spanning[half]); ++k) {
      transposed.col(first_cols[half] + k) =
          halves[half]->factor().row(spanning[half][k]).segment(1, wide.features);
    }
  }
  LeastSquares coordinates(narrow);
  coordinates.add(transposed, first_entries(wide.features));

  std::array<LeastSquares, 2> reduced{LeastSquares(narrow), LeastSquares(narrow)};
  parallel_for(2, std::pow(static_cast<double>(narrow.features), 3), [&](Index half) {
    const Matrix& factor = halves[half]->factor();
    const Index count = size_of(spanning[half]);
    Matrix targets = factor.middleCols(wide.unknowns(), wide.targets);
    Matrix table = Matrix::Zero(count + 1, narrow.padded());
    table(0, 0) = factor(0, 0);
    for (Index k = 0; k < count; ++k) {
      table.row(k).segment(1, narrow.features) =
          coordinates.factor().col(first_cols[half] + k).segment(1, narrow.features);
      table.row(k).segment(narrow.unknowns(), narrow.targets) = targets.row(spanning[half][k]);
      targets.row(spanning[half][k]).setZero();
    }
    // The other rows add the same to each target's error, whatever the weights.
    table.row(count).segment(narrow.unknowns(), narrow.targets) = targets.colwise().norm();
    reduced[half].add(table, first_entries(count + 1));
  });
  return reduced;
}

}}
