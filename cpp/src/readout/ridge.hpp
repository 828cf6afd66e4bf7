#pragma once

#include "readout/readout.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

// The steps of training a ridge readout, apart.

/// Adds rows to the summaries by QR, so that they hold no penalty and can be merged with others.
void accumulate(const StandardRidge& ridge, FittedReadout& fitted, const TrainingSet& data);

/// The same for rows that will be merged with no others. If they are the first, and the penalty is
/// well above the rounding errors of their Gram matrix, it takes that way, at half the cost.
void summarize(const StandardRidge& ridge, FittedReadout& fitted, const TrainingSet& data);

/// Sets the penalty: the given one, or else by cross-validation, unless that has seen these rows.
/// Throws std::invalid_argument if the summaries already hold a greater one.
void choose_penalty(const StandardRidge& ridge, FittedReadout& fitted);

LinearModel solution_of(const LeastSquares& problem);

/// Chooses the penalty, and finds the weights.
void solve(const StandardRidge& ridge, FittedReadout& fitted);

/// A readout's rows with their penalty. If the rows are few, it works within the space that they
/// span, and only its results are of all the features.
class RidgeProblem {
 public:
  RidgeProblem(LeastSquares penalized)  // NOLINT(google-explicit-constructor)
      : squares_(std::move(penalized)) {
    squares_.triangulate();
  }

  /// Chooses the readout's penalty. `plain_inputs` are those that its guard will be given.
  RidgeProblem(const StandardRidge& ridge, FittedReadout& fitted,
               const std::vector<Index>& plain_inputs = {});

  /// Adds the rows of a sensitivity with this weight. Loose ones may be reduced, for the next time.
  void add(LeastSquares& sensitivity, double weight);

  LinearModel solution() const;
  Guard guard(std::vector<Index> plain_inputs) const;

 private:
  /// Makes one triangle of the summaries and the chosen penalty.
  void penalize(FittedReadout& fitted);

  LeastSquares squares_;
  std::shared_ptr<const NormalEquations> gram_;  ///< That of `squares_`, if they came from one.
  std::shared_ptr<const RowSpace> space_;
};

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
