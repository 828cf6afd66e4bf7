#pragma once

#include "echogate/core/options.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Minimises |F w + c - y|^2 + reg |w|^2, summed over rows, with c unpenalised.
///
/// Uses Cholesky where the penalty allows, and a streamed QR otherwise. reg = 0 gives the
/// smallest least-squares solution; "auto" cross-validates over blocks of time.
struct StandardRidge {
  static constexpr auto kind = "StandardRidge";
  OrAuto<double> reg;
  bool fit_intercept;

  explicit StandardRidge(OrAuto<double> penalty = {}, bool with_intercept = true)
      : reg(penalty), fit_intercept(with_intercept) {}

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("reg", reg);
    visit("fit_intercept", fit_intercept);
  }
};

/// Recursive least squares: ridge in which every new row multiplies the weight of all earlier
/// rows, and the penalty, by `forgetting`.
///
/// It updates the problem's triangular factor, not the inverse Gram matrix, so rounding cannot
/// destroy it. The penalty stops fading at about 1e-8 of `reg`, which bounds the weights in
/// directions that the input has ceased to excite.
struct RLS {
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
};

/// Least mean squares: after each row, w += learning_rate * error * f, where f includes the
/// intercept's 1. `normalized` divides the step by |f|^2, which makes any rate below 2 stable.
struct LMS {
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
};

/// Ridge, blended with gated residual networks on the features' leading principal components.
///
/// Time is cut into blocks, which are dealt to `n_folds` folds. Each fold is held out from one
/// network and from one ridge fit, and each output's blend is the one that best predicts the
/// held-out rows: where the networks do not help, the readout is ridge alone. Far from the
/// training data, their share fades to nothing.
///
/// The networks' training data is held in memory, so that part grows with the rows to `max_rows`.
struct GRNReadout {
  static constexpr auto kind = "GRNReadout";
  static constexpr bool fit_intercept = true;

  Index hidden_size = 32;
  Index n_components = 64;
  Index n_blocks = 1;
  Index n_folds = 4;
  double dropout = 0;
  OrAuto<Index> max_epochs;  ///< "auto": 200, or fewer where there are many rows.
  Index batch_size = 64;
  double learning_rate = 1e-2;
  double weight_decay = 1e-2;
  std::optional<Index> patience = 100;
  Index max_rows = 100'000;  ///< The networks see a random sample of this many; ridge sees all.
  OrAuto<double> reg;        ///< Ridge's penalty.

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("hidden_size", hidden_size);
    visit("n_components", n_components);
    visit("n_blocks", n_blocks);
    visit("n_folds", n_folds);
    visit("dropout", dropout);
    visit("max_epochs", max_epochs);
    visit("batch_size", batch_size);
    visit("learning_rate", learning_rate);
    visit("weight_decay", weight_decay);
    visit("patience", patience);
    visit("max_rows", max_rows);
    visit("reg", reg);
  }
};

/// How features become outputs.
using Readout = std::variant<StandardRidge, RLS, LMS, GRNReadout>;

}}
