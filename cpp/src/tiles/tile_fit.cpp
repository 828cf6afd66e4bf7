#include "tiles/tile_fit.hpp"

#include <numeric>

#include "model/fit_plan.hpp"
#include "model/settings.hpp"
#include "model/validation.hpp"
#include "tiles/tile_selection.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

constexpr Index values_in_a_job = Index{1} << 23;

Index total_steps(const FieldSource& source) {
  return std::accumulate(source.steps.begin(), source.steps.end(), Index{0});
}

/// Checks the field, a run of points at a time.
FieldSummary screened_field(const FieldSource& source) {
  const Index columns = columns_of(source.grid);
  const Index variables = source.grid.variables.value_or(1);
  const Index width = round_up(divide_up(values_in_a_job / 64, total_steps(source)), 8 * variables);
  const Vector blank(columns);
  FieldSummary summary{{blank, blank, blank, blank, blank}, {blank, blank}};
  Extremes extremes;
  source.for_each(
      divide_up(columns, width),
      [&](Index job) {
        return FieldRequest{SummarizeJob{source.grid},
                            index_range(job * width, std::min(width, columns - (job * width)))};
      },
      [&](Index job, const Value& value) {
        const auto part = from_value<SummarizeJob::Result>(value);
        const Index count = part.summary.moments.mean.size();
        for (const auto field :
             {&Moments::count, &Moments::mean, &Moments::deviation, &Moments::low, &Moments::high})
          (summary.moments.*field).segment(job * width, count) = part.summary.moments.*field;
        for (const auto field : {&Trend::drift, &Trend::growth})
          (summary.trend.*field).segment(job * width, count) = part.summary.trend.*field;
        if (job == 0) {
          extremes = part.extremes;
        } else {
          extremes.merge(part.extremes);
        }
      });
  if (const std::optional<Outlier> outlier = find_outlier(extremes)) {
    const Index records = size_of(source.steps);
    fail<std::invalid_argument>(
        "the field", records > 1 ? join("[", outlier->series % records, "]") : "",
        " has an outlier at step ", outlier->row, ", ",
        place_of(source.grid, (outlier->series / records * variables) + outlier->col), ": ",
        outlier->description);
  }
  return summary;
}

/// One mean and one deviation for each variable, so that all tiles see the field alike.
Scaler pooled_scaler(const Moments& moments, Index variables) {
  const auto of_point = [&](Index first) {
    const auto part = [&](const Vector& values) -> Vector {
      return values.segment(first, variables);
    };
    return Moments{part(moments.count), part(moments.mean), part(moments.deviation),
                   part(moments.low), part(moments.high)};
  };
  Moments pooled = of_point(0);
  for (Index first = variables; first < moments.mean.size(); first += variables)
    pooled.merge(of_point(first));
  const Scaler scaler = Scaler::standardizing(pooled);
  const Index points = moments.mean.size() / variables;
  return {scaler.offset.replicate(points, 1), scaler.scale.replicate(points, 1)};
}

/// Trains the readout of each group of tiles.
///
/// A few tiles of a group stand for it where the rows themselves are needed: for the sensitivity
/// and the guard. The others only add to its least-squares summary, which is done once.
class GroupTraining {
 public:
  GroupTraining(const FittedTiles& model, const FieldSource& source)
      : model_(model), source_(source), blank_(model.tile.to_value()) {
    const Index steps = total_steps(source);
    const Index features = model.tile.columns().features;
    const Index most = std::max<Index>(1, values_in_a_job / (steps * model.tiling.inputs()));
    std::vector<std::pair<Index, std::vector<Index>>> parts;
    for (const std::vector<Index>& tiles : model.tiling.groups()) {
      const Index stride = model.requested.stride.value_or(
          model.requested.readout.reg
              ? 1
              : std::clamp<Index>(size_of(tiles) * steps / (60 * features), 1, 8));
      const Group& group = groups_.emplace_back(
          Group{spread_among(tiles, std::min<Index>(16, most)), stride, blank_});
      std::vector<Index> others;
      std::set_difference(tiles.begin(), tiles.end(), group.sample.begin(), group.sample.end(),
                          std::back_inserter(others));
      // A part has rows enough to be worth its merge.
      const Index size = std::min(most, round_up(divide_up(48 * features * stride, steps), 16));
      for (Index first = 0; first < size_of(others); first += size) {
        parts.emplace_back(
            size_of(groups_) - 1,
            std::vector<Index>(others.begin() + first,
                               others.begin() + std::min(first + size, size_of(others))));
      }
    }
    std::optional<FittedESN> sum;
    source.for_each(
        size_of(parts),
        [&](Index part) {
          return request(blank_, parts[part].second, groups_[parts[part].first].stride, {});
        },
        [&](Index part, const Value& result) {
          if (sum) {
            merge_accumulated(*sum, FittedESN::from_value(result));
          } else {
            sum = FittedESN::from_value(result);
          }
          if (part + 1 < size_of(parts) && parts[part + 1].first == parts[part].first) return;
          groups_[parts[part].first].others = sum->to_value();
          sum.reset();
        });
  }

  std::vector<TrainJob::Solutions> solve(const std::vector<double>& noise_ratios) const {
    std::vector<TrainJob::Solutions> solutions(groups_.size());
    source_.for_each(
        size_of(groups_),
        [&](Index index) {
          const Group& group = groups_[index];
          return request(group.others, group.sample, group.stride, noise_ratios);
        },
        [&](Index index, const Value& result) {
          solutions[index] = from_value<TrainJob::Solutions>(result);
        });
    return solutions;
  }

 private:
  struct Group {
    std::vector<Index> sample;
    Index stride;
    Value others;  ///< A tile's model with the rows of the other tiles.
  };

  FieldRequest request(const Value& start, const std::vector<Index>& tiles, Index stride,
                       const std::vector<double>& noise_ratios) const {
    const std::vector<Index> columns = model_.tiling.columns_read_by(tiles);
    return {TrainJob{start, model_.tiling.layout(), tiles,
                     scaler_of_columns(model_.scaler, columns), stride, noise_ratios},
            columns};
  }

  const FittedTiles& model_;
  const FieldSource& source_;
  Value blank_;
  std::vector<Group> groups_;
};

/// Gives the model each group's solution for one level of noise. It reports the largest group's.
void adopt(FittedTiles& model, const std::vector<TrainJob::Solutions>& groups, Index level) {
  model.readouts.clear();
  model.report.rows = 0;
  for (const TrainJob::Solutions& group : groups) {
    model.readouts.push_back({group.readouts[level], nullptr, {}, group.penalty, group.guard});
    model.report.rows += group.rows;
  }
  model.report.validation_error = groups.front().validation_error;
  model.report.sensitivity_penalty = groups.front().noise[level];
}

/// A tile alone cannot show whether the coupled loop is stable, so the whole field is run from its
/// `recent` rows under each level of input noise. The level that stays valid longest is kept, or
/// else the next stronger one whose long loops are sound.
void solve_and_stabilize(FittedTiles& model, const GroupTraining& training, const Patch& recent) {
  const bool is_open = !model.requested.readout.reg && !model.requested.sensitivity_penalty;
  std::vector<double> ratios = is_open ? std::vector<double>{1, 3, 10, 30} : std::vector<double>{0};
  std::vector<TrainJob::Solutions> solutions = training.solve(ratios);
  adopt(model, solutions, is_open ? 1 : 0);
  if (!is_open) return;

  // A large field holds many independent regions, and needs few starts.
  const CheckedData data = checked({batch_of(recent.records)});
  const LoopWiring wiring = LoopWiring::all(model.columns());
  const Index starts = std::clamp<Index>(256 / model.tiling.tiles(), 2, 8);
  const Validation validation(data, 0, 1, model.tile.washout, model.tile.washout, starts, wiring);
  const std::optional<LoopTrial> trial = LoopTrial::on(model.scaler, wiring, data, 2);
  if (validation.empty() || !trial) return;
  const Matrix states = validation.start_states(model.as_loop());
  Index best = 0;
  double longest = 0;
  for (Index level = 0; level < size_of(ratios) && (level <= best + 1 || longest < 20); ++level) {
    adopt(model, solutions, level);
    const double steps = validation.score(model.as_loop(), states, 500).valid_steps();
    if (steps > longest) std::tie(best, longest) = std::pair(level, steps);
  }

  const auto holds_from = [&](const std::vector<TrainJob::Solutions>& ladder, Index first) {
    for (Index level = first; level < size_of(ratios); ++level) {
      if (level > first && ladder.front().noise[level] == ladder.front().noise[level - 1]) break;
      adopt(model, ladder, level);
      const double share = trial->sound_share(model.as_loop());
      model.report.loop_trials.push_back({model.report.sensitivity_penalty, share});
      if (share == 1) return true;
    }
    return false;
  };
  bool held = holds_from(solutions, best);
  if (!held && solutions.front().noise.back() < 0.03) {
    for (double& ratio : ratios) ratio *= 100;
    held = holds_from(training.solve(ratios), 0);
  }
  if (!held) adopt(model, solutions, best);
  model.report.closed_loop_held = held;
}

/// The reservoirs forget within the washout, so the last rows are enough to find their state.
void move_to_end(FittedTiles& model, const Patch& recent) {
  const Matrix& record = recent.records.back();
  model.last_row = record.bottomRows(1).transpose();
  if (recent.records.size() > 1) return;
  const Index rows = std::min(record.rows() - 1, 2 * std::max<Index>(model.tile.washout, 100));
  const Loop loop{record.middleRows(record.rows() - 1 - rows, rows), rows - 1, 1};
  model.state = ends_of(model.as_loop(), LoopWiring::all(model.columns()), {loop})
                    .leftCols(model.state_size())
                    .transpose();
}

}  // namespace

FittedTiles fit_tiles(const TiledOptions& options, const FieldSource& source) {
  require(!source.steps.empty(), "the field is empty: it holds no records");
  const Index shortest = *std::min_element(source.steps.begin(), source.steps.end());
  require(shortest >= 2, "learning the next step of a field needs 2 steps, but it has ", shortest);
  const Index washout = options.washout.value_or(std::min<Index>(100, (shortest - 1) / 5));
  require(washout >= 0 && washout < shortest - 1, "washout is ", washout,
          ", but must be from 0 to below the ", shortest - 1, " steps that a record has to fit");
  require(options.stride.value_or(1) >= 1, "stride must be at least 1, got ",
          options.stride.value_or(1));
  const auto seed = static_cast<Index>(resolve_seed(options.random_state));

  const FieldSummary summary = screened_field(source);
  const Index columns = summary.moments.mean.size();
  const Scaler pooled = pooled_scaler(summary.moments, source.grid.variables.value_or(1));
  const Patch recent = source.read(
      index_range(0, columns), washout + std::clamp<Index>(values_in_a_job / columns, 100, 900));
  const TileChoice choice = choose_tiles(options, {source, recent, pooled, washout, seed});

  const Tiling tiling(choice.layout);
  FittedTiles model{
      options, tiling,
      blank_tile(with_settings(tile_options(options), choice.settings), tiling, washout, seed),
      summary, choice.layout.shared ? pooled : Scaler::standardizing(summary.moments)};
  model.report.settings = choice.settings;
  model.report.candidates = choice.candidates;
  solve_and_stabilize(model, GroupTraining(model, source), recent);
  move_to_end(model, recent);
  return model;
}

}}
