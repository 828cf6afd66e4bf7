#pragma once

#include <limits>

#include "readout/least_squares.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

class NormalEquations;
class RowSpace;

/// About how far float's rounding, of these weights or of features of unit size, moves the results.
inline double float_rounding_of(const ConstMatrixRef<double>& weights) {
  return std::numeric_limits<float>::epsilon() * weights.norm();
}

/// Keeps a ridge readout sane on rows unlike its training data.
///
/// A tiny penalty is right on rows like those that it was fitted on, and wildly wrong just off
/// them. So the readout is the lowest rung of a ladder of solutions with ever greater penalties,
/// and each row uses the lowest rung that knows it.
///
/// With R as a rung's triangular factor, a row f is as novel as its Mahalanobis norm
/// |R^-T (f - mean)| is large. Eight random probes R^-1 g estimate that norm, at the cost of eight
/// outputs. They are scaled so that the novelty r is 1 at 1.5 times the largest training value.
///
/// A rung's error on a row is expected to be max(1, r) times that on the training rows. It keeps
/// all that reaches it until this exceeds what a rung above would give, or the tolerable error of
/// 1.5% of a deviation. Beyond that its share falls as 1 / r^2, and the rest goes up. So familiar
/// rows are untouched, and a nearly exact readout goes on extrapolating while it is the best.
struct Guard {
  static constexpr Index probe_count = 8;
  static constexpr double tolerable_error = 0.015;  ///< In deviations of the targets.

  std::vector<LinearModel> probes;  ///< For each rung, the readout first.
  Vector errors;                    ///< Each rung's on the training rows, over the tolerable error.
  std::vector<LinearModel> fallbacks;  ///< The rungs above the readout.

  /// The features of the most novel training rows, which stand for all of them when the ladder is
  /// built again without the data.
  Matrix witnesses;

  /// The ladder above `problem`, which holds the readout's penalty; yet to be calibrated.
  ///
  /// The `plain_inputs` among the features are penalised far less than the others, so the ladder
  /// leads to a linear model of the inputs, which follows a trend, and not to a constant.
  ///
  /// If the problem is in the coordinates of a `space`, the ladder is still one of all the
  /// features. `gram` is the problem's Gram matrix, if that is at hand.
  static Guard above(const LeastSquares& problem, const std::vector<Index>& plain_inputs,
                     const RowSpace* space, const NormalEquations* gram);

  /// Scales the probes to the most novel among `known` features and the rows of `data`, if any,
  /// and keeps those as the witnesses.
  void calibrate(const Matrix& known, const TrainingSet* data);

  /// The novelty up to which the lowest rung is better than those above could be, however familiar
  /// the row is to them. `errors` are the rungs' own.
  static double harmless_novelty(const Vector& errors) {
    double best_above = 1;
    for (Index rung = 1; rung < errors.size(); ++rung)
      best_above = std::min(best_above, errors[rung]);
    return std::max(best_above / errors[0], 1.0);
  }

  bool has_shape(Columns columns) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("probes", probes);
    visit("errors", errors);
    visit("fallbacks", fallbacks);
    visit("witnesses", witnesses);
  }
};

}}
