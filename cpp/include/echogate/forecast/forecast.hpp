#pragma once

#include "echogate/core/fields.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// How large a forecaster's errors have been at each step ahead, in units of their spread.
struct Calibration {
  Matrix quantiles;  ///< For each step, those of the absolute errors at evenly spaced levels.
  Vector evidence;   ///< For each step, about how many independent errors there were.

  /// From the absolute errors at each step ahead.
  static Calibration of(std::vector<std::vector<double>> errors);

  /// Half the width of the band that holds a share `level` of the errors, at each step.
  ///
  /// The observed quantile is widened, as it comes from training rows, and with little evidence
  /// it gives way to that of Student's t with five degrees of freedom.
  Vector half_widths(double level) const;

  /// Throws std::invalid_argument unless this is a usable calibration of `horizon` steps.
  void check(Index horizon) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("quantiles", quantiles);
    visit("evidence", evidence);
  }
};

struct Interval {
  Matrix lower;
  Matrix upper;
};

/// Matrices have a row for each series, and a column for each step ahead.
struct Forecast {
  Matrix mean;    ///< The point forecast, fitted for the least absolute error.
  Matrix spread;  ///< The size of error to expect, before calibration.
  Vector floor;   ///< What each series stays above: zero, or minus infinity.
  Calibration calibration;

  /// The band that should hold a share `level`, such as 0.8, of the outcomes.
  Interval interval(double level) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("mean", mean);
    visit("spread", spread);
    visit("floor", floor);
    visit("calibration", calibration);
  }

  Value to_value() const;
  static Forecast from_value(const Value& value);
};

}}
