#include "model/fit_plan.hpp"
#include "model/settings.hpp"

// Learning as data arrives. The first rows may be few or idle, and so give a poor scaling. They are
// therefore held for a while, and the fit begins again from them when the scale proves wrong.

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

/// Until this many rows have come, the fit begins again each time that they double.
Index settled_rows(const ESNOptions& options) { return tunes(options) ? 1000 : 100; }

/// How far the data's scale may move from the one in use before the fit begins again; and, where
/// it no longer can, before the data is refused.
constexpr double restart_factor = 2;
constexpr double refusal_factor = 20;

bool is_too_much_to_hold(Index rows, Index cols) { return rows > 10'000 || rows * cols > 250'000; }

void hold(HeldRows& held, const CheckedData& data, bool continues) {
  const auto add = [&](std::vector<Matrix>& kept, const Batch& batch) {
    for (Index series = 0; series < size_of(data.inputs); ++series) {
      const Matrix rows =
          batch.empty() ? Matrix::Ones(data.inputs[series].rows(), 1) : batch[series].to_matrix();
      if (!continues || kept.empty()) kept.emplace_back(0, rows.cols());
      require(kept.back().cols() == rows.cols(), "the rows that were held back are damaged");
      kept.back().conservativeResize(kept.back().rows() + rows.rows(), rows.cols());
      kept.back().bottomRows(rows.rows()) = rows;
    }
  };
  add(held.inputs, data.inputs);
  add(held.targets, data.targets);
  add(held.weights, data.weights);
  add(held.input_weights, data.input_weights);
}

/// Fits the held rows from scratch. If `open_ended`, the model stops at the last series' end.
FittedESN begin_again(const FittedESN& before, HeldRows held, bool open_ended) {
  CheckedData all = checked(
      {batch_of(held.inputs), batch_of(held.targets), batch_of(held.weights), {}, before.schema},
      &before);
  all.input_weights = batch_of(held.input_weights);
  check_batch(all.input_weights, "sample_weight", 1);
  check_same_rows(all.inputs, all.input_weights, "sample_weight");
  DataSummary summary = DataSummary::of(before.options, all);
  summary.input_extremes.accept();  // they were screened as they came
  summary.target_extremes.accept();
  FittedESN model =
      prepare(before.requested, summary, sample_of(all, 0, summary.rows), before.seed);
  std::array<CheckedData, 2> parts;
  for (Index series = 0; series < summary.series; ++series) {
    all.copy_stretch_to(parts[open_ended && series + 1 == summary.series ? 1 : 0], series, 0,
                        all.inputs[series].rows());
  }
  for (const CheckedData& part : parts) {
    if (!part.inputs.empty()) learn(model, part, false);
  }
  held.rows_at_start = summary.rows;
  model.held = std::move(held);
  return model;
}

/// How many times too small a column's scale has become, by its spread or by its shift.
double outgrowth(const Scaler& used, const Scaler& wanted, Index col) {
  if (std::isinf(wanted.scale[col])) return 1;
  return std::max(wanted.scale[col], std::abs(wanted.offset[col] - used.offset[col])) /
         used.scale[col];
}

bool is_outgrown(const Scaler& used, const Scaler& wanted) {
  for (Index col = 0; col < used.cols(); ++col) {
    const double factor = outgrowth(used, wanted, col);
    if (factor > restart_factor || factor < 1 / restart_factor) return true;
  }
  return false;
}

/// Whether no input had ever varied, so that nothing was learned of them, and now one does.
bool wakes_from_rest(const FittedESN& model, const DataSummary& summary) {
  const auto are_constant = [&](const Scaler& scaler) {
    return scaler.scale.head(model.inputs).array().isInf().all();
  };
  return are_constant(model.drive_scaler) && !are_constant(drive_scaler_for(model, summary));
}

/// Goes on under the scaling in use. A column that was constant has driven nothing so far, so it
/// can take its scale now; any other change of scale would make the earlier rows mean something
/// else.
void keep_scaling(FittedESN& model, const Scaler& wanted) {
  Scaler& used = model.drive_scaler;
  for (Index col = 0; col < used.cols(); ++col) {
    if (std::isinf(used.scale[col])) used.scale[col] = wanted.scale[col];
    const double factor = outgrowth(used, wanted, col);
    require(factor <= refusal_factor,
            col < model.inputs ? join("column ", col, " of X") : "what the model hears beside X",
            " has grown to ", factor,
            " times the scale on which the earlier rows were learned, which partial_fit cannot "
            "take back: ",
            "call fit on all the data, or scale it yourself and pass standardize=False");
  }
}

/// After one of several separate series, predictions start from zero, whichever came last.
FittedESN finished(FittedESN model, bool continues) {
  if (!continues && model.series_seen > 1 && model.steps_seen > 0) {
    model.open_end = std::exchange(model.state, Vector::Zero(model.state_size()));
  }
  return model;
}

}  // namespace

FittedESN fit_further(const ESNOptions& options, const FittedESN* before, const TrainingData& data,
                      bool continues) {
  const ReadoutTraits traits = traits_of(options.readout);
  require(traits.incremental, traits.kind,
          " cannot learn in parts: use fit, or StandardRidge, RLS or LMS");
  require(!continues || data.inputs.size() == 1, "only one series can be continued, got ",
          data.inputs.size());

  TrainingData spelled = data;
  const bool goes_on = continues && before != nullptr && before->steps_seen > 0;
  const bool only_a_start =
      continues && before == nullptr && data.targets.empty() && data.inputs.front().rows() == 1;
  Matrix made;
  if (only_a_start) {  // the first row of a series is no target, but the next call starts from it
    made.setZero(1, 1);
    spelled.targets = data.inputs;
    spelled.weights = {made};
  } else if (goes_on && data.targets.empty() && before->inputs == before->outputs) {
    // The last row so far was only a target; now it is the first input.
    check_batch(data.inputs, "X", before->inputs);
    const SeriesView& next = data.inputs.front();
    made.resize(next.rows(), next.cols());
    made << before->last_target.transpose(), next.middle_rows(0, next.rows() - 1).to_matrix();
    spelled.inputs = {made};
    spelled.targets = {next};
  }
  CheckedData clean = checked(spelled, before);
  if (before == nullptr && !options.washout) refuse_transposed(data.inputs, true);
  Matrix shifted_weights;
  if (goes_on && data.targets.empty() && !data.weights.empty() && made.size() > 0) {
    shifted_weights.setOnes(made.rows(), 1);
    shifted_weights.bottomRows(made.rows() - 1) =
        data.weights.front().middle_rows(0, made.rows() - 1).to_matrix();
    clean.input_weights = {shifted_weights};
  }

  DataSummary summary = DataSummary::of(options, clean);
  if (before != nullptr && before->data) {
    DataSummary all = *before->data;
    all.merge(summary);
    summary = std::move(all);
  }
  const Index open_row =
      continues && (before == nullptr || before->held) ? clean.inputs.front().rows() - 1 : -1;
  summary.screen(open_row, data.targets.empty() ? open_row : -1);
  if (before != nullptr && !before->held && wakes_from_rest(*before, summary)) {
    ESNOptions seeded = options;
    seeded.random_state = before->seed;
    return fit_further(seeded, nullptr, spelled, continues);
  }
  FittedESN model = before != nullptr
                        ? *before
                        : prepare(options, summary, sample_of(clean, 0, summary.rows),
                                  static_cast<Index>(resolve_seed(options.random_state)));
  if (before == nullptr) model.held = HeldRows{{}, {}, {}, {}, only_a_start ? 0 : summary.rows};
  model.data = summary;

  const Scaler wanted = drive_scaler_for(model, summary);
  const bool is_full = is_too_much_to_hold(summary.rows, model.inputs + model.outputs);
  if (model.held && !only_a_start) {
    const Index at_start = model.held->rows_at_start;
    const bool unsettled = at_start >= 0 && at_start < settled_rows(options) &&
                           summary.rows >= std::min(settled_rows(options), 2 * at_start);
    const bool restarts =
        before != nullptr && (unsettled || is_outgrown(model.drive_scaler, wanted));
    if (restarts || !is_full) hold(*model.held, clean, goes_on);
    if (restarts) model = begin_again(model, std::move(*model.held), clean.inputs.size() == 1);
    if (is_full) model.held.reset();
    if (restarts) return finished(std::move(model), continues);
  }
  keep_scaling(model, wanted);
  learn(model, clean, continues);
  return finished(std::move(model), continues);
}

}}
