#pragma once

#include "core/series.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Each column's count, mean, standard deviation and range, for values of any magnitude.
struct Moments {
  Vector count;
  Vector mean;
  Vector deviation;
  Vector low;
  Vector high;

  /// Leaves out NaN and, if there are `weights`, rows of weight zero.
  static Moments of(const Batch& batch, const Batch& weights = {});

  /// The same for the values that lie strictly between their column's bounds.
  static Moments between(const Vector& above, const Vector& below, const Batch& batch,
                         const Batch& weights);

  /// Whether a column's values are all the same, up to rounding.
  bool is_constant(Index col) const;

  /// Adds `copies` of a value to a column.
  void add(Index col, double value, double copies);

  /// Throws std::invalid_argument unless these are the moments of `cols` columns.
  void check(Index cols) const;

  /// Becomes the moments of both data sets together.
  void merge(const Moments& other);

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("count", count);
    visit("mean", mean);
    visit("deviation", deviation);
    visit("low", low);
    visit("high", high);
  }
};

/// Takes each column between the caller's units and the model's: z = (value - offset) / scale.
struct Scaler {
  Vector offset;
  Vector scale;

  static Scaler identity(Index cols);

  /// To zero mean and unit deviation. A column that is constant up to rounding is scaled by its
  /// size instead.
  static Scaler standardizing(const Moments& moments);
  static Scaler standardizing(const Batch& batch) { return standardizing(Moments::of(batch)); }

  /// The same for what a model reads. A constant column gets an infinite scale, and so no effect.
  static Scaler for_inputs(const Moments& moments);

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
