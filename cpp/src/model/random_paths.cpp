#include "model/random_paths.hpp"

#include "core/memory.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

std::vector<std::optional<Index>> run_disturbed(const FittedESN& model, const LoopWiring& wiring,
                                                const std::vector<Loop>& loops,
                                                const Matrix& errors, double shown, double heard,
                                                Random& random,
                                                const std::vector<Index>& first_rows,
                                                Matrix& paths) {
  std::vector<Random> draws;
  draws.reserve(loops.size());
  while (draws.size() < loops.size()) draws.push_back(random.split());
  return run_loops(model, wiring, loops, margin_of(model, wiring),
                   [&](Index loop, Index step, Running& running, Index lane) {
                     const auto error = errors.row(draws[loop].below(errors.rows())).transpose();
                     auto outputs = running.outputs.col(lane);
                     paths.row(first_rows[loop] + step) = (outputs + (shown * error)).transpose();
                     outputs += heard * error;
                     return true;
                   });
}

Matrix sample_paths(const FittedESN& model, const LoopWiring& wiring,
                    const std::vector<Loop>& loops, Index count, std::uint64_t seed) {
  const Index steps = loops.front().steps;
  require_memory(8 * static_cast<double>(steps) * static_cast<double>(count) *
                     static_cast<double>(size_of(loops) * model.outputs),
                 "the paths");
  Matrix paths(size_of(loops) * count * steps, model.outputs);

  // All of a prime but its last row is run once, for all its paths.
  std::vector<Loop> leads = loops;
  for (Loop& lead : leads) {
    lead.steps = std::min<Index>(lead.silent, 1);
    lead.silent -= lead.steps;
  }
  const Matrix ends = ends_of(model, wiring, leads);
  std::vector<Loop> pending;
  std::vector<Index> firsts;
  for (Index index = 0; index < size_of(loops) * count; ++index) {
    Loop& path = pending.emplace_back(loops[index / count]);
    if (path.silent > 0) path.state = &ends(index / count, 0);
    path.given = path.given.middle_rows(std::exchange(path.silent, 0), 1);
    firsts.push_back(index * steps);
  }

  Random random(seed);
  for (Index attempt = 0; !pending.empty(); ++attempt) {
    const auto failures = run_disturbed(model, wiring, pending, model.spread.errors, 1,
                                        model.spread.heard, random, firsts, paths);
    Index left = 0;
    for (Index index = 0; index < size_of(failures); ++index) {
      const std::optional<Index> step = failures[index];
      if (!step) continue;
      require<NumericalError>(attempt < 20, "paths keep blowing up, one at step ", *step,
                              ", far outside the training data: try more data or fewer steps");
      pending[left] = pending[index];
      firsts[left++] = firsts[index];
    }
    pending.resize(left);
  }
  return paths;
}

}}
