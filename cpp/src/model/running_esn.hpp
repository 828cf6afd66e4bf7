#pragma once

#include "model/fitted_esn.hpp"
#include "model/running.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// A fitted ESN in motion, in one lane or in all: its members' reservoirs, their readouts, and the
/// mean of their outputs. A step allocates nothing unless it calls a physical model or Python.
class RunningESN final : public Running {
 public:
  Vector novelty;  ///< Of each lane's last step.

  /// Starts from zero. A model that is not trained can only `advance`.
  RunningESN(const FittedESN& model, Index lanes);
  RunningESN(const RunningESN& other);
  RunningESN& operator=(const RunningESN&) = delete;

  void set_state(Index lane, const double* state) override;
  void get_state(Index lane, double* state) const override;
  void set_context(Index lane, const double* context) override;
  void set_wanted(Index lane, bool wanted) override;

  void feed_back(Index lane, Index k, double value) override {
    const Index col = model_.first_feedback_col() + k;
    drive_(col, lane) = model_.drive_scaler.apply(value, col);
  }

  void advance() override;
  void read_out() override { read_out(model_); }

  /// The same with the `readouts` of a copy of the model that has learned more.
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
