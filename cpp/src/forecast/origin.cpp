#include "origin.hpp"

#include <algorithm>
#include <cmath>

#include "covariates.hpp"
#include "forecast/panel.hpp"
#include "season.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr double damping = 0.95;

/// With one value nothing is known of the changes, so they are taken to be this share of it.
constexpr double lone_value_spread = 0.25;

double least_squares_slope(const Values& values) {
  const auto count = static_cast<double>(values.size());
  double sum = 0;
  for (Index step = 0; step < values.size(); ++step) {
    sum += (values[step] - values[0]) * (step - ((count - 1) / 2));
  }
  return 12 * sum / (count * ((count * count) - 1));
}

/// Exponential smoothers of several speeds, averaged by their likelihood. They drift at half the
/// window's slope, as in the Theta method.
struct Smoothing {
  using Bank = Eigen::Array<double, Shape::smoothers, 1>;

  double slope, drift;
  Bank levels = Bank::Zero();
  double level, speed, sigma;

  explicit Smoothing(const Values& values) : slope(least_squares_slope(values)), drift(slope / 2) {
    const Bank speeds{0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1};
    const Index count = values.size();

    // Each starts from the mean of the first values, as it would weigh them going backwards.
    Bank weights = Bank::Ones();
    Bank total = Bank::Zero();
    for (Index step = 0; step < std::min<Index>(count, 400); ++step) {  // no denormal weights
      levels += weights * (values[step] - (drift * step));
      total += weights;
      weights *= 1 - speeds;
    }
    levels /= total;

    Bank squares = Bank::Constant(1e-12);
    for (Index step = 1; step < count; ++step) {
      const Bank errors = (values[step] - drift) - levels;
      levels += drift + (speeds * errors);
      squares += errors.square();
    }
    for (Index k = 0; k < Shape::smoothers; ++k) {
      weights[k] = std::pow(squares.minCoeff() / squares[k], 0.5 * count);
    }
    weights /= weights.sum();
    level = (weights * levels).sum();
    speed = (weights * speeds).sum();
    sigma = std::sqrt((weights * squares).sum() / (count - 1));
  }
};

Shape shape_of(const Values& values, const Smoothing& smoothing, double season_strength) {
  Shape shape;
  const auto recent = [&](Index step) {
    return values[std::max<Index>(0, values.size() - Shape::steps + step)];
  };
  for (Index step = 0; step < Shape::steps; ++step) {
    shape.changes[step] = std::asinh(recent(step) - recent(step - 1));
    shape.distances[step] = std::asinh((recent(step) - smoothing.level) / 2);
  }
  const Values changes = differences(values);
  const double mean_change = changes.mean();
  const double deviation = std::sqrt((changes - mean_change).square().mean());
  const double t_statistic = mean_change / (deviation + 1e-9) * std::sqrt(changes.size());
  shape.leanings << smoothing.levels - smoothing.level, 4 * smoothing.slope, 4 * mean_change;
  shape.leanings = shape.leanings.max(-9).min(9);
  shape.trend = {std::tanh(t_statistic / 3), std::tanh(2 * smoothing.slope)};
  shape.character = {smoothing.speed, season_strength,
                     std::tanh(4 / (std::abs(smoothing.level) + 1))};
  shape.character = (2 * shape.character) - 1;
  return shape;
}

double seasonal_naive_error(const Values& values, Index season_length) {
  const Index pairs = values.size() - season_length;
  return (values.tail(pairs) - values.head(pairs)).abs().mean();
}

}  // namespace

Origin::Origin(const SeriesView& series, const SeriesView& covariates, const SeriesView& future,
               Index horizon, Index season_length)
    : base(horizon), scale(horizon), spread(horizon) {
  const Index end = observed_length(series);
  const bool has_covariates = covariates.cols() > 0;
  const auto start_of = [&](Index length) {
    Index row = std::max<Index>(0, end - length);
    while (std::isnan(series(row, 0))) ++row;
    return row;
  };
  const Index first = start_of(window_length(season_length, has_covariates));
  const Window window(series, 0, first, end - first, has_covariates);
  const SeriesView past = has_covariates ? covariates.middle_rows(first, end - first) : covariates;
  const CovariateEffect effect =
      covariate_effect(window.values, past, future, horizon, season_length);

  const Index recent = end - start_of(window_length(season_length));
  Values values = window.values.tail(recent) - effect.past.tail(recent);
  const bool lone = recent == 1;
  if (lone) values = Values::Constant(2, values[0]);
  const Index count = values.size();
  lowest = window.lowest;
  highest = window.highest;
  steps_unseen = series.rows() - end;
  nonnegative = !(window.values.tail(recent) < 0).any();

  const Season season(values, season_length, Season::Form::multiplicative_if_positive);
  Values adjusted = filled(season.adjusted(values));
  const double change = differences(adjusted).abs().mean();
  const double unit = change + (1e-9 * adjusted.abs().mean()) + 1e-100;
  adjusted /= unit;
  const Smoothing smoothing(adjusted);
  shape = shape_of(adjusted, smoothing, season.strength());
  flat = change < 1e-3 * unit;
  naive_error = count > season_length ? seasonal_naive_error(filled(values), season_length) : unit;
  naive_error = std::max(naive_error, 0.1 * unit) * window.unit;

  // The season was fitted to these same values, which hides a share of their noise.
  const double hidden = season.strength() * (season_length - 1) / count;
  double sigma = flat ? 0 : smoothing.sigma * std::sqrt((1 + hidden) / (1 - hidden));
  if (lone) sigma = lone_value_spread * std::abs(smoothing.level);
  double fading = std::pow(damping, steps_unseen);
  for (Index step = 0; step < horizon; ++step) {
    const Index ahead = steps_unseen + step + 1;
    const Index phase = count - 1 + ahead;
    fading *= damping;
    const double path =
        smoothing.level + (smoothing.drift * damping * (1 - fading) / (1 - damping));
    const double size = unit * season.factor(phase);
    const double wandering = (ahead - 1) * smoothing.speed * smoothing.speed;
    base[step] = ((path * size) + season.offset(phase) + effect.future[step]) * window.unit;
    scale[step] = size * window.unit;
    spread[step] = size * sigma * window.unit *
                   std::sqrt(1 + (wandering * (1 + (static_cast<double>(ahead) / count))));
  }
}

}}
