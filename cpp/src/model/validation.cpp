#include <limits>

#include "model/validation.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

constexpr double no_limit = std::numeric_limits<double>::infinity();
constexpr Index longest_loop = 2000;

}  // namespace

void Scores::merge(const Scores& other) {
  stretches.insert(stretches.end(), other.stretches.begin(), other.stretches.end());
  rows += other.rows;
  weight += other.weight;
  squares += other.squares;
  absolute += other.absolute;
}

double Scores::valid_steps() const {
  double logs = 0;
  for (const double steps : stretches) logs += std::log1p(steps);
  return std::expm1(logs / static_cast<double>(stretches.size()));
}

Validation::Validation(const CheckedData& data, double from, double to, Index washout, Index lead,
                       Index starts, std::optional<LoopWiring> wiring)
    : data_(data),
      units_(Scaler::standardizing(Moments::of(data.targets, data.weights)).scale),
      lead_(lead),
      wiring_(std::move(wiring)) {
  Batch held_out;
  std::vector<Index> firsts;
  Index longest = 0;
  for (const SeriesView& series : data.inputs) {
    const Index last = row_at(to, series.rows());
    const Index first = firsts.emplace_back(
        std::min(std::max({row_at(from, series.rows()), washout, Index{1}}), last));
    longest =
        std::max(longest, held_out.emplace_back(series.middle_rows(first, last - first)).rows());
  }
  if (wiring_) {
    for (const auto [series, row] :
         spread_places(held_out, starts, std::max<Index>(1, longest / 4))) {
      const SeriesView& inputs = data.inputs[series];
      const Index first = firsts[series] + row;
      const Index count = std::min(inputs.rows() - first, longest_loop);
      stretches_.push_back({series, first, count});
      known_.emplace_back(Matrix::NullaryExpr(
          count - 1, size_of(wiring_->known),
          [&](Index step, Index col) { return inputs(first + 1 + step, wiring_->known[col]); }));
    }
    return;
  }
  const Index length = std::max<Index>(divide_up(total_rows(held_out), starts), 20);
  for (Index series = 0; series < size_of(held_out); ++series) {
    const Index rows = held_out[series].rows();
    const Index parts = divide_up(rows, length);
    for (Index part = 0; part < parts; ++part) {
      stretches_.push_back({series, firsts[series] + (part * rows / parts),
                            ((part + 1) * rows / parts) - (part * rows / parts)});
    }
  }
}

Loop Validation::lead_up_to(const Stretch& stretch, Index steps) const {
  const Index lead = std::min(lead_, stretch.first);
  Loop loop{data_.inputs[stretch.series].middle_rows(stretch.first - lead, lead + steps), lead,
            steps};
  if (data_.context.size() > 0) loop.context = &data_.context(stretch.series, 0);
  return loop;
}

Matrix Validation::start_states(const LoopModel& model) const {
  if (!wiring_) return {};
  std::vector<Loop> loops;
  for (const Stretch& stretch : stretches_) {
    Loop& loop = loops.emplace_back(lead_up_to(stretch, 0));
    loop.silent -= loop.steps = 1;
  }
  Matrix states = Matrix::Zero(size_of(loops), model.state_size);
  static_cast<void>(run_loops(model, *wiring_, loops, no_limit,
                              [&](Index loop, Index, const Running& running, Index lane) {
                                running.get_state(lane, states.row(loop).data());
                                return false;
                              }));
  return states;
}

std::pair<double, double> Validation::errors(const LoopModel& model, const Stretch& stretch,
                                             Index step, const Running& running, Index lane) const {
  const Index row = stretch.first + step;
  double squares =
      data_.weights.empty() || data_.weights[stretch.series](row, 0) > 0 ? 0 : std::nan("");
  double sizes = 0;
  for (Index k = 0; k < model.outputs; ++k) {
    const double error =
        (running.outputs(k, lane) - data_.targets[stretch.series](row, k)) / units_[k];
    squares += error * error;
    sizes += std::abs(error);
  }
  return {squares / static_cast<double>(model.outputs), sizes / static_cast<double>(model.outputs)};
}

Scores Validation::score_free_runs(const LoopModel& model) const {
  std::vector<Loop> loops;
  loops.reserve(stretches_.size());
  for (const Stretch& stretch : stretches_) loops.push_back(lead_up_to(stretch, stretch.count));
  std::vector<Scores> sums(loops.size());
  const auto failures = run_loops(
      model, LoopWiring(), loops, no_limit,
      [&](Index loop, Index step, const Running& running, Index lane) {
        const Stretch& stretch = stretches_[loop];
        const auto [square, size] = errors(model, stretch, step, running, lane);
        const double weight =
            data_.weights.empty() ? 1 : data_.weights[stretch.series](stretch.first + step, 0);
        if (!std::isnan(square)) sums[loop].merge({{}, 1, weight, weight * square, weight * size});
        return true;
      });
  Scores all;
  for (Index loop = 0; loop < size_of(sums); ++loop) {
    Scores& sum = sums[loop];
    if (failures[loop]) sum.squares = sum.absolute = no_limit;
    sum.stretches = {sum.weight > 0 ? sum.squares / sum.weight : sum.squares};
    all.merge(sum);
  }
  return all;
}

Scores Validation::score(const LoopModel& model, const Matrix& states, Index horizon) const {
  if (!wiring_) return score_free_runs(model);
  // A step is valid until the error first passes 0.4 deviations. It counts for more the smaller the
  // error has been, which tells apart models that outlast the rows.
  constexpr double threshold = 0.4 * 0.4;
  constexpr double worth = 0.1;
  std::vector<Loop> loops;
  for (Index index = 0; index < size_of(stretches_); ++index) {
    const Stretch& stretch = stretches_[index];
    loops.push_back({data_.inputs[stretch.series].middle_rows(stretch.first, 1),
                     0,
                     std::min(stretch.count, horizon),
                     known_[index],
                     {},
                     states.row(index).data(),
                     lead_up_to(stretch, 0).context});
  }
  Scores scores{std::vector<double>(loops.size())};
  std::vector<double> worst(loops.size(), 1e-30);
  static_cast<void>(run_loops(
      model, *wiring_, loops, no_limit,
      [&](Index loop, Index step, const Running& running, Index lane) {
        worst[loop] =
            std::max(worst[loop], errors(model, stretches_[loop], step, running, lane).first);
        if (worst[loop] > threshold) return false;
        scores.stretches[loop] += 1 + (worth * std::log(threshold / worst[loop]));
        return true;
      }));
  return scores;
}

double validation_loss(const FittedESN& model, const CheckedData& data, double share,
                       bool closed_loop) {
  std::optional<LoopWiring> wiring;
  if (closed_loop) {
    wiring = model.inputs == model.outputs ? LoopWiring::of(model, model.outputs)
                                           : next_row_wiring(model, data);
    require(wiring.has_value(),
            "a closed loop feeds each output back as an input, but y is not the next row of X's "
            "first columns");
  }
  const Validation validation(data, 1 - share, 1, 0, /*lead=*/500, /*starts=*/wiring ? 16 : 8,
                              wiring);
  require(!validation.empty(), "the series are too short to hold any rows out");
  const Scores scores = validation.score(model, validation.start_states(model), longest_loop);
  if (!wiring) return scores.absolute / scores.weight;
  const std::optional<LoopTrial> trial = LoopTrial::on(model.target_scaler, *wiring, data);
  return -scores.valid_steps() * (trial ? std::max(trial->sound_share(model), 0.01) : 1);
}

}}
