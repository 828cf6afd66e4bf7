#pragma once

#include "readout/samples.hpp"

// From a classifier's scores to probabilities.

namespace echogate { inline namespace ECHOGATE_ABI {

/// Each row's exp(sharpness score), over their sum.
Matrix softmax(Matrix scores, double sharpness);

/// The sharpness with the least log loss on held-out scores, which have a row for each entry.
double calibrated_sharpness(const Matrix& scores, const Samples& samples);

/// Where each class's features lie, to tell a sequence that is like none of them.
struct ClassRegions {
  Matrix centres;  ///< A row for each class; empty if nothing is to be told.
  Vector reaches;  ///< The squared distance from its centre that a class's members stay within.

  /// From the features of samples with one-hot targets.
  static ClassRegions of(const Samples& samples);

  /// 1 within reach of the class's centre, and falling to 0 beyond it.
  double trust(const Eigen::Ref<const Vector>& features, Index chosen_class) const;

  /// Throws std::invalid_argument unless these are no regions, or those of such columns.
  void check(Columns columns) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("centres", centres);
    visit("reaches", reaches);
  }
};

}}
