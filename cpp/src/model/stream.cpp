#include "model/running_esn.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

SeriesView view_of(const Stream::Row& row) {
  return {row.data(), 1, row.size(), 0, row.innerStride()};
}

}  // namespace

struct Stream::State {
  std::shared_ptr<const FittedESN> model;
  RunningESN running;
  Vector output;
  Vector last_target;
  std::vector<Index> predicted_inputs;
  Vector first_expected_input;            ///< The model's, kept so that `reset` does not allocate.
  Vector expected_input = {};             ///< What stands in for missing readings in the next step.
  std::optional<FittedESN> learned = {};  ///< Copied from the model at the first `learn`.
  Vector table_row = {};
  bool stepped = false;

  void take_as_last_target(const Row& target) {
    last_target = target;
    for (Index k = 0; k < size_of(predicted_inputs); ++k)
      expected_input[predicted_inputs[k]] = target[k];
  }
};

Stream::Stream(const std::shared_ptr<const FittedESN>& model, const Matrix& context) {
  model->require_trained();
  model->check_context(context, 1);
  state_ = std::make_unique<State>(State{model, RunningESN(*model, 1), Vector(model->outputs),
                                         model->last_target, model->predicted_inputs(),
                                         model->expected_input()});
  state_->running.set_context(0, context.data());
  reset();
}

Stream::Stream(const Stream& other) : state_(std::make_unique<State>(*other.state_)) {}
Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

const FittedESN& Stream::model() const { return *state_->model; }

const Vector& Stream::step(const Row& input) {
  State& own = *state_;
  check_row(view_of(input), "the input", model().inputs, Gaps::allowed);
  for (Index col = 0; col < input.size(); ++col) {
    require(!std::isnan(input[col]), "the input contains NaN at column ", col,
            ": call coast to go on without a reading");
  }
  own.running.inputs.col(0) = own.expected_input = input;
  own.running.advance();
  own.running.read_out(own.learned ? *own.learned : model());
  own.output = own.running.outputs.col(0);
  require<NumericalError>(own.output.allFinite(), "the output is not finite");
  own.take_as_last_target(own.output);
  own.stepped = true;
  return own.output;
}

const Vector& Stream::coast(const Row& input) {
  check_row(view_of(input), "the input", model().inputs, Gaps::allowed);
  state_->expected_input = input.array().isNaN().select(state_->expected_input, input);
  return coast();
}

const Vector& Stream::coast() { return step(state_->expected_input); }

std::optional<double> Stream::novelty() const {
  if (!model().guarded() || !state_->stepped) return {};
  return state_->running.novelty[0];
}

void Stream::learn(const Row& target) {
  State& own = *state_;
  model().require_trainable("learn");
  require(own.stepped, "learn takes the target of the last step: call step first");
  check_row(view_of(target), "the target", model().outputs, Gaps::allowed);
  if (target.hasNaN()) return;
  FittedESN& learned = own.learned ? *own.learned : own.learned.emplace(model());
  const Columns columns = learned.columns();
  const bool intercept = traits_of(learned.options.readout).fit_intercept;
  own.table_row.resize(columns.padded());
  for (Index index = 0; index < size_of(learned.members); ++index) {
    own.running.stepper(index).write(Signal::features,
                                     PerLane<double*>{&own.table_row[Columns::first_feature]});
    columns.complete_row(own.table_row.data(), intercept,
                         [&](Index k) { return learned.target_scaler.apply(target[k], k); });
    learn_one(learned.options.readout, learned.members[index].readout, own.table_row);
  }
  if (learned.options.feedback) force(target);
  own.take_as_last_target(target);
}

void Stream::force(const Row& target) {
  require(model().requested.feedback.has_value(), "this model has no feedback to force");
  check_row(view_of(target), "the target", model().outputs);
  for (Index k = 0; k < model().feedback_size(); ++k) state_->running.feed_back(0, k, target[k]);
}

Vector Stream::state() const {
  Vector state(model().state_size());
  state_->running.get_state(0, state.data());
  return state;
}

void Stream::set_state(const Vector& state) {
  const Index units = model().state_size() - model().feedback_size();
  check_row(view_of(state), "the state", state.size() == units ? units : model().state_size());
  state_->running.set_state(0, state.size() == model().state_size()
                                   ? state.data()
                                   : model().start_states(state.transpose(), 1).data());
  state_->stepped = false;
}

void Stream::reset() {
  set_state(model().state);
  state_->last_target = model().last_target;
  state_->expected_input = state_->first_expected_input;
}

FittedESN Stream::snapshot() const {
  FittedESN fitted = state_->learned.value_or(model());
  fitted.held.reset();  // to begin again from those rows would undo the stream's steps
  fitted.open_end.reset();
  fitted.state = state();
  fitted.last_target = state_->last_target;
  fitted.last_input = state_->expected_input;
  return fitted;
}

}}
