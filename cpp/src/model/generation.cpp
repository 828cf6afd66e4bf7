#include "core/memory.hpp"
#include "model/closed_loop.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

void check_generation(const FittedESN& model, Index steps, const Generation& generation) {
  const auto& [prime, exogenous, start] = generation;
  require(steps >= 0, "the number of steps must not be negative, got ", steps);
  if (!prime.empty()) check_batch(prime, "prime", model.inputs);
  const Index known = exogenous.empty() ? 0 : exogenous.front().cols();
  require(
      model.outputs + known == model.inputs || (model.options.feedback && known == model.inputs),
      "generate feeds each output back as an input, but the model has ", model.outputs,
      " outputs and ", model.inputs, " inputs, and exogenous has ", known, " columns");
  require(!prime.empty() || model.last_target.allFinite(),
          "the last training target is NaN, so generate needs a prime");
  const bool has_no_end = (model.steps_seen == 0 || model.open_end) && model.state.isZero(0) &&
                          start.initial_state.size() == 0;
  require(!prime.empty() || !has_no_end || known == model.inputs,
          "this model was fitted on many series, so there is no one series to continue: give "
          "generate a prime");
  if (exogenous.empty()) return;
  check_batch(exogenous, "exogenous");
  require(prime.empty() || prime.size() == exogenous.size(), "prime has ", prime.size(),
          " series, but exogenous has ", exogenous.size());
  for (const SeriesView& series : exogenous) {
    require(series.rows() == steps || (!prime.empty() && series.rows() == steps - 1),
            "exogenous has ", series.rows(), " rows for ", steps, " steps");
  }
}

}  // namespace

Matrix ESN::generate(Index steps, const Generation& generation) const {
  const Team team(options_.n_threads);
  const FittedESN& model = fitted();
  model.require_trained();
  check_generation(model, steps, generation);
  const auto& [prime, exogenous, start] = generation;
  const Index count = std::max<Index>({1, size_of(prime), size_of(exogenous)});
  const LoopWiring wiring =
      LoopWiring::of(model, model.inputs - (exogenous.empty() ? 0 : exogenous.front().cols()));
  const Matrix states = model.start_states(start.initial_state, count);
  model.check_context(start.context, count);
  require_memory(static_cast<double>(steps) * static_cast<double>(count * model.outputs) * 8,
                 "the generated rows");
  Matrix outputs(count * steps, model.outputs);
  if (steps == 0) return outputs;

  Matrix first_inputs(prime.empty() ? count : 0, model.inputs);
  std::vector<Loop> loops(count);
  for (Index series = 0; series < count; ++series) {
    Loop& loop = loops[series];
    loop.steps = steps;
    if (!exogenous.empty()) loop.known = exogenous[series];
    if (start.context.size() > 0) loop.context = &start.context(series, 0);
    if (prime.empty() || start.initial_state.size() > 0)
      loop.state = states.data() + (states.rows() == 1 ? 0 : series * states.cols());
    if (prime.empty()) {  // the last target, with the first known inputs, is a prime of one row
      for (Index k = 0; k < size_of(wiring.fed); ++k)
        first_inputs(series, wiring.fed[k]) = model.last_target[k];
      for (Index k = 0; k < size_of(wiring.known); ++k)
        first_inputs(series, wiring.known[k]) = loop.known(0, k);
      if (!exogenous.empty()) loop.known = loop.known.middle_rows(1, steps - 1);
    }
    loop.given = prime.empty() ? SeriesView(first_inputs.row(series)) : prime[series];
    loop.silent = loop.given.rows() - 1;
  }
  run_loops_or_throw(model, wiring, loops,
                     [&](Index series, Index step, const RunningESN& running, Index lane) {
                       outputs.row((series * steps) + step) = running.outputs.col(lane).transpose();
                       return true;
                     });
  return outputs;
}

}}
