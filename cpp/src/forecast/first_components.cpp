#include <numeric>

#include "components.hpp"
#include "readout/least_squares.hpp"
#include "season.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

std::vector<Index> rows_from(Index first, Index count) {
  std::vector<Index> rows(count);
  std::iota(rows.begin(), rows.end(), first);
  return rows;
}

/// NaN where a change touches a gap.
Values adjusted_changes(const Values& values, Index length) {
  const std::vector<Index> phases = phases_by_step(rows_from(0, values.size()), length);
  return differences(values -
                     Season(values, filled(values), phases, length, Season::Form::additive).offset);
}

/// What the covariates add to the `values` from row `first`, and to the `horizon` rows from `end`.
/// It regresses the changes of the values on those of the covariates, both without their season.
Values linear_effect(const Values& values, const SeriesData& data, Index first, Index end,
                     Index horizon, Index season_length) {
  const Index count = values.size();
  const Index cols = data.covariates.cols();
  Values effect = Values::Zero(count + horizon);
  if (cols == 0 || count < 8) return effect;

  const Columns columns{cols, 1};
  Matrix table = columns.blank_table(count - 1, false, "the covariates");
  const Values targets = adjusted_changes(values, season_length);
  std::vector<Samples::Entry> entries;
  for (Index row = 0; row < table.rows(); ++row) {
    columns.targets_of(table)(row, 0) = targets[row];
    if (!std::isnan(targets[row])) entries.push_back({row, 1, 0, row});
  }

  // Each column is divided by the root of its own penalty: one row's worth, and a little of what
  // the season took, so that a covariate which is all season gets no weight.
  std::vector<Window> covariates;
  Values roots(cols);
  for (Index col = 0; col < cols; ++col) {
    Values& covariate = covariates.emplace_back(data.covariates, col, first, count).values;
    Values changes = adjusted_changes(covariate + (0 * values), season_length);  // both's gaps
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

  for (Index col = 0; col < cols; ++col) {
    const double slope = model.weights(0, col) / roots[col];
    const double mean = covariates[col].values.mean();
    effect.head(count) += slope * (covariates[col].values - mean);
    for (Index step = 0; step < horizon; ++step) {
      effect[count + step] +=
          slope * ((data.covariate(end + step, col) / covariates[col].unit) - mean);
    }
  }
  return effect;
}

}  // namespace

Adjusted remove_first_components(const SeriesData& data, Index end, Index horizon,
                                 const Recipe& recipe) {
  const Index last = observed_length(data.values.middle_rows(0, end));
  const auto start_of = [&](Index length) {
    Index row = std::max<Index>(0, last - length);
    while (std::isnan(data.values(row, 0))) ++row;
    return row;
  };
  const bool has_covariates = data.covariates.cols() > 0;
  const Index first = start_of(recipe.memory(has_covariates));
  const Index count = last - start_of(recipe.window());
  const Index length = recipe.main_season();
  Window window(data.values, 0, first, last - first, has_covariates);
  const Values effect = linear_effect(window.values, data, first, end, horizon, length);
  window.values = window.values.tail(count).eval();

  std::vector<Index> rows = rows_from(last - count, count);
  for (Index step = 0; step < horizon; ++step) rows.push_back(end + step);
  Adjusted adjusted{Decomposition(window, std::move(rows))};
  Decomposition& parts = adjusted.parts;
  parts.remove({Values::Ones(count + horizon), effect.tail(count + horizon)});
  const Season season(parts.rest, filled(parts.rest), phases_by_step(parts.rows, length), length,
                      Season::Form::multiplicative_if_positive);
  adjusted.values = parts.rest;
  adjusted.season_strength = season.strength;
  parts.remove(season);
  return adjusted;
}

}}
