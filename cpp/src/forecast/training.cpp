#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "examples.hpp"
#include "fitted_forecaster.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr int reweighting_passes = 2;

/// Errors below this many scales count as squared ones, which keeps the weights finite.
constexpr double smallest_error = 0.3;

/// What the network learns is cut off at this many mean errors, so that it too aims at the median.
constexpr double largest_residual = 2;

/// From this many series on, their static covariates can be learned from.
constexpr Index many_series = 20;

TrainingSet training_set(const Samples& samples) {
  return {samples.columns, size_of(samples.entries), [&](const auto& visit) { visit(samples); }};
}

/// Fits a ridge readout for each step ahead, with rows weighted by 1 / |error| of the pass before,
/// which leads towards the least absolute error. Returns the errors that remain.
Matrix fit_readouts(Member& member, Matrix& table, const Examples& examples, double reg) {
  const Columns columns = member.columns();
  member.weights.setZero(columns.features, examples.targets.cols());
  Matrix errors = examples.targets;
  Samples samples{columns, table, {}};
  for (int pass = 0; pass < reweighting_passes; ++pass) {
    for (Index step = 0; step < errors.cols(); ++step) {
      check_interrupt();
      samples.entries.clear();
      for (Index row = 0; row < errors.rows(); ++row) {
        if (std::isnan(errors(row, step))) continue;
        const double error = std::max(std::abs(errors(row, step)), smallest_error);
        samples.entries.push_back({row, examples.weights(row, step) / error, 0, 0});
        table(row, columns.unknowns()) = examples.targets(row, step);
      }
      if (!samples.entries.empty()) {
        FittedReadout readout;
        train(StandardRidge(reg, false), readout, training_set(samples));
        require_finite(readout);
        member.weights.col(step) = readout.linear.weights.transpose();
      } else if (step > 0) {  // no series is long enough to show this step
        member.weights.col(step) = member.weights.col(step - 1);
      }
    }
    errors = examples.targets - member.outputs(table);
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
  Matrix table = large_zeros(errors.rows(), columns.padded(), "the forecaster's features");
  table.leftCols(columns.unknowns()) = features.leftCols(columns.unknowns());
  table.col(0).setOnes();
  // Where there are enough series, folds take whole ones, or the network would be rewarded for
  // telling them apart by their context. Rows of one series and one time share a fold.
  const bool hold_out_series = statics.rows() >= many_series;
  Samples samples{columns, table, {}};
  for (Index row = 0; row < errors.rows(); ++row) {
    bool known = false;
    for (Index step = 0; step < errors.cols(); ++step) {
      if (std::isnan(errors(row, step))) continue;
      known = true;
      table(row, columns.unknowns() + step) = std::clamp(
          errors(row, step) / model.network_scale[step], -largest_residual, largest_residual);
    }
    const Index time = hold_out_series ? 0 : examples.ends[row];
    if (known) samples.entries.push_back({row, 1, examples.cases.series[row], time});
  }
  if (samples.entries.empty()) return;
  TrainingSet data = training_set(samples);
  data.context = statics;
  data.seed = seed;
  train(readout, model.network, data);
  require_finite(model.network);
}

Calibration calibrate(const Matrix& errors, const Matrix& spreads) {
  std::vector<std::vector<double>> sizes(errors.cols());
  for (Index row = 0; row < errors.rows(); ++row) {
    for (Index step = 0; step < errors.cols(); ++step) {
      const double size = std::abs(errors(row, step)) / spreads(row, step);
      if (std::isfinite(size)) sizes[step].push_back(size);
    }
  }
  return Calibration::of(std::move(sizes));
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
  const Examples examples(panel, options.horizon, model.season_length, random.split());
  const std::uint64_t network_seed = random.bits();
  for (Index index = 0; index < options.ensemble; ++index) {
    model.members.emplace_back(options, statics.cols(), index,
                               Member::draw(options, statics.cols(), random.split()));
  }

  Matrix errors = Matrix::Zero(examples.cases.size(), options.horizon);
  for (Member& member : model.members) {
    Matrix table = member.table(examples.cases, statics);
    errors += fit_readouts(member, table, examples, options.reg) / options.ensemble;
  }
  const bool has_context = statics.cols() > 0 && panel.size() >= many_series;
  if (const auto readout =
          options.readout.value_or(has_context ? std::optional(GRNReadout()) : std::nullopt)) {
    const Matrix table = model.members.front().table(examples.cases, statics);
    fit_network(model, *readout, table, examples, errors, statics, network_seed);
    if (model.network.head) errors -= model.network_outputs(table, examples.cases, statics);
  }
  model.calibration = calibrate(errors, examples.spreads);
}

}}
