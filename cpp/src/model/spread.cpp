#include "model/spread.hpp"

#include <numeric>

#include "core/memory.hpp"
#include "model/loop_trials.hpp"
#include "model/solving.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

constexpr Index kept_errors = 256;

/// Rows that follow one another in one series.
struct RowRun {
  Index series, first, count;
};

/// The runs of rows after the washout that lie in the second half of cross-validation or, unless
/// `held_out`, in either. Up to `most` are taken, evenly spread.
std::vector<RowRun> row_runs(const FittedESN& model, const CheckedData& sample, bool held_out,
                             Index most) {
  const Index longest = held_out ? 100 : kept_errors / most;
  std::vector<RowRun> runs;
  for (Index series = 0; series < size_of(sample.inputs); ++series) {
    bool goes_on = false;
    for (Index row = std::max<Index>(model.washout, 1); row < sample.inputs[series].rows(); ++row) {
      const bool counts =
          (sample.weights.empty() ||
           std::min(sample.weights[series](row, 0), sample.input_weights[series](row, 0)) > 0) &&
          (!held_out || Samples::Entry{0, 1, series, row - model.washout}.fold() == 1);
      if (counts && !goes_on) runs.push_back({series, row, 0});
      goes_on = counts && ++runs.back().count < longest;
    }
  }
  std::vector<RowRun> chosen(std::min(most, size_of(runs)));
  for (Index k = 0; k < size_of(chosen); ++k)
    chosen[k] = runs[((2 * k) + 1) * size_of(runs) / (2 * size_of(chosen))];
  return chosen;
}

/// The one-step errors along some runs, and the state before each.
struct OneStepErrors {
  Matrix errors;
  Matrix states;

  OneStepErrors(const FittedESN& model, const LoopWiring& wiring, const CheckedData& sample,
                const std::vector<RowRun>& runs)
      : states(Matrix::Zero(size_of(runs), model.state_size())) {
    std::vector<Loop> loops;
    std::vector<Index> firsts{0};
    for (const auto [series, first, count] : runs) {
      const Index lead = std::min(first, std::max<Index>(model.washout, 100));
      Loop& loop = loops.emplace_back(
          Loop{sample.inputs[series].middle_rows(first - lead, lead + count), lead - 1, count + 1});
      if (sample.context.size() > 0) loop.context = &sample.context(series, 0);
      firsts.push_back(firsts.back() + count);
    }
    Matrix all = Matrix::Constant(firsts.back(), model.outputs, std::nan(""));
    static_cast<void>(run_loops(
        model, wiring, loops, {}, [&](Index loop, Index step, Running& running, Index lane) {
          if (step == 0) running.get_state(lane, &states(loop, 0));
          for (Index k = 0; step > 0 && k < model.outputs; ++k) {
            all(firsts[loop] + step - 1, k) =
                sample.targets[runs[loop].series](runs[loop].first + step - 1, k) -
                running.outputs(k, lane);
          }
          return true;
        }));
    std::vector<Index> rows;
    for (Index row = 0; row < all.rows(); ++row) {
      if (all.row(row).allFinite()) rows.push_back(row);
    }
    Random(0).shuffle(rows);
    rows.resize(std::min(size_of(rows), kept_errors));
    errors = all(rows, Eigen::seqN(0, model.outputs));
    if (!rows.empty()) errors.rowwise() -= errors.colwise().mean().eval();
  }
};

/// Runs the loops, adding a random row of `disturbances` to each step's outputs. The results go to
/// `paths`, from row `first_rows[loop]` on.
std::vector<std::optional<Index>> run_disturbed(const FittedESN& model, const LoopWiring& wiring,
                                                const std::vector<Loop>& loops,
                                                const Matrix& disturbances, Random& random,
                                                const std::vector<Index>& first_rows,
                                                Matrix& paths) {
  std::vector<Random> draws;
  draws.reserve(loops.size());
  while (draws.size() < loops.size()) draws.push_back(random.split());
  return run_loops(model, wiring, loops, margin_of(model, wiring),
                   [&](Index loop, Index step, Running& running, Index lane) {
                     const Index row = draws[loop].below(disturbances.rows());
                     for (Index k = 0; k < model.outputs; ++k)
                       paths(first_rows[loop] + step, k) = running.outputs(k, lane) +=
                           disturbances(row, k);
                     return true;
                   });
}

/// How many times further the truth lies from a path than another path does, while both distances
/// are still small. It is drawn towards 1 as far as the runs leave it in doubt.
double missing_spread(const FittedESN& model, const LoopWiring& wiring, const CheckedData& sample,
                      const std::vector<RowRun>& runs, const OneStepErrors& one_step) {
  constexpr Index count = 4;         // paths from each start
  constexpr double saturated = 0.5;  // deviations
  std::vector<Loop> loops;
  std::vector<Matrix> known;
  std::vector<Index> firsts{0};
  known.reserve(runs.size());
  for (Index index = 0; index < size_of(runs); ++index) {
    const RowRun& run = runs[index];
    const SeriesView& inputs = sample.inputs[run.series];
    known.emplace_back(Matrix::NullaryExpr(
        run.count - 1, size_of(wiring.known),
        [&](Index step, Index col) { return inputs(run.first + 1 + step, wiring.known[col]); }));
    for (Index path = 0; path < count; ++path) {
      loops.push_back({inputs.middle_rows(run.first, 1),
                       0,
                       run.count,
                       known.back(),
                       {},
                       &one_step.states(index, 0)});
      firsts.push_back(firsts.back() + run.count);
    }
  }
  Matrix paths = Matrix::Constant(firsts.back(), model.outputs, std::nan(""));
  Random random(0);
  static_cast<void>(run_disturbed(model, wiring, loops, one_step.errors, random, firsts, paths));

  const auto scale = flat(model.target_scaler.scale);
  const double limit = saturated * std::sqrt(model.outputs);
  std::vector<double> logs;  // for each run, of the ratio of the distances
  for (Index index = 0; index < size_of(runs); ++index) {
    const Matrix truth = sample.targets[runs[index].series]
                             .middle_rows(runs[index].first, runs[index].count)
                             .to_matrix();
    double sum = 0;
    Index steps = 0;
    for (; steps < truth.rows(); ++steps) {
      const auto at = [&](Index path) {
        return flat(paths.row(firsts[(index * count) + (path % count)] + steps));
      };
      double to_truth = 1e-30;
      double to_others = 1e-30;
      for (Index path = 0; path < count; ++path) {
        to_truth += ((at(path) - flat(truth.row(steps))) / scale).matrix().norm() / count;
        to_others += ((at(path) - at(path + 1)) / scale).matrix().norm() / count;
      }
      if (!(to_truth + to_others < 2 * limit)) break;
      sum += std::log(to_truth / to_others);
    }
    if (steps > 0) logs.push_back(sum / static_cast<double>(steps));
  }
  if (logs.size() < 4) return 1;
  const Eigen::Map<const ArrayOf<double>> values(logs.data(), size_of(logs));
  const double mean = values.mean();
  const double doubt = (values - mean).square().mean() / static_cast<double>(logs.size() - 1);
  return std::exp(mean * std::max(0.0, 1 - (doubt / ((mean * mean) + 1e-30))));
}

/// The model with its readouts solved on the first half of cross-validation alone.
FittedESN half_trained(const FittedESN& model) {
  FittedESN half = model.untrainable();
  half.options.guard = false;
  for (Index index = 0; index < size_of(model.members); ++index) {
    const FittedReadout& whole = model.members[index].readout;
    FittedReadout& readout = half.members[index].readout;
    LeastSquares problem = whole.summaries.front();
    problem.raise_penalty_to(whole.penalty.value_or(0));
    readout.sensitivity = whole.sensitivity;
    solve_readout(half, readout, std::move(problem), model.report.sensitivity_penalty,
                  model.summary().weight / 2);
    readout.guard = whole.guard;
  }
  return half;
}

}  // namespace

void calibrate_spread(FittedESN& model, const CheckedData& sample) {
  if (!model.predicts_inputs || !model.trained()) return;
  const LoopWiring wiring = LoopWiring::of(model, model.outputs);
  const FittedReadout& readout = model.members.front().readout;
  const bool held_out = readout.summaries.size() == 2 && !readout.head;
  const std::vector<RowRun> runs = row_runs(model, sample, held_out, held_out ? 32 : 2);
  if (runs.empty() || (runs.size() < 8 && held_out && model.disturbances.rows() > 0)) return;
  const std::optional<FittedESN> half =
      held_out ? std::optional(half_trained(model)) : std::nullopt;
  const OneStepErrors one_step(half ? *half : model, wiring, sample, runs);
  if (one_step.errors.rows() < std::max<Index>(2, model.disturbances.rows() / 4)) return;
  // Akaike's final prediction error: new rows' squared errors are (n + p) / (n - p) times these.
  const double share = std::min(
      static_cast<double>(model.columns().unknowns()) / static_cast<double>(model.report.rows),
      0.9);
  const double gain = half ? missing_spread(*half, wiring, sample, runs, one_step)
                           : std::sqrt((1 + share) / (1 - share));
  model.disturbances = gain * one_step.errors;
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
    const auto failures =
        run_disturbed(model, wiring, pending, model.disturbances, random, firsts, paths);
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
