#include "model/sensitivity.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

constexpr double least_one_step_error = 1e-9;

bool hears_itself(const FittedESN& model, const std::optional<LoopWiring>& wiring) {
  return wiring || model.options.feedback;
}

/// Appends `first`, and its multiples by the powers of `ratio` that stay below `limit`.
void append_levels(std::vector<double>& levels, double first, double ratio, double limit) {
  for (int power = 0; first * std::pow(ratio, power) < limit; ++power)
    levels.push_back(first * std::pow(ratio, power));
}

}  // namespace

void provide_sensitivity(FittedESN& model, const std::optional<LoopWiring>& wiring,
                         const CheckedData& sample, double noise) {
  if (noise == 0 || model.members.front().readout.sensitivity || !hears_itself(model, wiring))
    return;
  std::vector<LeastSquares> summaries =
      sensitivity_of(model, wiring.value_or(LoopWiring::of(model, 0)), sample);
  for (Index index = 0; index < size_of(summaries); ++index)
    model.members[index].readout.sensitivity = std::move(summaries[index]);
}

std::vector<double> noise_levels_to_tune(const FittedESN& model,
                                         const std::optional<LoopWiring>& wiring) {
  std::vector<double> levels{model.options.sensitivity_penalty.value_or(0)};
  const std::optional<double> error = model.members.front().readout.validation_error;
  if (!model.options.sensitivity_penalty && error && hears_itself(model, wiring))
    append_levels(levels, std::max(*error, least_one_step_error) / 10, 5, 0.3);
  return levels;
}

std::vector<double> noise_levels_to_steady(const FittedESN& model) {
  const FitReport& report = model.report;
  const double error = std::max(report.validation_error.value_or(1), least_one_step_error);
  std::vector<double> levels;
  if (model.options.sensitivity_penalty) return levels;
  if (report.candidates > 0) {
    constexpr double strongest = 0.05;
    const double first = std::max(error / 3, 3 * report.sensitivity_penalty);
    append_levels(levels, first, std::max(4.0, std::pow(strongest / first, 1 / 7.5)), strongest);
  } else if (error <= 1e-2) {
    const long first = std::lround(std::log10(error));
    for (long power = first; power <= std::max(first + 1, -5L); ++power) {
      if (std::pow(10, power) > report.sensitivity_penalty) levels.push_back(std::pow(10, power));
    }
  }
  return levels;
}

}}
