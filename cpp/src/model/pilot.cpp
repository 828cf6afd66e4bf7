#include <numeric>

#include "core/memory.hpp"
#include "model/fit_plan.hpp"
#include "model/pilot.hpp"
#include "model/sensitivity.hpp"
#include "model/settings.hpp"
#include "model/solving.hpp"
#include "readout/ridge.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

LeastSquares merged(const std::vector<LeastSquares>& parts,
                    const std::function<bool(Index)>& counts) {
  std::optional<LeastSquares> sum;
  for (Index index = 0; index < size_of(parts); ++index) {
    if (!counts(index)) continue;
    if (sum) {
      sum->merge(parts[index]);
    } else {
      sum = parts[index];
    }
  }
  return sum ? std::move(*sum) : LeastSquares(parts.front().columns());
}

/// A fit of next rows serves `predict` as well as `generate`. The one-step error counts where it is
/// a few hundredths of a deviation or more; below that, the valid time says more. Input noise adds
/// to it. A small pilot's is mostly that of its size, and so has less `weight`.
double loop_loss(const Scores& scores, std::optional<double> one_step_error, double noise,
                 double weight) {
  const double one_step = std::hypot(one_step_error.value_or(0), 2 * noise);
  return (weight * std::log(one_step + 0.02)) - std::log(scores.valid_steps() + 0.1);
}

/// Feedback makes every run sequential, so it has to gain a twentieth of the error.
double free_run_loss(const Scores& scores, bool has_feedback) {
  return std::log((has_feedback ? 1.05 : 1) * (scores.error() + 1e-6));
}

}  // namespace

Pilot::Pilot(const ESNOptions& requested, const FittedESN& blank, const CheckedData& sample,
             std::optional<LoopWiring> wiring, Effort effort)
    : options_(requested),
      blank_(blank),
      sample_(sample),
      wiring_(std::move(wiring)),
      effort_(effort) {
  options_.ensemble = 1;
  if (!ridge_of(requested.readout)) options_.sensitivity_penalty = 0;
  options_.guard = wants_guard(requested);
  sample_.context = {};
  const auto* rls = std::get_if<RLS>(&requested.readout);
  options_.readout =
      ridge_of(requested.readout)
          .value_or(rls != nullptr ? StandardRidge(rls->reg, rls->fit_intercept) : StandardRidge());

  const auto draw = [&] {
    const FittedESN model = blank_model(with_settings(options_, {1, 1.0, 1, 1, 1}), blank.summary(),
                                        blank.schema, blank.seed);
    unit_weights_ = draw_member(model, Random(blank.seed).split());
    return Reservoir(model.options, model.first_feedback_col(), unit_weights_,
                     model.feedback_size());
  };
  const Index all_units = units();
  for (Index& size : options_.res_size)
    size = divide_up(size * std::min(effort.units, all_units), all_units);
  bool fits = false;
  try {
    fits = !draw().calls_python() || units() == all_units;
  } catch (const std::invalid_argument&) {  // NOLINT(bugprone-empty-catch)
  }
  if (!fits) {  // a ready matrix, a leak for each unit or a callable has the model's own size
    options_.res_size = requested.res_size;
    draw();
  }

  const Index rows = total_rows(sample.inputs);
  const bool is_short = rows < 2500;
  fold_starts_ = {0, 0.8};
  if (is_short)
    fold_starts_ =
        rows < 400 ? std::vector<double>{0, 0.5, 0.75} : std::vector<double>{0, 0.2, 0.4, 0.6, 0.8};
  const Index lead = wiring_ ? 100 : 200;
  for (Index fold = 1; fold < size_of(fold_starts_); ++fold) {
    validations_.emplace_back(sample_, fold_starts_[fold],
                              fold + 1 < size_of(fold_starts_) ? fold_starts_[fold + 1] : 1,
                              blank.washout, lead, is_short ? 8 : effort.starts, wiring_);
  }
  if (wiring_ && effort.is_final) trial_ = LoopTrial::on(blank.target_scaler, *wiring_, sample_, 8);
}

Index Pilot::units() const {
  return std::accumulate(options_.res_size.begin(), options_.res_size.end(), Index{0});
}

bool Pilot::can_validate() const {
  const FittedESN model = model_for({});
  return TrainingRows(model, sample_, 0, false).count() >= 100 && !validations_.back().empty();
}

double Pilot::work() const {
  const FittedESN model = model_for({});
  const Reservoir& reservoir = model.members.front().reservoir;
  if (reservoir.calls_python() || model.physical_size > 0) return 0;
  return 10 * static_cast<double>(total_rows(sample_.inputs)) * reservoir.step_work();
}

FittedESN Pilot::model_for(const Settings& settings) const {
  FittedESN model =
      blank_model(with_settings(options_, settings), blank_.summary(), blank_.schema, blank_.seed);
  model.requested = options_;

  Reservoir::Weights weights = unit_weights_;
  apply_settings(weights, options_, settings);
  add_member(model, std::move(weights));
  return model;
}

/// A candidate with the rows that it is fitted on.
struct Pilot::Trained {
  FittedESN model;
  Matrix table = {};
  std::vector<Samples::Entry> entries = {};
  std::vector<LeastSquares> problems = {};  ///< Without each validated fold, with the penalty.

  FittedReadout& readout() { return model.members.front().readout; }
};

Index Pilot::fold_of(const Samples::Entry& entry) const {
  Index fold = size_of(fold_starts_) - 1;
  while (entry.step + blank_.washout <
         Validation::row_at(fold_starts_[fold], sample_.inputs[entry.series].rows()))
    --fold;
  return fold;
}

void Pilot::train(Trained& trained) const {
  const Columns columns = trained.model.columns();
  TrainingRows rows(trained.model, sample_, 0, false);
  // Neighbouring rows are near copies, so a share of them, with their weights raised, will do.
  const Index count = std::min<Index>(rows.count(), 12 * columns.features);
  trained.table = large_matrix(count, columns.padded(), "a pilot's rows");
  Random random(0);
  Index unseen = rows.count();
  rows.of(0).for_each([&](const Samples& samples) {
    for (Samples::Entry entry : samples.entries) {
      const Index kept = size_of(trained.entries);
      if (random.below(unseen--) >= count - kept) continue;  // Knuth's selection sampling
      trained.table.row(kept) = samples.table.row(entry.row);
      entry.row = kept;
      entry.weight *= static_cast<double>(rows.count()) / static_cast<double>(count);
      trained.entries.push_back(entry);
    }
    return true;
  });

  // Each fold is summarised in the two halves by which a fit chooses its penalty.
  std::vector<std::vector<Samples::Entry>> dealt(2 * fold_starts_.size());
  for (const Samples::Entry& entry : trained.entries)
    dealt[(2 * fold_of(entry)) + entry.fold()].push_back(entry);
  std::vector<LeastSquares> cells(dealt.size(), LeastSquares::loose(columns));
  for (Index cell = 0; cell < size_of(cells); ++cell) cells[cell].add(trained.table, dealt[cell]);
  FittedReadout& readout = trained.readout();
  for (const Index half : {0, 1})
    readout.summaries.push_back(merged(cells, [&](Index cell) { return cell % 2 == half; }));
  choose_penalty(std::get<StandardRidge>(options_.readout), readout);

  std::vector<LeastSquares> folds;
  folds.reserve(fold_starts_.size());
  for (Index fold = 0; fold < size_of(fold_starts_) - (validations_.size() == 1 ? 1 : 0); ++fold) {
    folds.push_back(merged(cells, [&](Index cell) { return cell / 2 == fold; }));
  }
  folds.front().triangulate();
  folds.front().raise_penalty_to(readout.penalty.value_or(0));  // the first is never held out
  for (Index held_out = 1; held_out < size_of(fold_starts_); ++held_out) {
    trained.problems.push_back(merged(folds, [&](Index fold) { return fold != held_out; }));
  }
}

void Pilot::solve(Trained& trained, Index fold, double noise, bool guarded) const {
  FittedReadout& readout = trained.readout();
  provide_sensitivity(trained.model, wiring_, sample_, noise);
  Samples fitted{trained.model.columns(), trained.table, {}};
  double weight = 0;
  for (const Samples::Entry& entry : trained.entries) {
    if (fold_of(entry) != fold) weight += fitted.entries.emplace_back(entry).weight;
  }
  trained.model.options.guard = guarded && wants_guard(options_);
  solve_readout(trained.model, readout, trained.problems[fold - 1], noise, weight);
  const TrainingSet rows = TrainingSet::of(fitted);
  if (readout.guard) readout.guard->calibrate({}, &rows);
}

void Pilot::validate(Trained& trained, Outcome& outcome) const {
  const FittedESN& model = trained.model;
  std::vector<Matrix> states(validations_.size());
  Index setbacks = 0;
  for (const double level : noise_levels_to_tune(model, wiring_)) {
    Scores scores;
    for (Index index = 0; index < size_of(validations_); ++index) {
      // While a closed loop is valid its rows are familiar, but a free run starts cold.
      solve(trained, index + 1, level, !wiring_);
      if (states[index].size() == 0) states[index] = validations_[index].start_states(model);
      scores.merge(validations_[index].score(model, states[index], effort_.horizon));
    }
    const double loss = wiring_ ? loop_loss(scores, trained.readout().validation_error, level,
                                            effort_.is_final ? 3 : 1)
                                : free_run_loss(scores, model.options.feedback.has_value());
    if (loss < outcome.loss) {
      outcome = {outcome.settings, loss, level, scores};
      setbacks = 0;
    } else if (++setbacks == 2) {
      break;
    }
  }
  if (!trial_ || !std::isfinite(outcome.loss)) return;
  solve(trained, size_of(validations_), outcome.sensitivity_penalty, true);
  const double share = trial_->sound_share(model);
  outcome.is_sound = share == 1;
  outcome.one_step_error = trained.readout().validation_error.value_or(1);
  outcome.loss += 1.5 * std::sqrt(1 - share);
}

Outcome Pilot::evaluate(const Settings& settings, std::optional<double> noise) const {
  Outcome outcome{settings};
  Trained trained{model_for(settings)};
  if (noise) trained.model.options.sensitivity_penalty = *noise;
  try {
    train(trained);
    validate(trained, outcome);
  } catch (const NumericalError&) {  // NOLINT(bugprone-empty-catch): the loss stays as it is
  }
  return outcome;
}

}}
