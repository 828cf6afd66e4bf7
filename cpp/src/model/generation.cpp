#include "model/lyapunov.hpp"
#include "model/random_paths.hpp"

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

/// The loops that a caller asks for, with the rows that they point into.
struct RequestedLoops {
  LoopWiring wiring;
  Matrix states, first_inputs;
  std::vector<Loop> loops;

  RequestedLoops(const FittedESN& model, Index steps, const Generation& generation);
  RequestedLoops(const RequestedLoops&) = delete;
  RequestedLoops& operator=(const RequestedLoops&) = delete;
};

RequestedLoops::RequestedLoops(const FittedESN& model, Index steps, const Generation& generation) {
  model.require_trained();
  check_generation(model, steps, generation);
  const auto& [prime, exogenous, start] = generation;
  const Index count = std::max<Index>({1, size_of(prime), size_of(exogenous)});
  wiring = LoopWiring::of(model, model.inputs - (exogenous.empty() ? 0 : exogenous.front().cols()));
  states = model.start_states(start.initial_state, count);
  model.check_context(start.context, count);
  first_inputs.resize(prime.empty() ? count : 0, model.inputs);
  loops.resize(steps > 0 ? count : 0);
  for (Index series = 0; series < size_of(loops); ++series) {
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
}

}  // namespace

Matrix ESN::generate(Index steps, const Generation& generation) const {
  const Team team(options_.n_threads);
  const RequestedLoops requested(fitted(), steps, generation);
  return outputs_of(fitted(), requested.wiring, requested.loops);
}

Matrix ESN::sample(Index steps, Index paths, const Generation& generation,
                   std::optional<Index> random_state) const {
  const Team team(options_.n_threads);
  const FittedESN& model = fitted();
  const RequestedLoops requested(model, steps, generation);
  require(paths >= 1, "n_paths must be at least 1, got ", paths);
  require(model.spread.errors.rows() > 0 && !requested.wiring.fed.empty(),
          "sample draws on the one-step errors that a fit to the next rows of X keeps, and this "
          "model has none: it was fitted to other targets, on too few rows or by release 0.1, or "
          "it comes from with_penalty");
  if (steps == 0) return Matrix::Zero(0, model.outputs);
  return sample_paths(model, requested.wiring, requested.loops, paths, resolve_seed(random_state));
}

Vector ESN::lyapunov_spectrum(const SpectrumOptions& options, const Generation& generation) const {
  const Team team(options_.n_threads);
  const FittedESN model = in_double_precision(fitted().untrainable());
  const RequestedLoops requested(model, options.n_steps, generation);
  return lyapunov_spectrum_of(model, requested.wiring, requested.loops, options);
}

}}
