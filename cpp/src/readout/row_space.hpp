#pragma once

#include "readout/least_squares.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The dual form of least squares on few rows: an orthonormal basis Q of the space that their
/// features span.
///
/// Ridge's weights lie in that space, so the problem on the coordinates F Q has the same solution
/// and the same held-out errors, at a cost of rows^3 and not features^3. Unlike the rows' inner
/// products F F', the coordinates square nothing, and so keep tiny penalties apart.
class RowSpace {
 public:
  /// Whether these summaries are loose, and their rows are few even together.
  static bool suits(const std::vector<const LeastSquares*>& summaries);

  /// The `kept` features are the first coordinates, so they can have penalties of their own.
  RowSpace(const std::vector<const LeastSquares*>& summaries, const std::vector<Index>& kept);

  /// The triangle of any summary's rows in these coordinates. What lies outside the space is lost.
  LeastSquares narrowed(const LeastSquares& summary) const;

  /// The same map from the features, of a model of the coordinates.
  LinearModel widened(const LinearModel& model) const;

  /// The part of each row of weights that lies outside the space.
  Matrix outside(const Matrix& weights) const;

  Index features() const { return basis_.rows(); }

 private:
  Matrix basis_;  ///< A column for each coordinate.
};

}}
