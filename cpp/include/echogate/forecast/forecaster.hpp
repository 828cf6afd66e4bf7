#pragma once

#include "echogate/readout/readouts.hpp"
#include "echogate/reservoir/options.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The defaults were chosen on the public collections that the benchmarks list.
struct ForecasterOptions : ReservoirOptions {
  ForecasterOptions();

  Index horizon = 1;

  /// The steps in each season's cycle, or 1 for none. If empty, it is found from the series. With
  /// one season, the fit adds a multiple of it if the series clearly repeat at that length too.
  std::optional<Several<Index>> season_length;

  /// How many reservoirs are averaged. Every second one sees falling series upside down, so that
  /// it cannot learn that everything rises.
  Index ensemble = 2;

  /// The penalty of the ridge readouts, which pulls the forecast towards the base path.
  double reg = 50;

  /// A network that learns the ridge readouts' errors, with the static covariates as its context.
  /// By default there is one if at least 20 series have static covariates.
  OrAuto<std::optional<GRNReadout>> readout;

  /// Whether the forecast stops at zero for a series with no recent negative value.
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

  /// None, or for each series the time of each of its steps and of the horizon's, in seconds since
  /// 1970 on the local clock. With them, seasons follow the calendar and that clock.
  Batch times = {};

  Index size() const { return size_of(series); }
  Index covariate_count() const { return covariates.empty() ? 0 : covariates.front().cols(); }

  /// For messages: "series 'north'", or "series 3".
  std::string label(Index index) const;

  /// Throws std::invalid_argument, naming the series, unless the parts fit together, nothing is
  /// infinite, and every series has a value.
  void check() const;

  /// Checks that the times cover each series and the `horizon` steps after it.
  void check_times(Index horizon) const;

  /// Checks that `future` has the covariates of the `horizon` steps after each series, with no NaN.
  void check_future(const Batch& future, Index horizon) const;
};

/// The errors that a forecaster has made on one kind of series, in units of their spread.
struct Calibration {
  Matrix quantiles;  ///< For each step ahead, at evenly spaced levels from 0 to 1.
  Vector evidence;   ///< For each step ahead, about how many independent errors there were.
  double skew = 0;   ///< The errors' mean.

  /// The quantile at each step ahead. Where there were few errors, it is blended with that of
  /// Student's t distribution with five degrees of freedom.
  Vector at(double level) const;

  /// Throws std::invalid_argument unless this is a usable calibration of `horizon` steps.
  void check(Index horizon) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("quantiles", quantiles);
    visit("evidence", evidence);
    visit("skew", skew);
  }
};

struct Interval {
  Matrix lower;
  Matrix upper;
};

/// What values a series can take, and which calibration describes its errors.
struct Support {
  Index calibration = 0;
  bool nonnegative = false;
  bool counts = false;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("calibration", calibration);
    visit("nonnegative", nonnegative);
    visit("counts", counts);
  }
};

/// Matrices have a row for each series, and a column for each step ahead.
struct Forecast {
  Matrix mean;    ///< The expected value, which adds up over steps and series.
  Matrix median;  ///< The forecast with the least absolute error.

  /// An outcome is the centre plus the spread times a calibrated error, within the support.
  Matrix centre, spread;
  std::vector<Support> supports;
  std::vector<Calibration> calibrations;

  /// What a share `level`, such as 0.9, of the outcomes should not exceed.
  Matrix quantile(double level) const;

  /// The band that should hold a share `level` of the outcomes, and miss as many on each side.
  Interval interval(double level) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("mean", mean);
    visit("median", median);
    visit("centre", centre);
    visit("spread", spread);
    visit("supports", supports);
    visit("calibrations", calibrations);
  }

  Value to_value() const;
  static Forecast from_value(const Value& value);
};

struct FittedForecaster;

/// Forecasts one series or many, with intervals.
///
/// The values before an origin give a base path (covariates, calendar, seasons, level, trend) and a
/// scale. Reservoirs read the last scaled values, and a readout for each step ahead, shared by all
/// series, gives the distance from that path. Nothing is learned about any one series, so newer
/// history and new series need no refit.
///
/// Const calls are safe from several threads. Copies are cheap and independent, and a fit that
/// throws leaves the earlier one intact.
class Forecaster : public Persistent<Forecaster> {
 public:
  explicit Forecaster(ForecasterOptions options) : options_(std::move(options)) {}
  explicit Forecaster(Index horizon, std::optional<Several<Index>> season_length = {},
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

  /// The latest values of the fitted series. The views last until the next fit.
  const Panel& history() const;

  /// The seasons that the fit used, shortest first; and the first of them.
  const std::vector<Index>& seasons() const;
  Index season_length() const { return seasons().front(); }

  Value to_value() const;
  static Forecaster from_value(const Value& value);

 private:
  const FittedForecaster& fitted() const;

  ForecasterOptions options_;
  std::shared_ptr<const FittedForecaster> fitted_;
};

}}
