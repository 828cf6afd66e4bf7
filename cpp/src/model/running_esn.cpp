#include "model/running_esn.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

LoopModel::LoopModel(const FittedESN& model)
    : inputs(model.inputs),
      outputs(model.outputs),
      feedback_size(model.feedback_size()),
      state_size(model.state_size()),
      units(&model.target_scaler),
      guarded(model.guarded()),
      start([&model](Index lanes) { return std::make_unique<RunningESN>(model, lanes); }) {
  const Reservoir& reservoir = model.members.front().reservoir;
  step_work = reservoir.calls_python() || model.physical_size > 0 ? 0 : reservoir.step_work();
  lanes_for = [&reservoir](Index loops) { return reservoir.lanes_for(loops); };
  if (!model.data) return;
  input_moments = &model.data->inputs;
  target_moments = &model.data->targets;
  trend = &model.data->trend;
}

RunningESN::RunningESN(const FittedESN& model, Index lanes)
    : Running(model.drive_scaler.offset.head(model.inputs), model.outputs, lanes),
      novelty(Vector::Zero(lanes)),
      model_(model),
      drive_(Matrix::Zero(model.drive_size(), lanes)) {
  for (const FittedESN::Member& member : model.members) {
    steppers_.push_back(member.reservoir.stepper(lanes));
    buffers_.push_back(member.readout.buffers(lanes));
  }
}

RunningESN::RunningESN(const RunningESN& other)
    : Running(other),
      novelty(other.novelty),
      model_(other.model_),
      drive_(other.drive_),
      buffers_(other.buffers_) {
  for (const auto& stepper : other.steppers_) steppers_.push_back(stepper->clone());
}

void RunningESN::set_state(Index lane, const double* state) {
  for (const auto& stepper : steppers_) {
    stepper->set_state(lane, state);
    state += model_.member_state_size();
  }
  for (Index k = 0; k < model_.feedback_size(); ++k)
    drive_(model_.first_feedback_col() + k, lane) = state[k];
}

void RunningESN::get_state(Index lane, double* state) const {
  for (const auto& stepper : steppers_) {
    stepper->get_state(lane, state);
    state += model_.member_state_size();
  }
  for (Index k = 0; k < model_.feedback_size(); ++k)
    state[k] = drive_(model_.first_feedback_col() + k, lane);
}

void RunningESN::set_context(Index lane, const double* context) {
  for (ReadoutBuffers& buffers : buffers_) {
    for (Index col = 0; col < buffers.context.cols(); ++col)
      buffers.context(lane, col) = context[col];
  }
}

void RunningESN::set_wanted(Index lane, bool wanted) {
  for (ReadoutBuffers& buffers : buffers_) buffers.wanted[lane] = static_cast<char>(wanted);
}

void RunningESN::advance() {
  static const Noise silence;
  const auto scale = [&](const auto& values, Index first) {
    for (Index row = 0; row < values.rows(); ++row) {
      for (Index lane = 0; lane < lanes(); ++lane)
        drive_(first + row, lane) = model_.drive_scaler.apply(values(row, lane), first + row);
    }
  };
  if (model_.physical_size > 0)
    scale(model_.physical_prediction(inputs.transpose()).transpose(), model_.inputs);
  scale(inputs, 0);
  for (const auto& stepper : steppers_) stepper->step(drive_, silence);
}

void RunningESN::read_out(const FittedESN& readouts) {
  const auto members = static_cast<double>(steppers_.size());
  outputs.setZero();
  novelty.setZero();
  for (Index member = 0; member < size_of(steppers_); ++member) {
    readouts.members[member].readout.apply(steppers_[member]->features(), buffers_[member]);
    outputs += buffers_[member].outputs;
    novelty += buffers_[member].novelty / members;
  }
  for (Index k = 0; k < outputs.rows(); ++k) {
    for (Index lane = 0; lane < lanes(); ++lane) {
      outputs(k, lane) = model_.target_scaler.undo(outputs(k, lane) / members, k);
      if (model_.options.feedback) feed_back(lane, k, outputs(k, lane));
    }
  }
}

}}
