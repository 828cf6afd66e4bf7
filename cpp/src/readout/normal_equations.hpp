#pragma once

#include <optional>

#include "readout/least_squares.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Adds these rows' weighted outer products to the upper triangle of `gram`, which is as wide as
/// the table and may be lower. Both its sizes are multiples of 8.
void add_to_gram(Matrix& gram, const Matrix& table, const std::vector<Samples::Entry>& entries);

/// Turns the first `rows` rows of a Gram matrix into those of its upper Cholesky factor, and
/// zeroes the rest. A pivot that is not positive leaves NaN.
void cholesky(Matrix& gram, Index rows);

/// A least-squares problem as its Gram matrix.
///
/// Rows enter it, and a penalty leaves it as a triangle, for half of QR's arithmetic each. But it
/// squares the condition number, so it serves only penalties that it `resolves`.
class NormalEquations {
 public:
  /// Whether factoring is enough arithmetic to repay turning a triangle into a Gram matrix.
  static bool pay_for(Columns columns) {
    const auto features = static_cast<double>(columns.features);
    return features * features * (features + (3 * static_cast<double>(columns.targets))) >= 64e6;
  }

  /// Whether the Gram matrix of this many `rows` like the `samples` would resolve the penalty.
  static bool would_resolve(double penalty, const Samples& samples, Index rows);

  /// The same for the rows of these summaries.
  static bool would_resolve(double penalty, const std::vector<const LeastSquares*>& summaries);

  /// No rows yet. Those to come are centred by the rough mean of the `samples`.
  explicit NormalEquations(const Samples& samples);

  /// The rows and the penalties of all these summaries.
  explicit NormalEquations(const std::vector<const LeastSquares*>& summaries);

  /// Adds these rows of `table`, on the team's threads.
  void add(const Matrix& table, const std::vector<Samples::Entry>& entries);

  /// Adds the rows of others that were centred by the same samples.
  void merge(const NormalEquations& other);

  void add_penalty(double penalty);

  /// The least penalty that is far above the rounding errors.
  double least_penalty() const;
  bool resolves(double penalty) const { return penalty_ + penalty >= least_penalty(); }

  /// The triangle with a further penalty. Empty if rounding or overflow leaves it without a pivot.
  std::optional<LeastSquares> factored(double penalty) const&;
  std::optional<LeastSquares> factored(double penalty) &&;

  /// The same with a penalty for each feature, which the triangle's `penalty()` does not count.
  std::optional<LeastSquares> factored(const Vector& penalties) const;

  /// The triangle of the rows alone. They get an uncounted penalty of the size of the rounding
  /// errors, or collinear features would have no pivots.
  std::optional<LeastSquares> summary() const;

 private:
  void add_target_squares(const Matrix& table, const std::vector<Samples::Entry>& entries);
  Matrix copy_of_gram() const;
  std::optional<LeastSquares> factor(Matrix gram, const Vector& penalties, double counted) const;

  Columns columns_;
  Vector shift_;  ///< Each row is taken less its constant times this.
  Matrix gram_;
  Vector target_squares_;
  double penalty_ = 0;
};

}}
