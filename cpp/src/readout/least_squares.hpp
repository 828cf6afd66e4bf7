#pragma once

#include "echogate/detail/value.hpp"
#include "readout/samples.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// targets = weights * features + intercept
struct LinearModel {
  Matrix weights;
  Vector intercept;

  /// results = weights * features + intercept, where each has a column for each case.
  void apply(const ConstMatrixRef<double>& features, Matrix& results) const;

  /// Whether it is finite, and maps this many features to this many results.
  bool has_shape(Columns columns) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("weights", weights);
    visit("intercept", intercept);
  }

  static LinearModel zero(Columns columns) {
    return {Matrix::Zero(columns.targets, columns.features), Vector::Zero(columns.targets)};
  }
};

inline constexpr auto diverged_message =
    "the fit is not finite: the states or the weights have overflowed. Lower the radius, use a "
    "bounded activation, or leave standardize on";

/// All that least squares needs of any number of rows: the triangle R of their table's QR
/// factorisation, so that R'R is the weighted Gram matrix plus `penalty()` on the features.
///
/// The constant comes first, so the first reflection centres the other columns.
class LeastSquares {
 public:
  LeastSquares() = default;
  explicit LeastSquares(Columns columns);
  LeastSquares(Columns columns, Matrix factor, double penalty);

  Columns columns() const { return columns_; }
  const Matrix& factor() const { return factor_; }
  double penalty() const { return penalty_; }

  /// Adds these rows of `table`, on the calling thread.
  void add(const Matrix& table, const std::vector<Samples::Entry>& entries);

  /// Multiplies the weight of all so far by `forgetting`, and adds one row of a table, which is
  /// destroyed.
  void add_one(Vector& row, double forgetting);

  void merge(const LeastSquares& other);

  /// Multiplies the weight of all so far, the penalty too.
  void reweight(double factor);

  void raise_penalty_to(double penalty);

  /// Adds a penalty for each feature, which `penalty()` does not count.
  void add_penalties(const Vector& penalties);

  /// The root of what is left of a target's squares, and of the penalty, at the best weights.
  double residual(Index target) const {
    return factor_.col(columns_.unknowns() + target)
        .segment(columns_.unknowns(), columns_.targets)
        .norm();
  }

  /// The sum of the centred features' squares, penalties included.
  double energy() const {
    return factor_.block(1, 1, columns_.features, columns_.features).squaredNorm();
  }

  /// Back substitution into a model of the right size. Needs a positive penalty.
  void solve(LinearModel& model) const;

  /// The best intercept for a target's weights; zero if the constant column is.
  double intercept(const Eigen::Ref<const Vector>& weights, Index target) const;

  Value to_value() const;
  static LeastSquares from_value(const Value& value);

 private:
  /// Absorbs `count` rows, a few at a time; `fill(index, row)` writes a padded row and returns
  /// the first column in which it may not be zero, which must not fall from row to row.
  void absorb(Index count, const std::function<Index(Index, double*)>& fill);

  Columns columns_;
  Matrix factor_;
  double penalty_ = 0;
};

}}
