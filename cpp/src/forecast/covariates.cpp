#include "covariates.hpp"

#include "readout/least_squares.hpp"
#include "season.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr Index fewest_steps = 8;

/// NaN where a change touches a gap.
Values adjusted_changes(const Values& values, Index season_length) {
  return differences(Season(values, season_length, Season::Form::additive).adjusted(values));
}

}  // namespace

CovariateEffect covariate_effect(const Values& values, const SeriesView& past,
                                 const SeriesView& future, Index horizon, Index season_length) {
  const Index count = values.size();
  CovariateEffect effect{Values::Zero(count), Values::Zero(horizon)};
  if (past.cols() == 0 || count < fewest_steps) return effect;

  const Columns columns{past.cols(), 1};
  Matrix table = Matrix::Zero(count - 1, columns.padded());
  const Values targets = adjusted_changes(values, season_length);
  std::vector<Samples::Entry> entries;
  for (Index row = 0; row < table.rows(); ++row) {
    table(row, columns.unknowns()) = targets[row];
    if (!std::isnan(targets[row])) entries.push_back({row, 1, 0, row});
  }

  // Each column is divided by the root of its own penalty: one row's worth, and a little of what
  // the season took, so that a covariate which is all season gets no weight.
  std::vector<Window> covariates;
  Values roots(past.cols());
  for (Index col = 0; col < past.cols(); ++col) {
    Values& covariate = covariates.emplace_back(past, col, 0, count).values;
    Values changes =
        adjusted_changes(covariate + (0 * values), season_length);  // both sets of gaps
    changes = changes.isNaN().select(0, changes);
    covariate = filled(covariate);
    const double penalty =
        (changes.square().sum() / count) + (1e-3 * differences(covariate).square().sum());
    roots[col] = penalty > 1e-24 ? std::sqrt(penalty) : unbounded;
    table.col(1 + col) = changes / roots[col];
  }
  LeastSquares problem(columns);
  problem.add(table, entries);
  problem.raise_penalty_to(1);
  LinearModel model = LinearModel::zero(columns);
  problem.solve(model);

  for (Index col = 0; col < past.cols(); ++col) {
    const double slope = model.weights(0, col) / roots[col];
    const double mean = covariates[col].values.mean();
    effect.past += slope * (covariates[col].values - mean);
    for (Index step = 0; step < horizon; ++step) {
      const double known = step < future.rows() ? future(step, col) / covariates[col].unit : gap;
      effect.future[step] += slope * (known - mean);
    }
  }
  return effect;
}

}}
