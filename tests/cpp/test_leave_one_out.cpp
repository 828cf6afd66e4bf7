// Both forms of leave-one-out ridge, against refitting without each row in turn.

#include <Eigen/Cholesky>

#include "check.hpp"
#include "readout/leave_one_out.hpp"
#include "samples.hpp"

using namespace samples;

namespace {

/// The products of the table's columns, over these of its rows.
Matrix products_of(const Samples& rows, const std::vector<Samples::Entry>& entries) {
  Matrix products = Matrix::Zero(rows.table.cols(), rows.table.cols());
  for (const Samples::Entry& entry : entries) {
    const auto row = rows.table.row(entry.row);
    products += entry.weight * row.transpose() * row;
  }
  return products;
}

/// The intercept, then the weights, in a column for each target.
Matrix ridge_from(const Matrix& products, const Columns& columns, double penalty) {
  const Index unknowns = columns.unknowns();
  Matrix gram = products.topLeftCorner(unknowns, unknowns);
  gram.diagonal().tail(unknowns - 1).array() += penalty;
  if (gram(0, 0) == 0) gram(0, 0) = 1;  // no intercept
  return gram.ldlt().solve(products.block(0, unknowns, unknowns, columns.targets));
}

void check_leave_one_out(Index count, Index features, double constant) {
  const Columns columns{features, 2};
  Matrix table = Matrix::Zero(count, columns.padded());
  table.col(0).setConstant(constant);
  table.middleCols(1, features + 2) = noise(count, features + 2).array() + 0.5;
  table.middleCols(columns.unknowns(), 2) += table.middleCols(1, 2) * 2;
  Samples rows{columns, table, {}};
  for (Index row = 1; row < count; ++row) rows.entries.push_back({row, 0.5 + (row % 3), 0, 0});

  const std::vector<double> penalties{1e-2, 1e-1, 1, 10, 100, 1e3, 1e4};
  const Matrix products = products_of(rows, rows.entries);
  std::vector<Matrix> left_out;
  std::vector<double> errors;
  for (const double penalty : penalties) {
    Matrix& predicted = left_out.emplace_back(count - 1, 2);
    double& error = errors.emplace_back(0);
    for (const Samples::Entry& entry : rows.entries) {
      const Matrix refit = ridge_from(products - products_of(rows, {entry}), columns, penalty);
      predicted.row(entry.row - 1) = table.row(entry.row).head(columns.unknowns()) * refit;
      error += entry.weight * (predicted.row(entry.row - 1) - rows.targets(entry)).squaredNorm();
    }
  }
  const auto best = std::min_element(errors.begin(), errors.end()) - errors.begin();
  CHECK(best > 0 && best + 1 < size_of(penalties));
  const Matrix expected = ridge_from(products, columns, penalties[best]);

  const TrainingSet data{columns, count - 1, [&](const auto& visit) { visit(rows); }};
  for (const auto& ridge : {dual_ridge(rows, penalties), primal_ridge(data, rows, penalties)}) {
    CHECK(ridge.penalty == penalties[best]);
    CHECK_CLOSE(ridge.left_out, left_out[best], 1e-9);
    CHECK_CLOSE(ridge.model.weights.transpose(), expected.bottomRows(features), 1e-9);
    CHECK_CLOSE(ridge.model.intercept.transpose(), expected.row(0), 1e-9);
  }
}

}  // namespace

TEST(leaving_one_out_is_exact_with_few_rows) { check_leave_one_out(42, 50, 1); }
TEST(leaving_one_out_is_exact_with_many_rows) { check_leave_one_out(70, 27, 1); }
TEST(leaving_one_out_is_exact_with_no_intercept) { check_leave_one_out(42, 50, 0); }
