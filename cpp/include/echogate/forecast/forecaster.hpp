#pragma once

#include "echogate/core/archive.hpp"
#include "echogate/forecast/forecast.hpp"
#include "echogate/forecast/forecaster_options.hpp"
#include "echogate/forecast/panel.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

struct FittedForecaster;

/// Forecasts one series or many, with intervals.
///
/// The values before an origin give a base path (level, damped trend, season, covariates) and a
/// scale. Reservoirs read the last scaled values, and a readout for each step ahead, shared by all
/// series, gives the distance from that path. Nothing is learned about any one series, so newer
/// history and new series need no refit.
///
/// Const calls are safe from several threads. Copies are cheap and independent, and a fit that
/// throws leaves the earlier one intact.
class Forecaster : public Persistent<Forecaster> {
 public:
  explicit Forecaster(ForecasterOptions options) : options_(std::move(options)) {}
  explicit Forecaster(Index horizon, std::optional<Index> season_length = {},
                      ForecasterOptions options = {});

  /// What the next `fit` will use.
  ForecasterOptions& options() { return options_; }
  const ForecasterOptions& options() const { return options_; }

  Forecaster& fit(const Panel& panel);
  Forecaster& fit(const SeriesView& series) { return fit(Panel{{series}}); }

  /// What follows the series that were fitted. If they had covariates, `future` holds each one's
  /// next `horizon` rows of them.
  Forecast predict(const Batch& future = {}) const { return predict_from(history(), future); }

  /// What follows newer history, or other series of the same kind.
  Forecast predict_from(const Panel& panel, const Batch& future = {}) const;

  /// The ends of the fitted series. The views last until the next fit.
  const Panel& history() const;

  /// The season that the fit used.
  Index season_length() const;

  Value to_value() const;
  static Forecaster from_value(const Value& value);

 private:
  const FittedForecaster& fitted() const;

  ForecasterOptions options_;
  std::shared_ptr<const FittedForecaster> fitted_;
};

}}
