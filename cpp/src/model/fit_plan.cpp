#include "model/fit_plan.hpp"
#include "model/loop_trials.hpp"
#include "model/solving.hpp"
#include "model/spread.hpp"
#include "readout/ridge.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

/// Calls `learn(readout, rows)` for each member, and moves the model to the data's end.
void pass_over(FittedESN& model, TrainingRows& rows,
               const std::function<void(FittedReadout&, const TrainingSet&)>& learn) {
  for (Index index = 0; index < size_of(model.members); ++index) {
    if (rows.count() > 0) {
      learn(model.members[index].readout, rows.of(index));
    } else {
      rows.of(index).for_each([](const Samples&) { return true; });
    }
    require_finite(model.members[index].readout);
  }
  rows.move_to_end(model);
  model.report.rows += rows.count();
}

/// Whether solving is more than the textbook ridge.
bool needs_trials(const FittedESN& model) {
  const std::optional<StandardRidge> ridge = ridge_of(model.options.readout);
  return ridge &&
         (!ridge->reg || wants_guard(model.options) || model.report.sensitivity_penalty > 0);
}

/// Solves on a sample of `rows`, which are too many to go over for each trial.
void solve_on_sample(FittedESN& model, const CheckedData& sample) {
  TrainingRows rows(model, sample, 0, false);
  solve_and_stabilize(model, sample, rows);
}

void train_heads(FittedESN& model, const GRNReadout& options, const CheckedData& sample,
                 TrainingRows& rows) {
  for (Index index = 0; index < size_of(model.members); ++index)
    train_head(options, model.members[index].readout, rows.of(index));
  const std::optional<LoopWiring> wiring = next_row_wiring(model, sample);
  if (!model.report.closed_loop_held || !wiring) return;
  if (const auto trial = LoopTrial::on(model.target_scaler, *wiring, sample)) {
    const double share = trial->sound_share(model);
    model.report.loop_trials.push_back({model.report.sensitivity_penalty, share});
    model.report.closed_loop_held = share == 1;
  }
}

}  // namespace

void learn(FittedESN& model, const CheckedData& data, bool continues) {
  continues = continues && model.steps_seen > 0;
  TrainingRows rows(model, data, model.series_seen - (continues ? 1 : 0), continues);
  const CheckedData sample = sample_of(data, 0, total_rows(data.inputs));
  if (!needs_trials(model)) {
    pass_over(model, rows, [&](FittedReadout& fitted, const TrainingSet& set) {
      std::visit([&](const auto& readout) { train(readout, fitted, set); }, model.options.readout);
    });
    return calibrate_spread(model, sample);
  }
  const StandardRidge ridge = ridge_of(model.options.readout).value_or(StandardRidge());
  pass_over(model, rows,
            [&](FittedReadout& fitted, const TrainingSet& set) { summarize(ridge, fitted, set); });
  if (rows.count() == 0) return;

  if (total_rows(sample.inputs) == total_rows(data.inputs)) {
    solve_and_stabilize(model, sample, rows);
  } else {
    std::vector<Matrix> earlier;
    earlier.reserve(model.members.size());
    for (const FittedESN::Member& member : model.members)
      earlier.push_back(member.readout.guard ? member.readout.guard->witnesses : Matrix());
    solve_on_sample(model, sample);
    for (Index index = 0; index < size_of(earlier); ++index) {
      const TrainingSet set = rows.of(index);
      if (auto& guard = model.members[index].readout.guard) guard->calibrate(earlier[index], &set);
    }
  }
  if (const auto* network = std::get_if<GRNReadout>(&model.options.readout))
    train_heads(model, *network, sample, rows);
  calibrate_spread(model, sample);
}

FittedESN fit_model(const ESNOptions& options, const TrainingData& data) {
  const CheckedData clean = checked(data);
  if (!options.washout) refuse_transposed(data.inputs);
  const DataSummary summary = screened_summary(options, clean);
  FittedESN model = prepare(options, summary, sample_of(clean, 0, summary.rows),
                            static_cast<Index>(resolve_seed(options.random_state)));
  check_washout(model, summary);
  learn(model, clean, false);
  require(model.trained(),
          "there is no row to fit: after the washout, every target is NaN or has no weight");
  return model;
}

void solve_again(FittedESN& model, const StandardRidge& ridge) {
  traits_of(ridge);
  require(!model.members.front().readout.summaries.empty(), "there is no row to fit");
  // The settings stay, as given ones.
  model.options.readout = ridge;
  model.options.sensitivity_penalty.reset();
  model.requested = model.options;
  model.report = {model.report.rows, model.report.settings};
  model.spread = {};
  RidgeProblems(model).solve(0, nullptr);
}

void accumulate_part(FittedESN& model, const CheckedData& part, Index first_series) {
  const auto* ridge = std::get_if<StandardRidge>(&model.options.readout);
  require(ridge != nullptr, "only StandardRidge can be fitted in parts, not ",
          traits_of(model.options.readout).kind);
  TrainingRows rows(model, part, first_series, false);
  pass_over(model, rows, [&](FittedReadout& fitted, const TrainingSet& set) {
    accumulate(*ridge, fitted, set);
  });
}

void merge_accumulated(FittedESN& model, const FittedESN& later) {
  require(later.seed == model.seed && later.members.size() == model.members.size(),
          "only parts of one prepared model can be merged");
  for (Index index = 0; index < size_of(model.members); ++index) {
    std::vector<LeastSquares>& summaries = model.members[index].readout.summaries;
    model.members[index].readout.validation_error.reset();
    const std::vector<LeastSquares>& more = later.members[index].readout.summaries;
    for (std::size_t fold = 0; fold < more.size(); ++fold) {
      if (fold < summaries.size()) {
        summaries[fold].merge(more[fold]);
      } else {
        summaries.push_back(more[fold]);
      }
    }
  }
  model.state.setZero();
  model.steps_seen = 0;
  model.series_seen = later.series_seen;
  model.last_target = later.last_target;
  model.report.rows += later.report.rows;
}

void solve_parts(FittedESN& model, const CheckedData& sample) {
  require(!model.members.front().readout.summaries.empty(), "there is no row to fit");
  solve_on_sample(model, sample);
  calibrate_spread(model, sample);
}

std::vector<Matrix> witnesses_in_part(const FittedESN& model, const CheckedData& part,
                                      Index first_series) {
  TrainingRows rows(model, part, first_series, false);
  std::vector<Matrix> witnesses;
  for (Index index = 0; index < size_of(model.members); ++index) {
    if (std::optional<Guard> guard = model.members[index].readout.guard) {
      const TrainingSet set = rows.of(index);
      guard->calibrate({}, &set);
      witnesses.push_back(guard->witnesses);
    }
  }
  return witnesses;
}

void calibrate_on_parts(FittedESN& model, const std::vector<std::vector<Matrix>>& parts) {
  for (Index index = 0; index < size_of(model.members); ++index) {
    std::optional<Guard>& guard = model.members[index].readout.guard;
    if (!guard) continue;
    Matrix all(0, model.columns().features);
    for (const std::vector<Matrix>& part : parts) {
      const Matrix& found = part.at(index);
      all.conservativeResize(all.rows() + found.rows(), all.cols());
      if (found.rows() > 0) all.bottomRows(found.rows()) = found;
    }
    guard->calibrate(all, nullptr);
  }
}

}}
