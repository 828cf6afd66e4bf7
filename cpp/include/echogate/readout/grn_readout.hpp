#pragma once

#include "echogate/readout/fitted_readout.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Ridge, blended with gated residual networks on the features' leading principal components.
///
/// Time is cut into blocks, which are dealt to `n_folds` folds. Each fold is held out from one
/// network and from one ridge fit, and each output's blend is the one that best predicts the
/// held-out rows: where the networks do not help, the readout is ridge alone. Far from the
/// training data, their share fades to nothing.
///
/// Beyond ridge's, memory grows as min(rows, max_rows) * (n_components + 2 outputs + context).
struct GRNReadout : ReadoutDefaults {
  static constexpr auto kind = "GRNReadout";
  static constexpr bool incremental = false;
  static constexpr bool takes_context = true;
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

  void check() const;
  void train(FittedReadout& fitted, const TrainingSet& data) const;
  static std::shared_ptr<const Head> load_head(const Value& value);
};

}}
