#pragma once

#include "model/fitted_esn.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// A fitted ESN in motion, in one lane or in all: its members' reservoirs, their readouts, and the
/// mean of their outputs. It serves one thread, and a step allocates nothing unless it calls a
/// physical model or Python. The model must outlive it.
class RunningESN {
 public:
  /// A column for each lane, in the caller's units.
  Matrix inputs;
  Matrix outputs;
  Vector novelty;

  /// Starts from zero. A model that is not trained can only `advance`.
  RunningESN(const FittedESN& model, Index lanes);
  RunningESN(const RunningESN& other);
  RunningESN& operator=(const RunningESN&) = delete;

  Index lanes() const { return inputs.cols(); }

  void set_state(Index lane, const double* state);
  void get_state(Index lane, double* state) const;
  void set_context(Index lane, const double* context);

  /// Lanes whose outputs are not wanted cost the guard nothing.
  void set_wanted(Index lane, bool wanted);

  /// Sets what a model with feedback hears as output `k` in the next step.
  void feed_back(Index lane, Index k, double value) {
    const Index col = model_.first_feedback_col() + k;
    drive_(col, lane) = model_.drive_scaler.apply(value, col);
  }

  /// Steps the reservoirs with `inputs`.
  void advance();

  /// Finds `outputs` and `novelty`, and feeds the outputs back. `readouts` is the model, or a copy
  /// that has learned more.
  void read_out(const FittedESN& readouts);

  const Stepper& stepper(Index member) const { return *steppers_[member]; }

  /// Copies a lane's signal, of each member in turn.
  template <class T>
  void write(Signal signal, Index lane, T* row) const {
    PerLane<T*> rows{};
    for (const auto& stepper : steppers_) {
      rows[lane] = row;
      stepper->write(signal, rows);
      row += model_.members.front().reservoir.size(signal);
    }
  }

 private:
  const FittedESN& model_;
  Matrix drive_;
  std::vector<std::unique_ptr<Stepper>> steppers_;
  std::vector<ReadoutBuffers> buffers_;
};

}}
