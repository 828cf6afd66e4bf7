#pragma once

#include "echogate/model/esn.hpp"
#include "reservoir/reservoir.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Which settings the options leave to the fit.
struct OpenSettings {
  bool radius, input_scaling, bias_scaling, leak, feedback_scaling;

  static OpenSettings of(const ESNOptions& options);
};

/// Whether a fit with these options tunes.
bool tunes(const ESNOptions& options);

/// The options with each empty setting filled in.
ESNOptions with_settings(ESNOptions options, const Settings& settings);

/// Turns weights that were drawn with all settings at 1 into those of `settings`.
void apply_settings(Reservoir::Weights& weights, const ESNOptions& options,
                    const Settings& settings);

}}
