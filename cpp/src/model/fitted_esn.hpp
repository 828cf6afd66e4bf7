#pragma once

#include "core/scaler.hpp"
#include "echogate/model/esn.hpp"
#include "readout/readout.hpp"
#include "reservoir/reservoir.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

extern template Value to_value(const ESNOptions&);
extern template ESNOptions from_value(const Value&);

/// All that an ESN has learned. Models and streams share it, and never change it in place.
///
/// The reservoirs' drive is the inputs, then the physical model's prediction, then any fed-back
/// output. A state is each member's in turn, then that output, scaled.
struct FittedESN {
  struct Member {
    Reservoir reservoir;
    FittedReadout readout;
  };

  ESNOptions options;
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

  Index feedback_size() const { return options.feedback ? outputs : 0; }
  Index drive_size() const { return inputs + physical_size + feedback_size(); }
  Index member_state_size() const { return members.front().reservoir.state_size(); }
  Index state_size() const { return (size_of(members) * member_state_size()) + feedback_size(); }
  Columns columns() const { return {members.front().reservoir.size(Signal::features), outputs}; }

  /// Throws NotFittedError if `partial_fit` has seen nothing but washout so far.
  void require_trained() const;

  /// Throws std::invalid_argument unless `context` is what the readout takes for `series` series.
  void check_context(const Matrix& context, Index series) const;

  /// The physical model's checked prediction for these inputs.
  Matrix physical_prediction(const SeriesView& series) const;

  /// The whole drive of a series, where it is more than its inputs. With feedback, row t has
  /// `targets`' row t - 1, and row 0 `first_feedback`.
  Matrix augmented(const SeriesView& series, const SeriesView& targets = {},
                   const Vector& first_feedback = {}) const;

  /// The physical model is left out: no file can hold it.
  Value to_value() const;
  static FittedESN from_value(const Value& value);
};

}}
