#pragma once

#include "examples.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Corrects each origin's spread for what the base path's model leaves out, such as a short history
/// or a calm stretch: a ridge regression of the errors' log size on the shape's spread terms.
struct SpreadModel {
  Vector weights;  ///< The intercept, then one for each term; empty for no correction.

  /// `errors` are those of the examples' forecasts.
  static SpreadModel fit(const Examples& examples, const Matrix& errors);

  double factor(const Shape& shape, Kind kind) const;
};

/// For each kind of series, the distribution of the errors over their corrected spreads.
std::vector<Calibration> calibrate(const Examples& examples, const Matrix& errors,
                                   const SpreadModel& spread_model);

/// Release 0.1 had one calibration, of the errors' sizes and before their widening.
Calibration signed_calibration(const Calibration& of_sizes);

}}
