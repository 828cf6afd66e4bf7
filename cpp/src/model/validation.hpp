#pragma once

#include "model/loop_trials.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// How a model did on held-out rows. Errors are in deviations of the targets.
struct Scores {
  /// For each stretch: the mean squared error of a free run, or the valid steps of a closed loop.
  std::vector<double> stretches;
  Index rows = 0;
  double weight = 0;    ///< Of the rows in the two sums.
  double squares = 0;   ///< The sum of a free run's squared errors.
  double absolute = 0;  ///< The same for absolute errors.

  void merge(const Scores& other);

  /// The root mean square error of a free run.
  double error() const { return std::sqrt(squares / weight); }

  /// The geometric mean of a closed loop's valid steps.
  double valid_steps() const;
};

/// Stretches of the data that a model was not fitted on, and runs over them. The data must outlive
/// it.
class Validation {
 public:
  /// Holds out each series' rows from the share `from` of its length to the share `to`. With a
  /// `wiring`, the runs are closed loops, and otherwise free runs on the inputs. Each starts from
  /// zero, up to `lead` rows earlier.
  Validation(const CheckedData& data, double from, double to, Index washout, Index lead,
             Index starts, std::optional<LoopWiring> wiring);

  static Index row_at(double share, Index rows) {
    return std::lround(share * static_cast<double>(rows));
  }

  bool empty() const { return stretches_.empty(); }

  /// The states from which the closed loops start. They serve any readout on these reservoirs.
  Matrix start_states(const LoopModel& model) const;

  /// Closed loops run for at most `horizon` steps, from their `states`.
  Scores score(const LoopModel& model, const Matrix& states, Index horizon) const;

 private:
  struct Stretch {
    Index series, first, count;
  };

  Loop lead_up_to(const Stretch& stretch, Index steps) const;

  /// The mean square of a step's errors, and the mean of their sizes; NaN if the row does not
  /// count.
  std::pair<double, double> errors(const LoopModel& model, const Stretch& stretch, Index step,
                                   const Running& running, Index lane) const;

  Scores score_free_runs(const LoopModel& model) const;

  const CheckedData& data_;
  Vector units_;
  Index lead_;
  std::optional<LoopWiring> wiring_;
  std::vector<Stretch> stretches_;
  std::vector<Matrix> known_;  ///< For each closed loop, the inputs that are not fed back.
};

/// The loss of a fitted model on the last `share` of each series, which it must not have seen: the
/// mean absolute error of a free run, or minus the valid steps of a closed loop, times the share of
/// long loops that are sound.
double validation_loss(const FittedESN& model, const CheckedData& data, double share,
                       bool closed_loop);

}}
