#pragma once

#include "readout/least_squares.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The ridge solutions of one problem for any penalties, from one factorisation.
///
/// The centred features' triangle is reflected from both sides into a bidiagonal B = U'RV. There
/// a penalty costs a few rotations a feature (Elden 1977), and nothing is ever squared.
class RidgePath {
 public:
  explicit RidgePath(const LeastSquares& problem);

  /// The weights, a row for each feature, with a column for each target of each penalty in turn.
  Matrix weights(const std::vector<double>& penalties) const;

  /// The smallest weights that give the least squares, a column for each target. Directions
  /// that hold only rounding errors are left out, as in LAPACK's least-squares drivers.
  Matrix minimum_norm_weights() const;

 private:
  /// y = argmin |B y - c|^2 + penalty |y|^2, for each column of c.
  Matrix solve(const Matrix& c, double penalty) const;
  Matrix times_bidiagonal(const Matrix& y) const;
  Matrix times_v(const Matrix& y) const;

  Matrix reflectors_;  ///< Row k holds V's reflector k, from column k + 1.
  Vector taus_;
  Vector diagonal_;
  Vector upper_;
  Matrix targets_;  ///< Times U'.
};

}}
