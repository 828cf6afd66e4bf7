#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "examples.hpp"
#include "fitted_forecaster.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr int reweighting_passes = 2;
constexpr int blending_passes = 3;

/// A sparse series' targets are clipped at this many scales.
constexpr double largest_sparse_target = 10;

/// Errors below this many scales count as squared ones, which keeps the weights finite.
constexpr double smallest_error = 0.3;

/// The network's targets are clipped at this many mean errors, so that it too aims near the median.
constexpr double largest_residual = 2;

/// From this many series on, their static covariates can be learned from.
constexpr Index many_series = 20;

/// The weights of a ridge readout from these rows of a table to its target; empty without rows.
Vector ridge_weights(const Samples& samples, double reg) {
  if (samples.entries.empty()) return {};
  check_interrupt();
  FittedReadout readout;
  train(StandardRidge(reg, false), readout, TrainingSet::of(samples));
  require_finite(readout);
  return readout.linear.weights.transpose();
}

/// A row's weight in iteratively reweighted least squares, which leads to the least absolute error.
double absolute_weight(const Examples& examples, const Matrix& errors, Index row, Index step) {
  return examples.weights(row, step) / std::max(std::abs(errors(row, step)), smallest_error);
}

/// Fits the weights of the alternative paths at each step ahead. Returns the errors that remain.
Matrix fit_blend(FittedForecaster& model, const Examples& examples) {
  const std::vector<Matrix>& paths = examples.cases.alternatives;
  Matrix errors = examples.targets;
  if (std::all_of(paths.begin(), paths.end(), [](const Matrix& p) { return p.size() == 0; })) {
    return errors;
  }
  const Columns columns{Origin::alternative_count, 1};
  Matrix table = Matrix::Zero(errors.rows(), columns.padded());
  Samples samples{columns, table, {}};
  model.blend.setZero(errors.cols(), columns.features);
  for (int pass = 0; pass < blending_passes; ++pass) {
    for (Index step = 0; step < errors.cols(); ++step) {
      samples.entries.clear();
      for (Index row = 0; row < errors.rows(); ++row) {
        if (std::isnan(errors(row, step)) || paths[row].size() == 0) continue;
        samples.entries.push_back({row, absolute_weight(examples, errors, row, step), 0, 0});
        table.row(row).segment(1, columns.features) = paths[row].row(step);
        columns.targets_of(table)(row, 0) = examples.targets(row, step);
      }
      const Vector weights = ridge_weights(samples, model.options.reg);
      if (weights.size() > 0) model.blend.row(step) = weights.transpose();
    }
    errors = examples.targets - model.blend_outputs(examples.cases);
  }
  return errors;
}

/// Fits a member's ridge readouts for each step ahead, and returns the errors that remain.
///
/// For ordinary series, rows are weighted by 1 / |error| of the pass before, which leads towards
/// the median. A sparse series' median is mostly zero, so its readouts aim at the mean. The
/// variance of a count grows with its size, so there the scaled errors of larger series count more.
Matrix fit_readouts(Member& member, Matrix& table, const Examples& examples, const Matrix& targets,
                    double reg) {
  const Columns columns = member.columns();
  const std::vector<Kind>& kinds = examples.cases.kinds;
  Matrix errors = targets;
  Samples samples{columns, table, {}};
  const auto fit_steps = [&](Matrix& weights, bool sparse) {
    weights.setZero(columns.features, targets.cols());
    for (Index step = 0; step < errors.cols(); ++step) {
      samples.entries.clear();
      for (Index row = 0; row < errors.rows(); ++row) {
        if (std::isnan(errors(row, step)) || is_sparse(kinds[row]) != sparse) continue;
        const double weight =
            sparse ? examples.sizes[row] : absolute_weight(examples, errors, row, step);
        samples.entries.push_back({row, weight, 0, 0});
        columns.targets_of(table)(row, 0) =
            sparse ? std::clamp(targets(row, step), -largest_sparse_target, largest_sparse_target)
                   : targets(row, step);
      }
      if (const Vector fitted = ridge_weights(samples, reg); fitted.size() > 0) {
        weights.col(step) = fitted;
      } else if (step > 0) {  // no series is long enough to show this step
        weights.col(step) = weights.col(step - 1);
      }
    }
  };
  if (std::any_of(kinds.begin(), kinds.end(), is_sparse)) fit_steps(member.sparse_weights, true);
  for (int pass = 0; pass < reweighting_passes; ++pass) {
    fit_steps(member.weights, false);
    errors = targets - member.outputs(table, examples.cases);
  }
  return errors;
}

/// Each step's mean absolute error.
Vector error_sizes(const Matrix& errors) {
  Vector sums = Vector::Constant(errors.cols(), smallest_error);
  Vector counts = Vector::Ones(errors.cols());
  for (Index row = 0; row < errors.rows(); ++row) {
    for (Index step = 0; step < errors.cols(); ++step) {
      if (std::isnan(errors(row, step))) continue;
      sums[step] += std::abs(errors(row, step));
      counts[step] += 1;
    }
  }
  return sums.cwiseQuotient(counts);
}

/// Fits one readout for all steps to the members' errors; an error that is not known counts as 0.
void fit_network(FittedForecaster& model, const GRNReadout& readout, const Matrix& features,
                 const Examples& examples, const Matrix& errors, const Matrix& statics,
                 std::uint64_t seed) {
  const Columns columns{model.members.front().columns().features, errors.cols()};
  model.network_scale = error_sizes(errors);
  Matrix table = columns.blank_table(errors.rows(), true, "the forecaster's features");
  columns.features_of(table) = columns.features_of(features);
  // Where there are enough series, folds take whole ones, or the network would be rewarded for
  // telling them apart by their context. Rows of one series and one time share a fold.
  const bool hold_out_series = statics.rows() >= many_series;
  Samples samples{columns, table, {}};
  for (Index row = 0; row < errors.rows(); ++row) {
    bool known = false;
    for (Index step = 0; step < errors.cols(); ++step) {
      if (std::isnan(errors(row, step)) || is_sparse(examples.cases.kinds[row])) continue;
      known = true;
      columns.targets_of(table)(row, step) = std::clamp(
          errors(row, step) / model.network_scale[step], -largest_residual, largest_residual);
    }
    const Index time = hold_out_series ? 0 : examples.ends[row];
    if (known) samples.entries.push_back({row, 1, examples.cases.series[row], time});
  }
  if (samples.entries.empty()) return;
  TrainingSet data = TrainingSet::of(samples);
  data.context = statics;
  data.seed = seed;
  train(readout, model.network, data);
  require_finite(model.network);
}

}  // namespace

void train(FittedForecaster& model, const Panel& panel) {
  const ForecasterOptions& options = model.options;
  const Matrix statics = model.standardized(panel.statics);
  const Index features = Member::feature_count(options, statics.cols());
  require_room_to_solve({features, 1}, 1, "");
  require_memory(8.0 * (features + 1000) * options.horizon * options.ensemble,
                 "the readouts for this horizon");
  Random random(resolve_seed(options.random_state));
  const Examples examples(panel, options.horizon, model.recipe, random.split());
  const std::uint64_t network_seed = random.bits();
  for (Index index = 0; index < options.ensemble; ++index) {
    model.members.emplace_back(options, statics.cols(), index,
                               Member::draw(options, statics.cols(), random.split()));
  }

  const Matrix targets = fit_blend(model, examples);
  Matrix errors = Matrix::Zero(examples.cases.size(), options.horizon);
  for (Member& member : model.members) {
    Matrix table = member.table(examples.cases, statics);
    errors += fit_readouts(member, table, examples, targets, options.reg) / options.ensemble;
  }
  const bool has_context = statics.cols() > 0 && panel.size() >= many_series;
  if (const auto readout =
          options.readout.value_or(has_context ? std::optional(GRNReadout()) : std::nullopt)) {
    const Matrix table = model.members.front().table(examples.cases, statics);
    fit_network(model, *readout, table, examples, errors, statics, network_seed);
    if (model.network.head) errors -= model.network_outputs(table, examples.cases, statics);
  }
  model.spread_model = SpreadModel::fit(examples, errors);
  model.calibrations = calibrate(examples, errors, model.spread_model);
}

}}
