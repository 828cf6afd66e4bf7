#pragma once

#include "core/scaler.hpp"
#include "echogate/nn/layer.hpp"
#include "readout/fitted_readout.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The last stage of a GRNReadout. From ridge's outputs r, then components z, it gives
///
///   r + trust * blend * (mean of the networks(z, context) - r),
///
/// where trust falls from 1 to 0 as the length of (z, context) goes from `reach` to twice that.
struct GRNHead : Head {
  std::vector<nn::Layer<double>> networks;  ///< None, if the blend is all ridge.
  Vector blend;
  double reach = 1;  ///< The greatest length seen in training.
  Scaler context;

  Index inputs() const override { return outputs() + components(); }
  Index outputs() const override { return blend.size(); }
  Index context_size() const override { return context.cols(); }
  Index components() const { return networks.empty() ? 0 : networks.front().input_size(); }

  Evaluator evaluator() const override;

  Value to_value() const override { return write_fields(*this); }

  /// Throws std::invalid_argument unless the parts fit together.
  static std::shared_ptr<const Head> load(const Value& value);
  void check() const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("networks", networks);
    visit("blend", blend);
    visit("reach", reach);
    visit("context", context);
  }
};

}}
