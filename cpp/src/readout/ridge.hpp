#pragma once

#include "readout/readout.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

// The steps of training a ridge readout, apart.

/// Adds rows to the summaries by QR, so that they hold no penalty and can be merged with others.
void accumulate(const StandardRidge& ridge, FittedReadout& fitted, const TrainingSet& data);

/// Sets the penalty: the given one, or else by cross-validation. Throws std::invalid_argument if
/// the summaries already hold a greater one.
void choose_penalty(const StandardRidge& ridge, FittedReadout& fitted);

/// All the rows and the chosen penalty, as one problem.
LeastSquares penalized_problem(const FittedReadout& fitted);

LinearModel solution_of(const LeastSquares& problem);

/// Chooses the penalty, and finds the weights.
void solve(const StandardRidge& ridge, FittedReadout& fitted);

/// Adds rows to one summary or, by their folds, to two, on the team's threads.
class ParallelSummaries {
 public:
  /// `rows` is how many will come; it decides into how many parts the work is split.
  ParallelSummaries(std::vector<LeastSquares> summaries, Index rows);
  void add(const Matrix& table, const std::vector<Samples::Entry>& entries);
  std::vector<LeastSquares> finish();

 private:
  Index folds_;
  std::vector<LeastSquares> parts_;  ///< Part k belongs to fold k % folds_.
};

}}
