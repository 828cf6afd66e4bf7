#include "model/solving.hpp"
#include "model/loop_trials.hpp"
#include "readout/ridge.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

/// The levels to try if the present one fails. For given weights they run from the size of the
/// one-step error to ten times that, which costs little in open loop; a tuned fit goes further. A
/// model that errs by over a hundredth of a deviation has been fitted to noise enough already.
std::vector<double> noise_levels(const FittedESN& model) {
  const FitReport& report = model.report;
  const double error = std::max(report.validation_error.value_or(1), 1e-9);
  std::vector<double> levels;
  if (model.options.sensitivity_penalty) return levels;
  if (report.candidates > 0) {
    constexpr double strongest = 0.05;
    const double first = std::max(error / 3, 3 * report.sensitivity_penalty);
    const double ratio = std::max(4.0, std::pow(strongest / first, 1 / 7.5));
    for (int power = 0; first * std::pow(ratio, power) < strongest; ++power)
      levels.push_back(first * std::pow(ratio, power));
  } else if (error <= 1e-2) {
    const long first = std::lround(std::log10(error));
    for (long power = first; power <= std::max(first + 1, -5L); ++power) {
      if (std::pow(10, power) > report.sensitivity_penalty) levels.push_back(std::pow(10, power));
    }
  }
  return levels;
}

}  // namespace

bool wants_guard(const ESNOptions& options) {
  const std::optional<StandardRidge> ridge = ridge_of(options.readout);
  return ridge && options.guard.value_or(!ridge->reg);
}

void solve_readout(const FittedESN& model, FittedReadout& readout, LeastSquares problem,
                   double noise, double weight) {
  if (noise > 0 && readout.sensitivity) {
    LeastSquares penalty = *readout.sensitivity;
    penalty.reweight(noise * noise * weight);
    problem.merge(penalty);
  }
  readout.linear = solution_of(problem);
  require_finite(readout);
  readout.guard.reset();
  if (wants_guard(model.options))
    readout.guard =
        Guard::above(problem, Layout(model.options, model.first_feedback_col()).plain_inputs);
}

RidgeProblems::RidgeProblems(FittedESN& model) : model_(model) {
  for (FittedESN::Member& member : model.members) {
    choose_penalty(ridge_of(model.options.readout).value_or(StandardRidge()), member.readout);
    problems_.push_back(penalized_problem(member.readout));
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
    if (noise > 0 && !model.members.front().readout.sensitivity &&
        (wiring || model.options.feedback)) {
      std::vector<LeastSquares> summaries =
          sensitivity_of(model, wiring.value_or(LoopWiring::of(model, 0)), sample);
      for (Index index = 0; index < size_of(summaries); ++index)
        model.members[index].readout.sensitivity = std::move(summaries[index]);
    }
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
  for (const double noise : noise_levels(model)) {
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
