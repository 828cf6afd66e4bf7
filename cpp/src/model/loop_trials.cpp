#include "model/loop_trials.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

Index longest_of(const Batch& batch) {
  Index longest = 0;
  for (const SeriesView& series : batch) longest = std::max(longest, series.rows());
  return longest;
}

/// The root mean square, over the columns, of their deviations in units of `scale`.
double movement_of(const SeriesView& rows, const Vector& scale) {
  return Moments::of({rows}).deviation.cwiseQuotient(scale).norm() /
         std::sqrt(static_cast<double>(scale.size()));
}

/// A trial's length: about 25 of the data's cycles, judged by how much it changes in a step.
Index steps_to_judge(const Scaler& units, const CheckedData& data) {
  double squares = 0;
  double count = 0;
  for_each_value(data.targets, data.weights, [&](double value, Index series, Index row, Index k) {
    const double change =
        (value - data.targets[series](std::max<Index>(row - 1, 0), k)) / units.scale[k];
    squares += std::isnan(change) ? 0 : change * change;
    ++count;
  });
  const double cycle = 2 * EIGEN_PI / std::sqrt(1e-12 + (squares / std::max(count, 1.0)));
  return static_cast<Index>(std::clamp(25 * cycle, 1000.0, 4000.0));
}

}  // namespace

std::optional<LoopWiring> next_row_wiring(const FittedESN& model, const CheckedData& data) {
  if (model.outputs > model.inputs || longest_of(data.inputs) < 2) return {};
  LoopWiring wiring = LoopWiring::of(model, model.outputs);
  bool same = true;
  for_each_value(data.targets, {}, [&](double target, Index series, Index row, Index k) {
    const SeriesView& inputs = data.inputs[series];
    same = same && (row + 1 == inputs.rows() || inputs(row + 1, wiring.fed[k]) == target);
  });
  return same ? std::optional(std::move(wiring)) : std::nullopt;
}

std::vector<Place> spread_places(const Batch& batch, Index count, Index length) {
  const auto room = [&](Index series) {
    return std::max<Index>(0, batch[series].rows() - length + 1);
  };
  Index total = 0;
  for (Index series = 0; series < size_of(batch); ++series) total += room(series);
  std::vector<Place> places;
  for (Index series = 0, before = 0; total > 0 && size_of(places) < count;) {
    const Index row = (((2 * size_of(places)) + 1) * total / (2 * count)) - before;
    if (row < room(series)) {
      places.push_back({series, row});
    } else {
      before += room(series++);
    }
  }
  return places;
}

std::optional<LoopTrial> LoopTrial::on(const Scaler& units, const LoopWiring& wiring,
                                       const CheckedData& data, Index starts) {
  const Index longest = longest_of(data.inputs);
  if (longest < 30) return {};
  LoopTrial trial;
  trial.wiring_ = wiring;
  const Index prime = std::min<Index>(100, longest / 3);
  // Known inputs last only as long as the data does.
  const Index steps = std::min(steps_to_judge(units, data),
                               wiring.known.empty() ? 2 * total_rows(data.inputs) : longest / 2);
  const std::vector<Place> places =
      spread_places(data.inputs, starts, prime + (wiring.known.empty() ? 1 : steps));
  trial.known_.reserve(places.size());
  for (const auto [series, row] : places) {
    const SeriesView& inputs = data.inputs[series];
    const Index start = row + prime;
    const Matrix& known = trial.known_.emplace_back(Matrix::NullaryExpr(
        steps, size_of(wiring.known),
        [&](Index step, Index col) { return inputs(start + step, wiring.known[col]); }));
    Loop& loop =
        trial.loops_.emplace_back(Loop{inputs.middle_rows(row, prime), prime - 1, steps, known});
    if (data.context.size() > 0) loop.context = &data.context(series, 0);
    const Index span = std::min(steps, inputs.rows()) / 2;
    const SeriesView later =
        data.targets[series].middle_rows(std::min(start + span, inputs.rows() - span), span);
    trial.movement_.push_back(std::min(1.0, movement_of(later, units.scale)));
  }
  return trial;
}

double LoopTrial::sound_share(const LoopModel& model) const {
  constexpr double near = 1;  // ranges beyond the data's
  constexpr double least_movement = 0.3;
  const Index half = loops_.front().steps / 2;
  std::vector<Matrix> ends(loops_.size(), Matrix(loops_.front().steps - half, model.outputs));
  const auto failures = run_loops(model, wiring_, loops_, near,
                                  [&](Index loop, Index step, const Running& running, Index lane) {
                                    if (step >= half)
                                      ends[loop].row(step - half) =
                                          running.outputs.col(lane).transpose();
                                    return true;
                                  });
  double sound = 0;
  for (Index loop = 0; loop < size_of(loops_); ++loop) {
    if (!failures[loop] &&
        movement_of(ends[loop], model.units->scale) >= least_movement * movement_[loop])
      ++sound;
  }
  return sound / static_cast<double>(loops_.size());
}

std::vector<LeastSquares> sensitivity_of(const FittedESN& model, const LoopWiring& wiring,
                                         const CheckedData& data) {
  constexpr double nudge = 1e-3;
  const Columns columns = model.columns();
  const Index lanes = model.members.front().reservoir.lanes();
  const Index warm_up = std::min<Index>(50, longest_of(data.inputs) / 3);
  // The weights of a large readout on few rows lie in the space that those span.
  const Index unknowns = std::min(columns.features, std::max<Index>(total_rows(data.inputs), 320));
  const Index steps = divide_up(std::max<Index>(4 * unknowns, 512), lanes);
  // Rows are spread over the data, or rare states would go unguarded.
  const Index stride = std::clamp<Index>(total_rows(data.inputs) / (steps * lanes), 1, 4);
  const std::vector<Place> places =
      spread_places(data.inputs, lanes,
                    std::min(warm_up + (steps * stride), divide_up(longest_of(data.inputs), 2)));
  const Scaler units = Scaler::standardizing(model.summary().targets);

  RunningESN clean(model, lanes);
  RunningESN disturbed(model, lanes);
  std::vector<Matrix> tables(model.members.size());
  for (Matrix& table : tables)
    table = columns.blank_table(steps * lanes, false, "the readout's sensitivity");
  Matrix twins(lanes, columns.features);
  Random random(model.seed);
  for (Index time = -warm_up; time < steps * stride; ++time) {
    if (time % 16 == 0) check_interrupt();
    for (Index lane = 0; lane < lanes; ++lane) {
      const Index series = places[lane].series;
      const Index rows = data.inputs[series].rows();
      const Index row = (places[lane].row + warm_up + time) % rows;
      for (Index col = 0; col < model.inputs; ++col)
        disturbed.inputs(col, lane) = clean.inputs(col, lane) = data.inputs[series](row, col);
      for (Index k = 0; k < model.outputs; ++k) {
        const double noise = nudge * units.scale[k] * random.sign();
        if (!wiring.fed.empty()) disturbed.inputs(wiring.fed[k], lane) += noise;
        const double last = data.targets[series]((row + rows - 1) % rows, k);
        if (!model.options.feedback || std::isnan(last)) continue;
        clean.feed_back(lane, k, last);
        disturbed.feed_back(lane, k, last + noise);
      }
      for (Index k = model.outputs; k < size_of(wiring.fed); ++k) {
        const Index col = wiring.fed[k];
        disturbed.inputs(col, lane) +=
            nudge * model.summary().inputs.deviation[col] * random.sign();
      }
    }
    clean.advance();
    disturbed.advance();
    if (time < 0 || time % stride != 0) continue;
    for (Index member = 0; member < size_of(tables); ++member) {
      auto differences =
          columns.features_of(tables[member]).middleRows(time / stride * lanes, lanes);
      PerLane<double*> rows{};
      PerLane<double*> twin_rows{};
      for (Index lane = 0; lane < lanes; ++lane) {
        rows[lane] = &differences(lane, 0);
        twin_rows[lane] = &twins(lane, 0);
      }
      clean.stepper(member).write(Signal::features, rows);
      disturbed.stepper(member).write(Signal::features, twin_rows);
      differences -= twins;
    }
  }

  std::vector<LeastSquares> summaries;
  summaries.reserve(tables.size());
  for (Matrix& table : tables) {
    summaries.push_back(LeastSquares::loose(columns, std::move(table)));
    summaries.back().reweight(1 / (nudge * nudge * static_cast<double>(steps * lanes)));
  }
  return summaries;
}

}}
