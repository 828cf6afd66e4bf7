#include "core/rare_events.hpp"
#include "model/fit_plan.hpp"
#include "model/loop_trials.hpp"
#include "model/selection.hpp"
#include "model/settings.hpp"
#include "reservoir/initializers/sampling.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

void check_options(const ESNOptions& options) {
  require(options.washout.value_or(0) >= 0, "washout must not be negative, got ",
          options.washout.value_or(0));
  require_not_negative("noise", options.noise);
  require(options.ensemble >= 1, "ensemble must be at least 1, got ", options.ensemble);
  require(options.guard != true || ridge_of(options.readout),
          "guard=True needs a StandardRidge or a GRNReadout");
  require_not_negative("sensitivity_penalty", options.sensitivity_penalty.value_or(0));
  require(options.sensitivity_penalty.value_or(0) == 0 || ridge_of(options.readout),
          "sensitivity_penalty needs a StandardRidge or a GRNReadout");
  refuse_unused_options(options, ReservoirOptions{});
  require(options.has_units() || options.noise == 0, "noise needs a reservoir, but res_size is 0");
  require(options.has_units() || options.ensemble == 1,
          "ensemble needs a reservoir, but res_size is 0");
}

/// How many steps back the features reach through their delays.
Index delayed_steps(const ESNOptions& options) {
  Index steps = 0;
  for (const FeatureStage& stage : options.states_type) {
    if (const auto* delays = std::get_if<Delays>(&stage)) steps += delays->count * delays->stride;
  }
  return steps;
}

Index automatic_washout(const ESNOptions& options, const DataSummary& summary) {
  if (!options.has_units()) return delayed_steps(options);  // nothing else remembers the start
  if (summary.series == 1) return std::min<Index>(100, summary.shortest / 5);
  // Predictions for short series are mostly start-up, so the readout has to learn it.
  return summary.shortest < 500 ? 0 : 100;
}

void append(Scaler& scaler, const Scaler& more) {
  if (more.cols() == 0) return;
  scaler.offset = (Vector(scaler.cols() + more.cols()) << scaler.offset, more.offset).finished();
  scaler.scale = (Vector(scaler.offset.size()) << scaler.scale, more.scale).finished();
}

/// A linear readout gives the same outputs at any scale, so targets are always scaled, which
/// keeps their squares in range. They are centred only if an intercept can take that back.
Scaler target_scaler_for(Moments moments, bool centre) {
  if (!centre) {
    moments.deviation = moments.deviation.binaryExpr(
        moments.mean, [](double a, double b) { return std::hypot(a, b); });
    moments.mean.setZero();
  }
  return Scaler::standardizing(moments);
}

/// The gain on each input's weights, which is lower for rare events. A few events are too few to
/// learn how they interact with the other inputs, so they reach the readout mostly through
/// `ExtendedStates`.
Several<double> input_gains(const DataSummary& summary, Index inputs, Index features) {
  Several<double> gains;
  gains.assign(inputs, 1.0);
  bool any_ordinary = false;
  for (Index col = 0; col < summary.inputs.mean.size(); ++col) {
    if (const auto events = rare_event_count(summary.inputs, summary.input_extremes, col)) {
      gains[col] = std::clamp(*events / (10 * static_cast<double>(features)), 0.01, 1.0);
    } else {
      any_ordinary = any_ordinary || !summary.inputs.is_constant(col);
    }
  }
  return any_ordinary ? gains : 1.0;
}

/// Multiplies the columns of the drawn matrices through which the layers hear the model's input.
void apply_input_gains(Reservoir::Weights& weights, const ESNOptions& options,
                       const Several<double>& gains) {
  for (Index layer = 0;
       layer < size_of(weights) && (layer == 0 || options.wiring == Wiring::parallel); ++layer) {
    if (std::holds_alternative<ReadyMatrix>(options.input_layer.pick(layer))) continue;
    scale_columns(weights[layer].at("W_in"), gains);
  }
}

}  // namespace

DataSummary screened_summary(const ESNOptions& options, const CheckedData& data) {
  DataSummary summary = DataSummary::of(options, data);
  summary.screen();
  return summary;
}

Scaler drive_scaler_for(const FittedESN& model, const DataSummary& summary) {
  if (!model.options.standardize) return Scaler::identity(model.drive_size());
  Scaler scaler = input_scaler(summary.inputs, summary.input_extremes);
  append(scaler, Scaler::for_inputs(summary.physical));
  if (model.options.feedback) append(scaler, Scaler::standardizing(summary.targets));
  return scaler;
}

FittedESN blank_model(const ESNOptions& options, const DataSummary& summary, const Schema& schema,
                      Index seed) {
  check_options(options);
  const ReadoutTraits traits = traits_of(options.readout);
  FittedESN model{options, schema, summary.inputs.mean.size(), summary.targets.mean.size(),
                  summary.physical.mean.size()};
  model.schema.check(model.inputs, model.outputs);
  model.seed = seed;
  model.data = summary;
  model.drive_scaler = drive_scaler_for(model, summary);
  model.target_scaler =
      target_scaler_for(summary.targets, options.standardize && traits.fit_intercept);

  const Index inputs = model.inputs + model.physical_size;
  const Columns columns{Layout(options, inputs).features.count, model.outputs};
  if (!std::holds_alternative<LMS>(options.readout)) {
    require_room_to_solve(columns, options.ensemble,
                          model.inputs > summary.shortest ? " (is X transposed?)" : "");
  }

  model.washout = options.washout.value_or(automatic_washout(options, summary));
  model.last_target = model.target_scaler.offset;
  return model;
}

Reservoir::Weights draw_member(const FittedESN& model, Random random) {
  const ESNOptions& options = model.options;
  const Index inputs = model.first_feedback_col();
  Reservoir::Weights weights = Reservoir::draw(
      options, inputs, random, options.feedback.value_or(Zeros{}), model.feedback_size());
  if (model.data)
    apply_input_gains(weights, options,
                      input_gains(*model.data, inputs, Layout(options, inputs).features.count));
  return weights;
}

void add_member(FittedESN& model, Reservoir::Weights weights) {
  model.members.push_back({Reservoir(model.options, model.first_feedback_col(), std::move(weights),
                                     model.feedback_size()),
                           {}});
  model.state = Vector::Zero(model.state_size());
}

FittedESN prepare(const ESNOptions& options, const DataSummary& summary, const CheckedData& sample,
                  Index seed) {
  FittedESN model = blank_model(with_settings(options, {}), summary, sample.schema, seed);
  if (tunes(options)) {
    const FitReport chosen = select_settings(options, model, sample);
    model = blank_model(with_settings(options, chosen.settings), summary, sample.schema, seed);
    model.report = chosen;
  }
  model.requested = options;
  model.predicts_inputs = next_row_wiring(model, sample).has_value();
  if (options.sensitivity_penalty) model.report.sensitivity_penalty = *options.sensitivity_penalty;
  Random random(seed);
  for (Index member = 0; member < options.ensemble; ++member)
    add_member(model, draw_member(model, random.split()));
  return model;
}

void check_washout(const FittedESN& model, const DataSummary& summary) {
  const char* const hint = model.inputs > model.washout ? "; is X transposed?" : "";
  require(model.washout < summary.shortest, "washout is ", model.washout,
          ", but a series has only ", summary.shortest, " rows to fit", hint);
}

}}
