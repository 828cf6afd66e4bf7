#include "model/spread.hpp"

#include "model/random_paths.hpp"
#include "model/solving.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

constexpr Index kept_errors = 256;

/// Rows that follow one another in one series.
struct RowRun {
  Index series, first, count;
};

bool is_measured(const CheckedData& sample, Index series, Index row) {
  return sample.weights.empty() ||
         std::min(sample.weights[series](row, 0), sample.input_weights[series](row, 0)) > 0;
}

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
          is_measured(sample, series, row) &&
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

/// Forecasts from the start of each run: one undisturbed, and four that hear whole errors.
class TrialForecasts {
 public:
  TrialForecasts(const FittedESN& model, const LoopWiring& wiring, const CheckedData& sample,
                 const std::vector<RowRun>& runs, const OneStepErrors& one_step)
      : errors_(one_step.errors) {
    constexpr Index horizon = 250;
    std::vector<Loop> loops;
    std::vector<Matrix> known;
    std::vector<Index> firsts{0};
    known.reserve(runs.size());
    loops.reserve(runs.size());
    for (Index index = 0; index < size_of(runs); ++index) {
      const RowRun& run = runs[index];
      const SeriesView& inputs = sample.inputs[run.series];
      const Index steps = std::min(horizon, inputs.rows() - run.first);
      known.emplace_back(Matrix::NullaryExpr(
          steps - 1, size_of(wiring.known),
          [&](Index step, Index col) { return inputs(run.first + 1 + step, wiring.known[col]); }));
      loops.push_back({inputs.middle_rows(run.first, 1), 0, steps, known.back()});
      loops.back().state = &one_step.states(index, 0);
      if (sample.context.size() > 0) loops.back().context = &sample.context(run.series, 0);
      firsts.push_back(firsts.back() + steps);
    }
    const Index rows = firsts.back();
    Random random(0);
    Matrix centre = Matrix::Constant(rows, model.outputs, std::nan(""));
    drifts_ = centre.replicate(paths, 1);
    static_cast<void>(run_disturbed(model, wiring, loops, errors_, 0, 0, random, firsts, centre));
    std::vector<Loop> copies;
    std::vector<Index> copy_firsts;
    for (Index copy = 0; copy < paths * size_of(loops); ++copy) {
      copies.push_back(loops[copy % size_of(loops)]);
      copy_firsts.push_back((copy / size_of(loops) * rows) + firsts[copy % size_of(loops)]);
    }
    static_cast<void>(
        run_disturbed(model, wiring, copies, errors_, 0, 1, random, copy_firsts, drifts_));
    drifts_ -= centre.replicate(paths, 1);

    misses_ = -centre;
    const auto scale = flat(model.target_scaler.scale);
    for (Index index = 0; index < size_of(runs); ++index) {
      const auto [series, first, count] = runs[index];
      double widest = 0;
      for (Index step = 0; step < loops[index].steps; ++step) {
        const Index row = firsts[index] + step;
        double squares = 0;
        for (Index path = 0; path < paths; ++path)
          squares += (flat(drifts_.row((path * rows) + row)) / scale).square().mean() / paths;
        if (std::isnan(squares)) break;
        widest = std::max(widest, std::sqrt(squares));
        for (Index k = 0; k < model.outputs; ++k)
          misses_(row, k) += sample.targets[series](first + step, k);
        if (is_measured(sample, series, first + step)) steps_.push_back({row, widest});
      }
    }
  }

  /// How often the truth lies no further from the undisturbed forecast than the furthest of four
  /// paths that hear `gain` times their errors. Paths like the truth give 4 in 5. A drift is taken
  /// as proportional to the gain, so only steps count at which it is still small.
  std::optional<double> coverage(double gain) const {
    constexpr double small = 0.5;  // deviations
    Random random(0);
    double covered = 0;
    double total = 0;
    ArrayOf<double> reach(errors_.cols());
    for (const auto [row, widest] : steps_) {
      if (std::max(gain, 1.0) * widest > small) continue;
      reach.setZero();
      for (Index path = 0; path < paths; ++path) {
        reach = reach.max(((gain * flat(drifts_.row((path * misses_.rows()) + row))) +
                           flat(errors_.row(random.below(errors_.rows()))))
                              .abs());
      }
      // A constant column has no reach, and says nothing.
      covered += static_cast<double>((flat(misses_.row(row)).abs() < reach).count());
      total += static_cast<double>((reach > 0 && flat(misses_.row(row)).isFinite()).count());
    }
    return total < 100 ? std::nullopt : std::optional(covered / total);
  }

 private:
  static constexpr Index paths = 4;
  struct Step {
    Index row;
    double widest;  ///< The paths' RMS drift so far, in deviations.
  };

  const Matrix& errors_;
  Matrix drifts_, misses_;  ///< From the undisturbed forecast: of each path, and of the truth.
  std::vector<Step> steps_;
};

/// The gain nearest to 1 whose coverage is within a point of 80%.
double calibrated_gain(const TrialForecasts& trials) {
  std::optional<double> coverage = trials.coverage(1);
  if (!coverage) return 1;
  const double direction = *coverage < 0.8 ? 1 : -1;
  double gain = 1;
  for (Index tries = 0; tries < 12 && direction * (0.8 - *coverage) > 0.01; ++tries) {
    const double next = gain * std::exp2(direction / 4);
    if (coverage = trials.coverage(next); !coverage) break;
    gain = next;
  }
  return gain;
}

/// The model with its readouts solved on the first half of cross-validation alone.
FittedESN half_trained(const FittedESN& model) {
  FittedESN half = model.untrainable();
  half.options.guard = false;
  for (Index index = 0; index < size_of(model.members); ++index) {
    const FittedReadout& whole = model.members[index].readout;
    FittedReadout& readout = half.members[index].readout;
    FittedReadout first{{}, nullptr, {whole.summaries.front()}};
    RidgeProblem problem(StandardRidge(whole.penalty.value_or(0)), first);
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
  if (runs.empty() || (runs.size() < 8 && held_out && model.spread.errors.rows() > 0)) return;
  const std::optional<FittedESN> half =
      held_out ? std::optional(half_trained(model)) : std::nullopt;
  const OneStepErrors one_step(half ? *half : model, wiring, sample, runs);
  if (one_step.errors.rows() < std::max<Index>(2, model.spread.errors.rows() / 4)) return;
  if (half) {
    const TrialForecasts trials(*half, wiring, sample, runs, one_step);
    model.spread = {one_step.errors, calibrated_gain(trials)};
    return;
  }
  // Akaike's final prediction error: new rows' squared errors are (n + p) / (n - p) times these.
  const double share = std::min(
      static_cast<double>(model.columns().unknowns()) / static_cast<double>(model.report.rows),
      0.9);
  model.spread = {std::sqrt((1 + share) / (1 - share)) * one_step.errors, 1};
}

}}
