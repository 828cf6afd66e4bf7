#pragma once

#include "core/series.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Each column's count, mean and standard deviation, NaN left out, for values of any magnitude.
struct Moments {
  Vector count;
  Vector mean;
  Vector deviation;

  static Moments of(const Batch& batch);

  /// Becomes the moments of both data sets together.
  void merge(const Moments& other);

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("count", count);
    visit("mean", mean);
    visit("deviation", deviation);
  }
};

/// Throws std::invalid_argument, with the place, if a few values lie over a thousand deviations
/// from the others of their column: they would squash its scale, and ruin a least-squares fit.
/// Pulses on an otherwise constant column pass.
void refuse_outliers(const Batch& batch, const Moments& moments, std::string_view name);

/// Takes each column between the caller's units and the model's: z = (value - offset) / scale.
struct Scaler {
  Vector offset;
  Vector scale;

  static Scaler identity(Index cols);

  /// To zero mean and unit deviation. A column that is constant up to rounding is scaled by its
  /// size instead.
  static Scaler standardizing(const Moments& moments);
  static Scaler standardizing(const Batch& batch) { return standardizing(Moments::of(batch)); }

  Index cols() const { return offset.size(); }
  double apply(double value, Index col) const { return (value - offset[col]) / scale[col]; }
  double undo(double z, Index col) const { return (z * scale[col]) + offset[col]; }

  /// Throws std::invalid_argument unless this is a usable scaler of `cols` columns.
  void check(Index cols) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("offset", offset);
    visit("scale", scale);
  }
};

}}
