#pragma once

#include "echogate/readout/fitted_readout.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Least mean squares: after each row, w += learning_rate * error * f, where f includes the
/// intercept's 1. `normalized` divides the step by |f|^2, which makes any rate below 2 stable.
struct LMS : ReadoutDefaults {
  static constexpr auto kind = "LMS";
  double learning_rate;
  bool normalized;
  bool fit_intercept;

  explicit LMS(double rate = 0.5, bool normalize = true, bool with_intercept = true)
      : learning_rate(rate), normalized(normalize), fit_intercept(with_intercept) {}

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("learning_rate", learning_rate);
    visit("normalized", normalized);
    visit("fit_intercept", fit_intercept);
  }

  void check() const;
  static bool needs_order() { return true; }
  void train(FittedReadout& fitted, const TrainingSet& data) const;
  void learn_one(FittedReadout& fitted, Vector& row) const;

 private:
  void descend(LinearModel& model, const double* row, double weight) const;
};

}}
