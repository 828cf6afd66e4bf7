#include "model/solving.hpp"
#include "model/sensitivity.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

std::vector<Index> plain_inputs_of(const FittedESN& model) {
  return Layout(model.options, model.first_feedback_col()).plain_inputs;
}

}  // namespace

bool wants_guard(const ESNOptions& options) {
  const std::optional<StandardRidge> ridge = ridge_of(options.readout);
  return ridge && options.guard.value_or(!ridge->reg);
}

void solve_readout(const FittedESN& model, FittedReadout& readout, RidgeProblem problem,
                   double noise, double weight) {
  if (noise > 0 && readout.sensitivity) problem.add(*readout.sensitivity, noise * noise * weight);
  readout.linear = problem.solution();
  require_finite(readout);
  readout.guard.reset();
  if (wants_guard(model.options)) readout.guard = problem.guard(plain_inputs_of(model));
}

RidgeProblems::RidgeProblems(FittedESN& model) : model_(model) {
  const StandardRidge ridge = ridge_of(model.options.readout).value_or(StandardRidge());
  for (FittedESN::Member& member : model.members) {
    problems_.emplace_back(ridge, member.readout, plain_inputs_of(model));
    witnesses_.push_back(member.readout.guard ? member.readout.guard->witnesses : Matrix());
  }
  model.report.validation_error = model.members.front().readout.validation_error;
}

void RidgeProblems::solve(double noise, TrainingRows* rows) {
  for (Index index = 0; index < size_of(problems_); ++index) {
    FittedReadout& readout = model_.members[index].readout;
    solve_readout(model_, readout, problems_[index], noise, model_.data ? model_.data->weight : 0);
    if (!readout.guard) continue;
    const TrainingSet set = rows != nullptr ? rows->of(index) : TrainingSet();
    readout.guard->calibrate(witnesses_[index], rows != nullptr ? &set : nullptr);
  }
  model_.report.sensitivity_penalty = noise;
}

void solve_and_stabilize(FittedESN& model, const CheckedData& sample, TrainingRows& rows) {
  RidgeProblems problems(model);
  FitReport& report = model.report;
  const std::optional<LoopWiring> wiring = next_row_wiring(model, sample);
  const auto solve = [&](double noise) {
    provide_sensitivity(model, wiring, sample, noise);
    problems.solve(noise, &rows);
  };
  double best_noise = report.sensitivity_penalty;
  solve(best_noise);
  const std::optional<LoopTrial> trial = report.validation_error && wiring
                                             ? LoopTrial::on(model.target_scaler, *wiring, sample)
                                             : std::nullopt;
  if (!trial) return;

  double best_share = trial->sound_share(model);
  report.loop_trials = {{best_noise, best_share}};
  for (const double noise : noise_levels_to_steady(model)) {
    if (best_share == 1) break;
    solve(noise);
    const double share =
        report.loop_trials.emplace_back(FitReport::LoopTrial{noise, trial->sound_share(model)})
            .sound_share;
    if (share > best_share) std::tie(best_noise, best_share) = std::pair(noise, share);
  }
  if (report.sensitivity_penalty != best_noise) problems.solve(best_noise, &rows);
  report.closed_loop_held = best_share == 1;
  for (FittedESN::Member& member : model.members) {
    if (best_noise == 0) member.readout.sensitivity.reset();
  }
}

}}
