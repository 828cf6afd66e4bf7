#pragma once

#include "readout/readout.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The two steps of training, apart: add rows to the summaries, by QR; then find the weights.
/// `solve` throws std::invalid_argument if the summaries already hold a greater penalty.
void accumulate(const StandardRidge& ridge, FittedReadout& fitted, const TrainingSet& data);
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
