// Few rows of many features, in a basis of their own span, give ridge the same solution.

#include "check.hpp"
#include "readout/ridge.hpp"
#include "readout/row_space.hpp"
#include "samples.hpp"

using namespace samples;

namespace {

LinearModel ridge_on(LeastSquares fitted, double penalty) {
  fitted.raise_penalty_to(penalty);
  return solution_of(fitted);
}

/// Each target's squared error on one summary's rows, of ridge on the other's.
Vector errors_across(const LeastSquares& fitted, const LeastSquares& held_out, double penalty) {
  const LinearModel model = ridge_on(fitted, penalty);
  const Columns columns = fitted.columns();
  const Matrix& rows = held_out.factor();
  const Matrix residuals = (columns.features_of(rows) * model.weights.transpose()) +
                           (rows.col(0) * model.intercept.transpose()) - columns.targets_of(rows);
  return residuals.colwise().squaredNorm();
}

std::array<LeastSquares, 2> summaries_of(Index rows, bool intercept) {
  const Columns columns{150, 2};
  Matrix table = columns.blank_table(rows, intercept, "a test");
  table.middleCols(1, 152) = noise(rows, 152);
  table.col(3).setZero();
  table.row(4).head(columns.unknowns()) = table.row(2).head(columns.unknowns());
  std::array<LeastSquares, 2> halves{LeastSquares::loose(columns), LeastSquares::loose(columns)};
  for (Index row = 0; row < rows; ++row) {
    halves[row % 2].add(table, {{row, 1.0 + static_cast<double>(row), 0, 0}});
  }
  return halves;
}

}  // namespace

TEST(the_row_space_keeps_weights_and_held_out_errors) {
  for (const bool intercept : {true, false}) {
    const auto wide = summaries_of(31, intercept);
    CHECK(RowSpace::suits({&wide.front(), &wide.back()}));
    const RowSpace space({&wide.front(), &wide.back()}, {7, 149});
    const std::array<LeastSquares, 2> narrow{space.narrowed(wide[0]), space.narrowed(wide[1])};
    CHECK(narrow[0].columns().features <= 40);
    for (const double penalty : {1e-6, 1.0, 1e3}) {
      for (const Index k : {0, 1}) {
        CHECK_CLOSE(errors_across(narrow[k], narrow[1 - k], penalty),
                    errors_across(wide[k], wide[1 - k], penalty), 1e-5);
        CHECK_CLOSE(space.widened(ridge_on(narrow[k], penalty)).weights,
                    ridge_on(wide[k], penalty).weights, 1e-6);
      }
    }
  }
}

TEST(many_rows_keep_their_features) {
  const auto halves = summaries_of(100, true);
  CHECK(!RowSpace::suits({&halves.front(), &halves.back()}));
}
