#pragma once

#include "echogate/core/series.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Takes each column between the caller's units and the model's: z = (value - offset) / scale.
struct Scaler {
  Vector offset;
  Vector scale;

  static Scaler identity(Index cols);

  /// The columns' means and standard deviations, NaN left out. Holds for values of any
  /// magnitude. A column that is constant up to rounding is scaled by its size instead.
  static Scaler standardizing(const Batch& batch);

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
