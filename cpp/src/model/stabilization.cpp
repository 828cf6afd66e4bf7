// Makes an automatic fit of the next row safe to run in closed loop.
//
// On smooth, noise-free data many readouts predict one step almost perfectly, and ridge may pick
// one that amplifies any error in the recent inputs. Penalising that sensitivity, as noise on the
// training inputs would, picks one that does not (Wikner et al. 2024).

#include <utility>

#include "core/parallel.hpp"
#include "model/training.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr Index warm_up = 100;
constexpr Index trial_steps = 1000;

/// Powers of ten, in training deviations. A model that errs by more than `noisy` is left alone;
/// and noise up to `negligible` is allowed however exact it was.
constexpr double noisy = -2;
constexpr long negligible = -5;
constexpr double weakest = -9;

bool targets_are_next_inputs(const SeriesView& inputs, const SeriesView& targets) {
  if (inputs.cols() != targets.cols()) return false;
  for (Index row = 1; row < inputs.rows(); ++row) {
    for (Index col = 0; col < inputs.cols(); ++col) {
      if (inputs(row, col) != targets(row - 1, col)) return false;
    }
  }
  return true;
}

/// Runs of one reservoir from places spread over the training series, one in each lane.
class Trial {
 public:
  Trial(const FittedESN& model, const Reservoir& reservoir, const SeriesView& series)
      : model_(model),
        reservoir_(reservoir),
        series_(series),
        drive_(model.inputs, reservoir.lanes()),
        primed_(reservoir.stepper(reservoir.lanes())) {
    for (Index row = 0; row < series.rows(); ++row) {
      for (Index col = 0; col < series.cols(); ++col)
        reach_ = std::max(reach_, std::abs(scaled(row, col)));
    }
    for (Index time = 0; time < warm_up; ++time) {
      load(time, 1);
      primed_->step(drive_, {});
    }
  }

  /// The root mean square error of the first predictions, in training deviations.
  double one_step_error(const LinearModel& readout) {
    load(warm_up, 1);
    const Matrix truth = drive_;
    feed_back(*primed_, readout);
    return (drive_ - truth).norm() / std::sqrt(static_cast<double>(truth.size()));
  }

  /// Whether every closed loop stays within a few times the range of the data.
  bool is_stable(const LinearModel& readout) {
    const std::unique_ptr<Stepper> stepper = primed_->clone();
    for (Index time = 0; time < trial_steps; ++time) {
      if (time % 16 == 0) check_interrupt();
      feed_back(*stepper, readout);
      if (!(flat(drive_).abs() <= 3 * reach_).all()) return false;
      stepper->step(drive_, {});
    }
    return true;
  }

  /// Rows whose squared error is what input noise of unit variance adds to one training row's:
  /// differences between the features of a clean run and of a slightly disturbed twin.
  LeastSquares sensitivity() {
    constexpr double nudge = 1e-3;
    const Columns columns = model_.columns();
    const Index pairs = drive_.cols() / 2;
    const Index steps = divide_up(std::max<Index>(4 * columns.features, 512), pairs);
    // Rows are spread over the series, or rare states would go unguarded.
    const Index stride = std::clamp<Index>(series_.rows() / (steps * pairs), 1, 8);
    Matrix table = Matrix::Zero(steps * pairs, columns.padded());
    Matrix twins(pairs, columns.features);
    std::vector<Samples::Entry> entries;
    const std::unique_ptr<Stepper> stepper = reservoir_.stepper(drive_.cols());
    Random random(model_.seed);
    for (Index time = -warm_up; time < steps * stride; ++time) {
      if (time % 16 == 0) check_interrupt();
      load(warm_up + time, 2);
      for (Index pair = 0; pair < pairs; ++pair) {
        for (Index col = 0; col < drive_.rows(); ++col)
          drive_(col, (2 * pair) + 1) += nudge * random.sign();
      }
      stepper->step(drive_, {});
      if (time < 0 || time % stride != 0) continue;
      const Index first = time / stride * pairs;
      PerLane<double*> rows{};
      for (Index pair = 0; pair < pairs; ++pair) {
        rows[2 * pair] = &table(first + pair, 1);
        rows[(2 * pair) + 1] = &twins(pair, 0);
        entries.push_back(
            {first + pair, 1 / (nudge * nudge * static_cast<double>(table.rows())), 0, 0});
      }
      stepper->write(Signal::features, rows);
      table.block(first, 1, pairs, columns.features) -= twins;
    }
    LeastSquares summary(columns);
    summary.add(table, entries);
    return summary;
  }

 private:
  double scaled(Index row, Index col) const {
    return model_.drive_scaler.apply(series_(row, col), col);
  }

  /// The true inputs at `time` after each lane's start; `together` lanes share a start.
  void load(Index time, Index together) {
    const Index span = series_.rows() - warm_up;
    for (Index lane = 0; lane < drive_.cols(); ++lane) {
      const Index start = lane / together * together * span / drive_.cols();
      for (Index col = 0; col < drive_.rows(); ++col)
        drive_(col, lane) = scaled((start + time) % series_.rows(), col);
    }
  }

  void feed_back(Stepper& stepper, const LinearModel& readout) {
    stepper.project(readout.weights, drive_);
    for (Index col = 0; col < drive_.rows(); ++col) {
      for (double& value : drive_.row(col)) {
        value = model_.drive_scaler.apply(
            model_.target_scaler.undo(value + readout.intercept[col], col), col);
      }
    }
  }

  const FittedESN& model_;
  const Reservoir& reservoir_;
  SeriesView series_;
  double reach_ = 0;
  Matrix drive_;
  std::unique_ptr<Stepper> primed_;
};

/// Adds the least noise under which the loops hold, from the size of the one-step error to ten
/// times that. If none does, adds none: more would cost too much in open loop.
void stabilize_member(Trial trial, FittedReadout& readout) {
  const double error = std::log10(trial.one_step_error(readout.linear));
  if (!(error <= noisy) || trial.is_stable(readout.linear)) return;
  const LeastSquares sensitivity = trial.sensitivity();
  LeastSquares whole = readout.summaries[0];
  whole.merge(readout.summaries[1]);
  whole.raise_penalty_to(readout.penalty.value_or(0));
  const double total_weight = std::pow(whole.factor()(0, 0), 2);  // of the constant column
  LinearModel candidate = readout.linear;
  const auto weighted = [&](double share) {
    LeastSquares rows = sensitivity;
    rows.reweight(total_weight * share);
    return rows;
  };
  double variance = 0;
  const long first = std::lround(std::max(error, weakest));
  for (long noise = first; noise <= std::max(first + 1, negligible); ++noise) {
    const double added = std::exchange(variance, std::pow(100, noise));
    whole.merge(weighted(variance - added));
    whole.solve(candidate);
    if (!trial.is_stable(candidate)) continue;
    readout.linear = std::move(candidate);
    // It stays in the summaries, so that later solves keep it.
    const LeastSquares half = weighted(variance / 2);
    parallel_for(2, static_cast<double>(half.factor().size() * half.factor().rows()),
                 [&](Index fold) { readout.summaries[fold].merge(half); });
    return;
  }
}

}  // namespace

void stabilize(FittedESN& model, const TrainingData& data) {
  const auto* ridge = std::get_if<StandardRidge>(&model.options.readout);
  const SeriesView& series = data.inputs.front();
  const bool applies = ridge != nullptr && !ridge->reg && model.options.standardize &&
                       ridge->fit_intercept && series.rows() >= 3 * warm_up &&
                       model.drive_size() == model.inputs &&
                       targets_are_next_inputs(series, data.targets.front());
  for (FittedESN::Member& member : model.members) {
    if (!applies || !member.readout.trained() || member.reservoir.calls_python()) return;
    stabilize_member(Trial(model, member.reservoir, series), member.readout);
  }
}

}}
