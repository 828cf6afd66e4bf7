#pragma once

#include "echogate/readout/readouts.hpp"
#include "echogate/reservoir/options.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The defaults were chosen on windows cut from the training parts of M1, M3 and Tourism.
struct ForecasterOptions : ReservoirOptions {
  ForecasterOptions();

  Index horizon = 1;

  /// The steps in one cycle, or 1 for none. Empty: found from the series.
  std::optional<Index> season_length;

  /// How many reservoirs are averaged. Every second one sees falling series upside down, so that
  /// it cannot learn that everything rises.
  Index ensemble = 2;

  /// The penalty of the ridge readouts, which pulls the forecast towards the base path.
  double reg = 50;

  /// Learns what the ridge readouts leave, with the static covariates as its context. Left to
  /// itself, there is one if at least 20 series have static covariates.
  OrAuto<std::optional<GRNReadout>> readout;

  /// Whether a series with no negative value in its window is forecast to stay so.
  bool nonnegative = true;

  std::optional<Index> n_threads;
  std::optional<Index> random_state;

  /// Throws std::invalid_argument if an option is out of range.
  void check() const;

  template <class Visitor>
  void fields(Visitor& visit) {
    ReservoirOptions::fields(visit);
    visit("horizon", horizon);
    visit("season_length", season_length);
    visit("ensemble", ensemble);
    visit("reg", reg);
    visit("readout", readout);
    visit("nonnegative", nonnegative);
    visit("n_threads", n_threads);
    visit("random_state", random_state);
  }
};

/// Series of one frequency and any lengths, with what else is known of them.
struct Panel {
  Batch series;                         ///< One column each, oldest first. NaN marks a gap.
  Batch covariates = {};                ///< None, or for each series a row for each of its steps.
  Matrix statics = {};                  ///< Empty, or a row for each series.
  std::vector<std::string> names = {};  ///< Empty, or what to call each series.

  Index size() const { return size_of(series); }
  Index covariate_count() const { return covariates.empty() ? 0 : covariates.front().cols(); }

  /// For messages: "series 'north'", or "series 3".
  std::string label(Index index) const;

  /// Throws std::invalid_argument, naming the series, unless the parts fit together, nothing is
  /// infinite, and every series has a value.
  void check() const;

  /// The same for the covariates of the `horizon` steps after each series, which has no gaps.
  void check_future(const Batch& future, Index horizon) const;
};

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
