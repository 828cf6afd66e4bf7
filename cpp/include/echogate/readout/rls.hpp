#pragma once

#include "echogate/readout/fitted_readout.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Recursive least squares: ridge in which every new row multiplies the weight of all earlier
/// rows, and the penalty, by `forgetting`.
///
/// It updates the problem's triangular factor, not the inverse Gram matrix, so rounding cannot
/// destroy it. The penalty stops fading at about 1e-8 of `reg`, which bounds the weights in
/// directions that the input has ceased to excite.
struct RLS : ReadoutDefaults {
  static constexpr auto kind = "RLS";
  double forgetting;
  double reg;
  bool fit_intercept;

  explicit RLS(double kept = 1, double penalty = 1e-3, bool with_intercept = true)
      : forgetting(kept), reg(penalty), fit_intercept(with_intercept) {}

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("forgetting", forgetting);
    visit("reg", reg);
    visit("fit_intercept", fit_intercept);
  }

  void check() const;
  bool needs_order() const { return forgetting < 1; }
  void train(FittedReadout& fitted, const TrainingSet& data) const;
  void learn_one(FittedReadout& fitted, Vector& row) const;

 private:
  void solve(FittedReadout& fitted) const;
};

}}
