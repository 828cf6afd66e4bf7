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
/// The constant comes first, so the first reflection centres the other columns. No solution needs
/// one target's products with another, so the triangle ends with the features: below them is one
/// row, of the targets' residuals.
///
/// Few rows are smaller than their triangle. A *loose* summary holds the weighted rows themselves,
/// until they are no longer few or it is given a penalty.
class LeastSquares {
 public:
  LeastSquares() = default;
  explicit LeastSquares(Columns columns);
  LeastSquares(Columns columns, Matrix factor, double penalty);

  /// A loose summary of these weighted rows of a table.
  static LeastSquares loose(Columns columns, Matrix rows = {});

  /// Whether this many rows span at most half of the features' space.
  static bool are_few(Index rows, Columns columns) { return 2 * rows <= columns.features; }

  /// The rows of a triangle, with zeros up to a whole panel of reflections.
  static Index height(Columns columns) { return round_up(columns.unknowns() + 1, 8); }

  Columns columns() const { return columns_; }
  double penalty() const { return penalty_; }
  bool is_loose() const { return is_loose_; }

  /// The triangle, or the loose rows.
  const Matrix& factor() const { return factor_; }

  /// Reduces any loose rows to a triangle, on the calling thread.
  void triangulate();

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

  // The rest need a triangle.

  /// The root of what is left of a target's squares, and of the penalty, at the best weights.
  double residual(Index target) const {
    return factor_(columns_.unknowns(), columns_.unknowns() + target);
  }

  /// The sum of the centred features' squares, penalties included.
  double energy() const {
    return factor_.block(1, 1, columns_.features, columns_.features).squaredNorm();
  }

  /// Back substitution into a model of the right size, without allocating. Needs a positive
  /// penalty.
  void solve(LinearModel& model) const;

  /// The best intercept for a target's weights; zero if the constant column is.
  double intercept(const Eigen::Ref<const Vector>& weights, Index target) const;

  Value to_value() const;
  static LeastSquares from_value(const Value& value);

 private:
  /// Takes in `count` rows; `fill(index, row)` writes a padded row and returns the first column in
  /// which it may not be zero, which must not fall from row to row.
  void absorb(Index count, const std::function<Index(Index, double*)>& fill);

  Columns columns_;
  Matrix factor_;
  double penalty_ = 0;
  bool is_loose_ = false;
};

}}
