#pragma once

#include <functional>
#include <memory>

#include "model/envelope.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// A fitted model in motion, in one lane or in several. It serves one thread, and the model must
/// outlive it.
class Running {
 public:
  /// A column for each lane, in the caller's units.
  Matrix inputs;
  Matrix outputs;

  virtual ~Running() = default;
  Running& operator=(const Running&) = delete;

  Index lanes() const { return inputs.cols(); }

  virtual void set_state(Index lane, const double* state) = 0;
  virtual void get_state(Index lane, double* state) const = 0;
  virtual void set_context(Index /*lane*/, const double* /*context*/) {}

  /// Says whether the coming steps' outputs are needed. Those that are not may be skipped.
  virtual void set_wanted(Index lane, bool wanted) = 0;

  /// Sets what a model with feedback hears as output `k` in the next step.
  virtual void feed_back(Index /*lane*/, Index /*k*/, double /*value*/) {}

  /// Steps the reservoirs with `inputs`.
  virtual void advance() = 0;

  /// Finds the step's `outputs`, and feeds them back if the model has feedback.
  virtual void read_out() = 0;

 protected:
  Running(const Vector& usual_inputs, Index output_count, Index lanes)
      : inputs(usual_inputs.replicate(1, lanes)), outputs(Matrix::Zero(output_count, lanes)) {}
  Running(const Running&) = default;
};

struct FittedESN;

/// What a closed loop needs of a model, be it an ESN or a field of tiles. It points into the model,
/// which must outlive it.
struct LoopModel {
  LoopModel(const FittedESN& model);  // NOLINT(google-explicit-constructor)

  Index inputs, outputs, feedback_size, state_size;
  const Scaler* units;  ///< Of the outputs.

  /// Of the training data. They are null for a model from a file of version 1.
  const Moments* input_moments = nullptr;
  const Moments* target_moments = nullptr;
  const Trend* trend = nullptr;

  bool guarded;
  double
      step_work;  ///< Roughly one step's arithmetic; 0 if it calls Python, and so has one thread.

  /// How many lanes to use for this many loops.
  std::function<Index(Index loops)> lanes_for;

  /// The model at rest.
  std::function<std::unique_ptr<Running>(Index lanes)> start;
};

}}
