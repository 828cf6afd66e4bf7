// Makes an automatic fit of the next row safe to run in closed loop.
//
// On smooth, noise-free data many readouts predict one step almost perfectly, and ridge may pick
// one that amplifies any error in the recent inputs. Penalising that sensitivity, as noise on the
// training inputs would, picks one that does not (Wikner et al. 2024).

#include "echogate/core/parallel.hpp"
#include "echogate/model/training.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr Index warm_up = 100;
constexpr Index longest_trial = 600;

/// In training deviations. More would begin to cost accuracy on real data.
constexpr double strongest_noise = 1e-2;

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
        steps_(std::min(longest_trial, (series.rows() - warm_up) / 2)),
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
    for (Index time = 0; time < steps_; ++time) {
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
    const Index steps = divide_up(std::max<Index>(2 * columns.features, 256), pairs);
    Matrix table = Matrix::Zero(steps * pairs, columns.padded());
    Matrix twins(pairs, columns.features);
    std::vector<Samples::Entry> entries;
    const std::unique_ptr<Stepper> stepper = reservoir_.stepper(drive_.cols());
    Random random(model_.seed);
    for (Index time = -warm_up; time < steps; ++time) {
      if (time % 16 == 0) check_interrupt();
      load(warm_up + time, 2);
      for (Index pair = 0; pair < pairs; ++pair) {
        for (Index col = 0; col < drive_.rows(); ++col)
          drive_(col, (2 * pair) + 1) += nudge * random.sign();
      }
      stepper->step(drive_, {});
      if (time < 0) continue;
      PerLane<double*> rows{};
      for (Index pair = 0; pair < pairs; ++pair) {
        rows[2 * pair] = &table((time * pairs) + pair, 1);
        rows[(2 * pair) + 1] = &twins(pair, 0);
        entries.push_back(
            {(time * pairs) + pair, 1 / (nudge * nudge * static_cast<double>(table.rows())), 0, 0});
      }
      stepper->write(Signal::features, rows);
      table.block(time * pairs, 1, pairs, columns.features) -= twins;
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
    const Index span = series_.rows() - warm_up - steps_;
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
  Index steps_;
  double reach_ = 0;
  Matrix drive_;
  std::unique_ptr<Stepper> primed_;
};

/// Adds the least noise, in steps of ten, under which the loops hold. If none does, adds none.
void stabilize_member(Trial trial, FittedReadout& readout, double total_weight) {
  double noise = std::max(trial.one_step_error(readout.linear), 1e-9);
  if (noise > strongest_noise || trial.is_stable(readout.linear)) return;
  const LeastSquares sensitivity = trial.sensitivity();
  LeastSquares whole = readout.summaries[0];
  whole.merge(readout.summaries[1]);
  whole.raise_penalty_to(readout.penalty.value_or(0));
  LinearModel candidate = readout.linear;
  const auto weighted = [&](double variance) {
    LeastSquares rows = sensitivity;
    rows.reweight(total_weight * variance);
    return rows;
  };
  for (double added = 0; noise <= strongest_noise; added = noise * noise, noise *= 10) {
    whole.merge(weighted((noise * noise) - added));
    whole.solve(candidate);
    if (!trial.is_stable(candidate)) continue;
    readout.linear = candidate;
    // It stays in the summaries, so that later solves keep it.
    const LeastSquares half = weighted(noise * noise / 2);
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
                       data.inputs.size() == 1 && data.weights.empty() &&
                       series.rows() >= 3 * warm_up && model.drive_size() == model.inputs &&
                       targets_are_next_inputs(series, data.targets.front());
  for (FittedESN::Member& member : model.members) {
    if (!applies || !member.readout.trained() || member.reservoir.lanes() == 1) return;
    stabilize_member(Trial(model, member.reservoir, series), member.readout,
                     static_cast<double>(series.rows() - model.washout));
  }
}

}}
