#pragma once

#include "calibration.hpp"
#include "core/scaler.hpp"
#include "echogate/forecast/forecaster.hpp"
#include "forecast/panel.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

extern template Value to_value(const ForecasterOptions&);
extern template ForecasterOptions from_value(const Value&);

/// All that a Forecaster has learned. It cannot be copied or moved, as `panel` views `history`.
struct FittedForecaster {
  ForecasterOptions options;
  Recipe recipe;
  Scaler static_scaler;

  /// The weights of an origin's alternative paths, in a row for each step ahead; or empty.
  Matrix blend;

  std::vector<Member> members;  ///< They learn what the blend leaves.

  /// The GRN readout. It predicts the members' remaining error, in units of `network_scale`, from
  /// the first member's features.
  FittedReadout network;
  Vector network_scale;

  SpreadModel spread_model;
  std::vector<Calibration> calibrations;  ///< One for each kind of series.
  History history;
  Panel panel;
  Value labels;  ///< What Python adds to a file: dates and column names. Kept, but not used.

  FittedForecaster() = default;
  FittedForecaster(const FittedForecaster&) = delete;
  FittedForecaster& operator=(const FittedForecaster&) = delete;

  /// The static covariates as the members see them.
  Matrix standardized(Matrix statics) const;

  /// What the alternative paths add to the base paths.
  Matrix blend_outputs(const Cases& cases) const;

  /// What the network adds to the members' mean. `table` is the first member's, and `statics` are
  /// standardised.
  Matrix network_outputs(const Matrix& table, const Cases& cases, const Matrix& statics) const;
};

/// Draws the members of a model that has its options, recipe and scaler, and fits its readouts and
/// calibration to a checked panel.
void train(FittedForecaster& model, const Panel& panel);

/// `panel` and `future` are checked, and of the kind that the model was fitted on.
Forecast continue_series(const FittedForecaster& model, const Panel& panel, const Batch& future);

}}
