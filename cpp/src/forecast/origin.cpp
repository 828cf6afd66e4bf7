#include "origin.hpp"

#include <algorithm>
#include <cmath>

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// With one value nothing is known of the changes, so they are taken to be this share of it.
constexpr double lone_value_spread = 0.25;

/// The least one-step spread, in typical changes. A straight line has no errors, and its later
/// errors would otherwise be divided by zero.
constexpr double least_sigma = 0.02;

/// From this many values on, a series has autoregressions of its own.
constexpr Index long_window = 300;

/// Effects that were learned from n values are kept for n / staleness more origins, and
/// autoregressions for half as many.
constexpr Index staleness = 6;

/// Far ahead, the autoregressions return to the mean of this many last values, rounded up to whole
/// cycles.
constexpr Index fewest_for_mean = 168;

constexpr double largest_alternative = 8;

/// A series whose level is within this many typical changes of zero has skewed errors.
constexpr double noisy_level = 8;

double seasonal_naive_error(const Values& values, Index season_length) {
  const Index pairs = values.size() - season_length;
  return (values.tail(pairs) - values.head(pairs)).abs().mean();
}

/// `level` is in units of a typical change.
Kind kind_of(const Adjusted& adjusted, double level) {
  if (adjusted.zero_share >= 0.8) return Kind::nearly_all_zeros;
  if (adjusted.zero_share >= 0.5) return Kind::many_zeros;
  if (adjusted.is_sparse()) return Kind::some_zeros;
  return adjusted.parts.nonnegative && level < noisy_level ? Kind::noisy : Kind::smooth;
}

}  // namespace

Origin OriginReader::at(Index end, Index horizon) {
  const bool first_release = recipe_.revision == 1;
  if (!first_release && end >= effects_expire_) {
    const Index known = std::min(end, recipe_.memory(true));
    effects_expire_ = end + 1 + (known / staleness);
    effects_ =
        Effects(data_, recipe_, end, std::min(effects_expire_, data_.values.rows()) + horizon);
  }
  const Adjusted adjusted = first_release
                                ? remove_first_components(data_, end, horizon, recipe_)
                                : remove_components(data_, end, horizon, recipe_, effects_);
  const Decomposition& parts = adjusted.parts;
  const Index season = recipe_.main_season();

  const bool lone = parts.count() == 1;
  Values values = filled(parts.rest).replicate(lone ? 2 : 1, 1);
  const Index count = values.size();
  const double change = differences(values).abs().mean();
  const double unit = change + (1e-9 * values.abs().mean()) + 1e-100;
  values /= unit;
  using Trend = LevelAndTrend::Trend;
  const Trend trend = adjusted.is_sparse() ? Trend::none : Trend::whole_if_steady;
  const LevelAndTrend smoothing(values, first_release ? Trend::half : trend);
  const bool has_cycle = parts.count() > season;
  const double naive_error =
      std::max(has_cycle ? seasonal_naive_error(filled(adjusted.values), season) / unit : 1, 0.1);

  Origin origin;
  origin.shape = Shape(values, smoothing, adjusted.season_strength, naive_error);
  origin.naive_error = naive_error * unit * parts.unit;
  origin.lowest = parts.lowest;
  origin.highest = parts.highest;
  origin.steps_unseen = end - 1 - parts.rows[parts.count() - 1];
  origin.nonnegative = parts.nonnegative;
  origin.flat = change < 1e-3 * unit;
  origin.counts = adjusted.counts;
  if (!first_release) origin.kind = kind_of(adjusted, smoothing.level);

  // The season was fitted to these same values, which hides a share of their noise.
  const double hidden = adjusted.season_strength * (season - 1) / count;
  double sigma = origin.flat ? 0 : smoothing.sigma * std::sqrt((1 + hidden) / (1 - hidden));
  if (!origin.flat && !first_release) sigma = std::max(sigma, least_sigma);
  if (lone) sigma = lone_value_spread * std::abs(smoothing.level);
  const Values ahead = Values::LinSpaced(horizon, 1, horizon) + origin.steps_unseen;
  const Values wandering = (ahead - 1) * smoothing.speed * smoothing.speed;
  origin.base = smoothing.level + smoothing.rise(origin.steps_unseen, horizon);
  origin.spread = sigma * (1 + (wandering * (1 + (ahead / count)))).sqrt();
  if (!first_release && !origin.flat && count >= std::max(long_window, 3 * season) &&
      origin.steps_unseen < count) {
    continue_by_autoregression(adjusted, values, unit, smoothing, origin);
  }
  origin.base = parts.restored(origin.base * unit) * adjusted.open;
  origin.scale = parts.removed.factor.tail(horizon) * unit * parts.unit * adjusted.open;
  origin.spread *= origin.scale * parts.widening;
  return origin;
}

/// Averages two autoregressions, of the values without and with their seasons, each around the
/// trend's line. Far ahead they give way to the level and trend, which `origin` holds on entry.
void OriginReader::continue_by_autoregression(const Adjusted& adjusted, const Values& values,
                                              double unit, const LevelAndTrend& smoothing,
                                              Origin& origin) {
  const Index count = values.size();
  const Index horizon = origin.base.size();
  const Index steps = origin.steps_unseen + horizon;
  const Index main = recipe_.main_season();
  const Index longest = std::min(recipe_.seasons.back(), count);
  const Index anchor = std::min(count, round_up(fewest_for_mean, longest));
  const Values line = smoothing.drift * Values::LinSpaced(count, 1 - count, 0);
  const Values rise = smoothing.rise(origin.steps_unseen, horizon);
  const Values& factor = adjusted.seasons.factor;
  const Values offset = adjusted.seasons.offset / unit;

  Values plain = values - line;
  Values seasonal = (values * factor.head(count)) + offset.head(count) - line;
  const double plain_mean = plain.tail(anchor).mean();
  const double seasonal_mean = seasonal.tail(anchor).mean();
  plain -= plain_mean;
  seasonal -= seasonal_mean;
  if (const Index end = adjusted.parts.rows[count]; end >= autoregressions_expire_) {
    const Values& known = adjusted.parts.rest;
    const Index longer = longest > main ? longest : 0;
    autoregressions_expire_ = end + 1 + (count / (2 * staleness));
    without_seasons_ = Autoregression(plain, known, seasonal_lags(main, 3, 0, count));
    with_seasons_ = Autoregression(seasonal, known, seasonal_lags(main, 6, longer, count));
  }
  const Values from_plain =
      without_seasons_.continuation(plain, steps).tail(horizon) + plain_mean + rise;
  Values from_seasonal =
      with_seasons_.continuation(seasonal, steps).tail(horizon) + seasonal_mean + rise;
  from_seasonal = (from_seasonal - offset.tail(horizon)) / factor.tail(horizon);
  // The seasonal autoregression is dropped if it has few cycles to learn from, or if the season is
  // a calendar year, which fixed lags do not follow.
  if (count < 8 * main || recipe_.is_year(main)) from_seasonal = from_plain;

  const Values ahead = Values::LinSpaced(horizon, 1, horizon) + origin.steps_unseen;
  const Values trust = 1 / (1 + (3 * ahead / count).square());
  const Values level = origin.base;
  origin.base += trust * (((from_plain + from_seasonal) / 2) - level);
  origin.spread += trust * (without_seasons_.spread(steps).tail(horizon) - origin.spread);
  origin.alternatives.resize(horizon, Origin::alternative_count);
  origin.alternatives << level - origin.base, from_seasonal - from_plain,
      plain.tail(main).mean() + plain_mean + rise - origin.base,
      plain.tail(std::min(count, 4 * anchor)).mean() + plain_mean + rise - origin.base;
  // A path far from the base path does not suit this series, so its distance is squashed.
  flat(origin.alternatives) =
      largest_alternative * (flat(origin.alternatives) / largest_alternative).tanh();
}

}}
