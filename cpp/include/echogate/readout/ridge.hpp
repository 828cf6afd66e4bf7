#pragma once

#include "echogate/readout/fitted_readout.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Minimises |F w + c - y|^2 + reg |w|^2, summed over rows, with c unpenalised.
///
/// Uses Cholesky where the penalty allows, and a streamed QR otherwise. reg = 0 gives the
/// smallest least-squares solution; "auto" cross-validates over blocks of time.
struct StandardRidge : ReadoutDefaults {
  static constexpr auto kind = "StandardRidge";
  OrAuto<double> reg;
  bool fit_intercept;

  explicit StandardRidge(OrAuto<double> penalty = {}, bool with_intercept = true)
      : reg(penalty), fit_intercept(with_intercept) {}

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("reg", reg);
    visit("fit_intercept", fit_intercept);
  }

  void check() const;
  void train(FittedReadout& fitted, const TrainingSet& data) const;

  /// The two steps of `train`, apart: add rows to the summaries, by QR; then find the weights.
  /// `solve` throws std::invalid_argument if the summaries already hold a greater penalty.
  void accumulate(FittedReadout& fitted, const TrainingSet& data) const;
  void solve(FittedReadout& fitted) const;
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
