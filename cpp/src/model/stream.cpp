#include "model/fitted_esn.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

void check_row(const Stream::Row& row, const char* name, Index size, Gaps gaps) {
  require(row.size() == size, name, " has ", row.size(), " values, but ", size, " are expected");
  for (Index col = 0; col < size; ++col) {
    const bool missing = std::isnan(row[col]);
    require(std::isfinite(row[col]) || (missing && gaps == Gaps::allowed), name, " contains ",
            missing ? "NaN" : "infinity", " at column ", col);
  }
}

}  // namespace

struct Stream::Member {
  std::unique_ptr<Stepper> stepper;
  Matrix projected;
  Head::Evaluator head;
};

Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

void Stream::reset() {
  set_state(model_->state);
  last_target_ = model_->last_target;
}

Stream::Stream(std::shared_ptr<const FittedESN> model, const Matrix& context)
    : model_(std::move(model)),
      context_(context),
      drive_(Matrix::Zero(model_->drive_size(), 1)),
      head_output_(1, model_->outputs),
      output_(model_->outputs),
      last_target_(model_->last_target) {
  model_->require_trained();
  model_->check_context(context, 1);
  for (const FittedESN::Member& member : model_->members) {
    const FittedReadout& fitted = member.readout;
    members_.push_back({member.reservoir.stepper(1), Matrix(fitted.linear.weights.rows(), 1),
                        fitted.head ? fitted.head->evaluator() : nullptr});
  }
  reset();
}

Stream::Stream(const Stream& other) : Stream(other.model_, other.context_) {
  for (Index index = 0; index < size_of(members_); ++index) {
    members_[index].stepper = other.members_[index].stepper->clone();
  }
  learned_ = other.learned_;
  drive_ = other.drive_;
  last_target_ = other.last_target_;
  stepped_ = other.stepped_;
}

const FittedReadout& Stream::readout(Index member) const {
  return learned_.empty() ? model_->members[member].readout : learned_[member];
}

const Vector& Stream::step(const Row& input) {
  const FittedESN& model = *model_;
  check_row(input, "the input", model.inputs, Gaps::refused);
  if (model.physical_size > 0) {
    const Matrix prediction = model.physical_prediction(input.transpose());
    for (Index k = 0; k < model.physical_size; ++k) {
      drive_(model.inputs + k, 0) = model.drive_scaler.apply(prediction(0, k), model.inputs + k);
    }
  }
  for (Index k = 0; k < model.inputs; ++k) drive_(k, 0) = model.drive_scaler.apply(input[k], k);

  output_.setZero();
  for (Index member = 0; member < size_of(members_); ++member) add_output_of(member);
  for (Index k = 0; k < model.outputs; ++k) {
    output_[k] = model.target_scaler.undo(output_[k] / static_cast<double>(members_.size()), k);
    require<NumericalError>(std::isfinite(output_[k]), "the output is not finite");
  }
  if (model.options.feedback) force(output_);
  last_target_ = output_;
  stepped_ = true;
  return output_;
}

void Stream::add_output_of(Index index) {
  static const Noise silence;
  Member& member = members_[index];
  const LinearModel& linear = readout(index).linear;
  member.stepper->step(drive_, silence);
  member.stepper->project(linear.weights, member.projected);
  flat(member.projected) += linear.intercept.array();
  if (member.head) {
    member.head(Eigen::Map<const Matrix>(member.projected.data(), 1, member.projected.size()),
                context_.size() > 0 ? context_.data() : nullptr, head_output_);
  }
  output_.array() += flat(member.head ? head_output_ : member.projected);
}

void Stream::learn(const Row& target) {
  const FittedESN& model = *model_;
  require(stepped_, "learn takes the target of the last step: call step first");
  check_row(target, "the target", model.outputs, Gaps::allowed);
  if (target.hasNaN()) return;
  if (learned_.empty()) {
    for (const FittedESN::Member& member : model.members) learned_.push_back(member.readout);
  }
  const Columns columns = model.columns();
  for (Index index = 0; index < size_of(members_); ++index) {
    std::visit(
        [&](const auto& chosen) {
          table_row_.setZero(columns.padded());
          table_row_[0] = chosen.fit_intercept ? 1 : 0;
          members_[index].stepper->write(Signal::features, PerLane<double*>{&table_row_[1]});
          for (Index k = 0; k < model.outputs; ++k) {
            table_row_[columns.unknowns() + k] = model.target_scaler.apply(target[k], k);
          }
          learn_one(model.options.readout, learned_[index], table_row_);
        },
        model.options.readout);
  }
  if (model.options.feedback) force(target);
  last_target_ = target;
}

void Stream::force(const Row& target) {
  const FittedESN& model = *model_;
  require(model.options.feedback.has_value(), "this model has no feedback to force");
  check_row(target, "the target", model.outputs, Gaps::refused);
  const Index first = model.drive_size() - model.outputs;
  for (Index k = 0; k < model.outputs; ++k)
    drive_(first + k, 0) = model.drive_scaler.apply(target[k], first + k);
}

Vector Stream::state() const {
  Vector state(model_->state_size());
  for (Index index = 0; index < size_of(members_); ++index) {
    members_[index].stepper->get_state(0, state.data() + (index * model_->member_state_size()));
  }
  state.tail(model_->feedback_size()) = flat(drive_).tail(model_->feedback_size());
  return state;
}

void Stream::set_state(const Vector& state) {
  check_row(state, "the state", model_->state_size(), Gaps::refused);
  for (Index index = 0; index < size_of(members_); ++index) {
    members_[index].stepper->set_state(0, state.data() + (index * model_->member_state_size()));
  }
  flat(drive_).tail(model_->feedback_size()) = state.tail(model_->feedback_size());
  stepped_ = false;
}

template <class T>
void Stream::read(Signal signal, T* row) const {
  const Index size = model_->members.front().reservoir.size(signal);
  for (Index index = 0; index < size_of(members_); ++index) {
    members_[index].stepper->write(signal, PerLane<T*>{row + (index * size)});
  }
}

template void Stream::read(Signal, float*) const;
template void Stream::read(Signal, double*) const;

FittedESN Stream::snapshot() const {
  FittedESN model = *model_;
  for (Index index = 0; index < size_of(learned_); ++index)
    model.members[index].readout = learned_[index];
  model.state = state();
  model.last_target = last_target_;
  return model;
}

}}
