#pragma once

#include "echogate/forecast/forecaster.hpp"
#include "origin.hpp"
#include "readout/readout.hpp"
#include "reservoir/reservoir.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Origins as the learned parts see them.
struct Cases {
  std::vector<Shape> shapes;
  std::vector<Index> series;  ///< Each one's row of the static covariates.
  std::vector<Kind> kinds;
  std::vector<Matrix> alternatives;

  Index size() const { return size_of(shapes); }

  void resize(Index count) {
    shapes.resize(count);
    series.resize(count);
    kinds.resize(count);
    alternatives.resize(count);
  }

  /// Takes the origin's alternatives.
  void set(Index row, Origin& origin) {
    shapes[row] = origin.shape;
    kinds[row] = origin.kind;
    alternatives[row] = std::move(origin.alternatives);
  }
};

/// Rows that are worked on together. It is fixed, so that results do not depend on the threads.
inline constexpr Index block_rows = 256;

/// One reservoir of the ensemble, and its readout for each step ahead.
///
/// The features are a constant, the shape's linear terms, its summaries, the static covariates and
/// the state after the window. The constant is a feature so that the penalty reaches it, and little
/// data leaves the base path as it is.
class Member {
 public:
  Matrix weights;         ///< A row for each feature, and a column for each step ahead.
  Matrix sparse_weights;  ///< The same for sparse series; empty if the fit saw none.

  /// Member `index` of the ensemble, with `weights` left empty.
  Member(const ForecasterOptions& options, Index statics, Index index, Reservoir::Weights layers);

  static Reservoir::Weights draw(const ForecasterOptions& options, Index statics, Random random);
  static Index feature_count(const ForecasterOptions& options, Index statics);

  Reservoir::Weights layers() const;
  Columns columns() const { return {feature_count_, 1}; }

  /// A least-squares table with a row for each case, whose target is left zero. `statics` are
  /// standardised.
  Matrix table(const Cases& cases, const Matrix& statics) const;

  /// The cases' distances from their base paths, from their table.
  Matrix outputs(const Matrix& table, const Cases& cases) const;

 private:
  double sign(const Shape& shape) const { return mirrors_ && shape.falls() ? -1 : 1; }
  void fill(MatrixRef<double> features, const Cases& cases, Index first,
            const Matrix& statics) const;

  std::optional<Reservoir> reservoir_;
  Index feature_count_;
  bool mirrors_;
};

}}
