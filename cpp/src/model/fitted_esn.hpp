#pragma once

#include "core/scaler.hpp"
#include "echogate/model/esn.hpp"
#include "model/training_data.hpp"
#include "readout/readout.hpp"
#include "reservoir/reservoir.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

extern template Value to_value(const ESNOptions&);
extern template ESNOptions from_value(const Value&);

/// Whether a number from a file can be a count of rows or columns.
constexpr bool is_count(Index count) { return count >= 0 && count < (Index{1} << 48); }

/// Copies of the first rows that `partial_fit` saw, from which it can begin again.
struct HeldRows {
  std::vector<Matrix> inputs, targets, weights, input_weights;  ///< Of each series.
  Index rows_at_start = 0;  ///< How many there were when it last began.

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("inputs", inputs);
    visit("targets", targets);
    visit("weights", weights);
    visit("input_weights", input_weights);
    visit("rows_at_start", rows_at_start);
  }
};

/// What `sample` draws from; see spread.hpp.
struct Spread {
  Matrix errors = {};  ///< Rows of one-step errors, in the caller's units.
  double heard = 1;    ///< The multiple of a drawn error that goes into the next input.

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("errors", errors);
    visit("heard", heard);
  }
};

/// All that an ESN has learned. Models and streams share it, and never change it in place.
///
/// The reservoirs' drive is the inputs, then the physical model's prediction, then any fed-back
/// output. A state is each member's in turn, then that output, scaled.
struct FittedESN {
  struct Member {
    Reservoir reservoir;
    FittedReadout readout;
  };

  ESNOptions options;  ///< With the settings filled in.
  Schema schema = {};
  Index inputs = 0;
  Index outputs = 0;
  Index physical_size = 0;
  Scaler drive_scaler = {};
  Scaler target_scaler = {};
  std::vector<Member> members = {};

  Vector state = {};        ///< Where training ended if there was one series, else zero.
  Vector last_target = {};  ///< In the caller's units.
  Index washout = 0;
  Index seed = 0;
  Index series_seen = 0;
  Index steps_seen = 0;  ///< Of the series that `partial_fit` may continue; 0 if there is none.

  /// Where that series ended, if that is not `state`, since others came before it.
  std::optional<Vector> open_end = {};

  std::optional<DataSummary> data = {};  ///< Of all that it has seen. Files of version 1 lack it.
  std::optional<HeldRows> held = {};
  FitReport report = {};
  ESNOptions requested = {};  ///< As the caller gave them.

  Vector last_input = {};        ///< Of training, in the caller's units. Older files lack it.
  bool predicts_inputs = false;  ///< Whether each target was the next value of an input.
  bool trainable = true;         ///< False once what only training needs has been left out.

  Spread spread = {};

  /// `data`, which every model has while it is being fitted.
  const DataSummary& summary() const {
    if (!data) fail<std::invalid_argument>("the summary of the data is missing");
    return *data;
  }

  bool trained() const { return members.front().readout.trained(); }
  bool guarded() const { return members.front().readout.guard.has_value(); }
  Index first_feedback_col() const { return inputs + physical_size; }
  Index feedback_size() const { return options.feedback ? outputs : 0; }
  Index drive_size() const { return inputs + physical_size + feedback_size(); }
  Index member_state_size() const { return members.front().reservoir.state_size(); }
  Index state_size() const { return (size_of(members) * member_state_size()) + feedback_size(); }
  Columns columns() const { return {members.front().reservoir.size(Signal::features), outputs}; }

  /// Throws NotFittedError if `partial_fit` has seen nothing but washout so far.
  void require_trained() const;

  /// Throws std::invalid_argument, naming the `action`, unless the model is `trainable`.
  void require_trainable(const char* action) const;

  /// Throws std::invalid_argument unless the model has a guard, which measures novelty.
  void require_guarded() const;

  /// A start state for each of `series` series, or one for all: those `given`, or else the model's.
  /// The fed-back outputs may be left out, and are then zero.
  Matrix start_states(const Matrix& given, Index series) const;

  /// Throws std::invalid_argument unless `context` is what the readout takes for `series` series.
  void check_context(const Matrix& context, Index series) const;

  /// The physical model's checked prediction for these inputs.
  Matrix physical_prediction(const SeriesView& series) const;

  /// The inputs, then the physical model's prediction, with room for the fed-back outputs.
  Matrix drive_of(const SeriesView& series) const;

  /// For each output, the input whose next value it predicts; empty unless `predicts_inputs`.
  std::vector<Index> predicted_inputs() const;

  /// What stands in for readings that are missing in the first step after training.
  Vector expected_input() const;

  /// A copy that predicts the same, without what only further training needs.
  FittedESN untrainable() const;

  /// The physical model is left out: no file can hold it.
  Value to_value() const;
  static FittedESN from_value(const Value& value);
};

}}
