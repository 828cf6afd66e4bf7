#include "model/fitted_esn.hpp"

#include "model/closed_loop.hpp"
#include "model/settings.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

template Value to_value(const ESNOptions&);
template ESNOptions from_value(const Value&);

namespace {

struct SavedMember {
  Reservoir::Weights layers;
  Value readout;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("layers", layers);
    visit("readout", readout);
  }
};

struct SavedESN {
  static constexpr auto kind = "ESN";
  FittedESN& model;
  Value options;
  std::vector<SavedMember> members;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("options", options);
    visit("schema", model.schema);
    visit("inputs", model.inputs);
    visit("outputs", model.outputs);
    visit("physical_size", model.physical_size);
    visit("drive_scaler", model.drive_scaler);
    visit("target_scaler", model.target_scaler);
    visit("members", members);
    visit("state", model.state);
    visit("last_target", model.last_target);
    visit("washout", model.washout);
    visit("seed", model.seed);
    visit("series_seen", model.series_seen);
    visit("steps_seen", model.steps_seen);
    visit("open_end", model.open_end);
    visit("data", model.data);
    visit("held", model.held);
    visit("report", model.report);
    visit("last_input", model.last_input);
    visit("predicts_inputs", model.predicts_inputs);
    visit("trainable", model.trainable);
    visit("spread", model.spread);
  }
};

/// What the options that a file lacks stand for.
ESNOptions options_of_version_1() {
  ESNOptions options;
  options.guard = options.tune = false;
  return options;
}

}  // namespace

void FittedESN::require_trained() const {
  require<NotFittedError>(members.front().readout.trained(), "this ESN is not fitted yet: it has ",
                          "seen no target beyond its washout of ", washout, " rows");
}

void FittedESN::require_trainable(const char* action) const {
  require(trainable, action, " needs what this model's file left out, since it was saved with ",
          "trainable=False: load a file that was saved without that, or call fit");
}

void FittedESN::require_guarded() const {
  require_trained();
  require(guarded(),
          "this model has no guard, which is what measures novelty: fit it with guard=True");
}

Matrix FittedESN::start_states(const Matrix& given, Index series) const {
  if (given.size() == 0) return state.transpose();
  require((given.cols() == state_size() || given.cols() == state_size() - feedback_size()) &&
              (given.rows() == 1 || given.rows() == series),
          "initial_state must have shape (", state_size(), ",) or (", series, ", ", state_size(),
          "), got (", given.rows(), ", ", given.cols(), ")");
  check_batch({given}, "initial_state");
  Matrix states = Matrix::Zero(given.rows(), state_size());
  states.leftCols(given.cols()) = given;
  return states;
}

void FittedESN::check_context(const Matrix& context, Index series) const {
  const Index size = members.front().readout.context_size();
  if (size == 0) return require(context.size() == 0, "this model was fitted without a context");
  require(context.rows() == series && context.cols() == size, "context must have shape (", series,
          ", ", size, "), a row for each series; got (", context.rows(), ", ", context.cols(), ")");
  check_batch({context}, "context");
}

Matrix FittedESN::physical_prediction(const SeriesView& series) const {
  require(static_cast<bool>(options.physical_model),
          "this hybrid model needs its physical_model, which a file cannot hold: pass it to "
          "echogate.load, or call set_physical_model");
  Matrix prediction = options.physical_model(series.to_matrix());
  require(prediction.rows() == series.rows(), "physical_model returned ", prediction.rows(),
          " rows for ", series.rows());
  check_batch({prediction}, "physical_model's result", physical_size > 0 ? physical_size : -1);
  return prediction;
}

Matrix FittedESN::drive_of(const SeriesView& series) const {
  Matrix drive(series.rows(), drive_size());
  drive.leftCols(inputs) = series.to_matrix();
  if (physical_size > 0) drive.middleCols(inputs, physical_size) = physical_prediction(series);
  return drive;
}

std::vector<Index> FittedESN::predicted_inputs() const {
  return predicts_inputs ? LoopWiring::of(*this, outputs).fed : std::vector<Index>();
}

Vector FittedESN::expected_input() const {
  Vector expected = last_input.size() > 0 ? last_input : drive_scaler.offset.head(inputs);
  const std::vector<Index> predicted = predicted_inputs();
  for (Index k = 0; k < size_of(predicted); ++k) {
    if (std::isfinite(last_target[k])) expected[predicted[k]] = last_target[k];
  }
  return expected;
}

FittedESN FittedESN::untrainable() const {
  require_trained();
  FittedESN model = *this;
  model.trainable = false;
  model.held.reset();
  for (Member& member : model.members) {
    member.readout.summaries.clear();
    member.readout.sensitivity.reset();
    if (member.readout.guard) member.readout.guard->witnesses = {};
  }
  return model;
}

Value FittedESN::to_value() const {
  ESNOptions portable = requested;
  portable.physical_model = {};
  SavedESN saved{const_cast<FittedESN&>(*this), echogate::to_value(portable), {}};
  for (const Member& member : members) {
    saved.members.push_back({member.reservoir.weights(), save_readout(member.readout)});
  }
  return echogate::to_value(saved);
}

FittedESN FittedESN::from_value(const Value& value) {
  FittedESN model{};
  SavedESN saved{model, {}, {}};
  read_fields(value, saved);
  model.requested = options_of_version_1();
  read_fields(saved.options, model.requested);
  model.options = with_settings(model.requested, model.report.settings);
  traits_of(model.options.readout);
  require(model.inputs > 0 && model.outputs > 0 && is_count(model.inputs) &&
              is_count(model.outputs) && is_count(model.physical_size) && is_count(model.washout) &&
              is_count(model.series_seen) && is_count(model.steps_seen) &&
              is_count(model.report.rows) && !saved.members.empty() &&
              size_of(saved.members) == model.options.ensemble,
          "a count is out of range");
  model.drive_scaler.check(model.drive_size());
  model.target_scaler.check(model.outputs);
  model.schema.check(model.inputs, model.outputs);
  if (model.data) model.data->check(model);
  require((model.last_input.size() == 0 || model.last_input.size() == model.inputs) &&
              model.last_input.allFinite() &&
              (!model.predicts_inputs || model.outputs <= model.inputs),
          "what stands in for a missing reading does not fit the inputs");
  require((model.spread.errors.rows() == 0 || model.spread.errors.cols() == model.outputs) &&
              model.spread.errors.allFinite() && std::isfinite(model.spread.heard),
          "the spread does not fit the outputs");

  // The state is in the file, so its size bounds what the options may ask to have allocated.
  const Index reservoir_inputs = model.inputs + model.physical_size;
  const Layout layout(model.options, reservoir_inputs);
  require(model.state.size() ==
                  (size_of(saved.members) * layout.state_size()) + model.feedback_size() &&
              model.state.allFinite() &&
              model.open_end.value_or(model.state).size() == model.state.size() &&
              model.last_target.size() == model.outputs,
          "the state does not fit the reservoir");
  for (SavedMember& member : saved.members) {
    model.members.push_back({Reservoir(model.options, reservoir_inputs, std::move(member.layers),
                                       model.feedback_size()),
                             load_readout(member.readout, model.options.readout,
                                          {layout.features.count, model.outputs})});
    const FittedReadout& first = model.members.front().readout;
    const FittedReadout& last = model.members.back().readout;
    require(last.trained() == first.trained() && !last.head == !first.head &&
                last.summaries.size() == first.summaries.size() &&
                last.guard.has_value() == first.guard.has_value() &&
                last.context_size() == first.context_size(),
            "the members' readouts differ");
  }
  require(model.data || !(model.guarded() || model.held), "the summary of the data is missing");
  return model;
}

}}
