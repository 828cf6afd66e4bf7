#include "model/solving.hpp"
#include "model/loop_trials.hpp"
#include "readout/ridge.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

/// From the size of the one-step error to ten times that, which costs little in open loop. A model
/// that errs by over a hundredth of a deviation is noisy enough already.
std::vector<double> noise_levels(double one_step_error) {
  constexpr long negligible = -5;
  const double exponent = std::max(std::log10(one_step_error), -9.0);
  std::vector<double> levels;
  if (!(exponent <= -2)) return levels;
  const long first = std::lround(exponent);
  for (long level = first; level <= std::max(first + 1, negligible); ++level)
    levels.push_back(std::pow(10, level));
  return levels;
}

}  // namespace

bool wants_guard(const ESNOptions& options) {
  const std::optional<StandardRidge> ridge = ridge_of(options.readout);
  return ridge && options.guard.value_or(!ridge->reg);
}

RidgeProblems::RidgeProblems(FittedESN& model) : model_(model) {
  for (FittedESN::Member& member : model.members) {
    choose_penalty(ridge_of(model.options.readout).value(), member.readout);
    problems_.push_back(penalized_problem(member.readout));
    witnesses_.push_back(member.readout.guard ? member.readout.guard->witnesses : Matrix());
  }
  model.report.validation_error = model.members.front().readout.validation_error;
}

void RidgeProblems::solve(double noise, TrainingRows* rows) {
  const Layout layout(model_.options, model_.first_feedback_col());
  for (Index index = 0; index < size_of(problems_); ++index) {
    FittedReadout& readout = model_.members[index].readout;
    LeastSquares problem = problems_[index];
    if (noise > 0 && readout.sensitivity && model_.data) {
      LeastSquares penalty = *readout.sensitivity;
      penalty.reweight(noise * noise * model_.data->weight);
      problem.merge(penalty);
    }
    readout.linear = solution_of(problem);
    require_finite(readout);
    readout.guard.reset();
    if (!wants_guard(model_.options)) continue;
    const TrainingSet set = rows != nullptr ? rows->of(index) : TrainingSet();
    readout.guard = Guard::above(problem, layout.plain_inputs);
    readout.guard->calibrate(witnesses_[index], rows != nullptr ? &set : nullptr);
  }
  model_.report.sensitivity_penalty = noise;
}

void solve_and_stabilize(FittedESN& model, const CheckedData& sample, TrainingRows& rows) {
  RidgeProblems problems(model);
  FitReport& report = model.report;
  double best_noise = report.sensitivity_penalty;
  problems.solve(best_noise, &rows);
  const std::optional<LoopTrial> trial =
      report.validation_error ? LoopTrial::on(model, sample) : std::nullopt;
  if (!trial) return;

  double best_share = trial->sound_share(model);
  report.loop_trials = {{best_noise, best_share}};
  for (const double noise : noise_levels(report.validation_error.value_or(1))) {
    if (best_share == 1) break;
    if (noise <= best_noise) continue;
    if (!model.members.front().readout.sensitivity) {
      std::vector<LeastSquares> summaries = sensitivity_of(model, trial->wiring(), sample);
      for (Index index = 0; index < size_of(summaries); ++index)
        model.members[index].readout.sensitivity = std::move(summaries[index]);
    }
    problems.solve(noise, &rows);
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
