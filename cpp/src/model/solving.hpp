#pragma once

#include "model/training_rows.hpp"
#include "readout/ridge.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Whether these options ask for a guard.
bool wants_guard(const ESNOptions& options);

/// Sets a readout to the solution of `problem`, whose rows have this total `weight`, with the
/// penalty that `noise` on the fed-back values would add. Its guard, if any, is yet to be
/// calibrated.
void solve_readout(const FittedESN& model, FittedReadout& readout, RidgeProblem problem,
                   double noise, double weight);

/// A model's ridge problems with their penalties, to be solved for any penalty on sensitivity.
class RidgeProblems {
 public:
  /// Chooses each member's penalty. The model must outlive this.
  explicit RidgeProblems(FittedESN& model);

  /// Sets the readouts to those that input `noise` of this many deviations would give, and builds
  /// their guards, which are calibrated on their witnesses and on `rows`, if any.
  void solve(double noise, TrainingRows* rows);

 private:
  FittedESN& model_;
  std::vector<RidgeProblem> problems_;
  std::vector<Matrix> witnesses_;
};

/// Solves and guards the ridge readouts. `rows` are those of the `sample`.
///
/// On smooth data many readouts predict one step almost perfectly, and some of them amplify their
/// own errors. So where the penalty is automatic and the targets are next rows, it tries levels of
/// input noise from weak to strong, and keeps the first whose closed loops are all sound.
void solve_and_stabilize(FittedESN& model, const CheckedData& sample, TrainingRows& rows);

}}
