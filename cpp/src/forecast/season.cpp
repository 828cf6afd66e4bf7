#include "season.hpp"

#include <algorithm>
#include <cmath>

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr double cycle_decay = 0.8;
constexpr double gap_weight = 1e-3;
constexpr double shrinkage = 1.5;
constexpr double tiny = 1e-300;

/// Entry k is centred on step k + length / 2. An even length averages two neighbouring means.
Values moving_average(const Values& values, Index length) {
  Values sums(values.size() - length + 1);
  sums[0] = values.head(length).sum();
  for (Index k = 1; k < sums.size(); ++k) {
    sums[k] = sums[k - 1] + (values[k + length - 1] - values[k - 1]);
  }
  if (length % 2 == 1) return sums / length;
  return (sums.head(sums.size() - 1) + sums.tail(sums.size() - 1)) / (2 * length);
}

Values centred_differences(const Values& values) {
  const Values changes = differences(values);
  return changes - changes.mean();
}

/// The correlation of centred values with themselves, `lag` steps later.
double autocorrelation(const Values& values, Index lag) {
  const auto earlier = values.head(values.size() - lag);
  const auto later = values.tail(values.size() - lag);
  return 2 * (earlier * later).sum() / (earlier.square().sum() + later.square().sum() + tiny);
}

}  // namespace

Season::Season(const Values& values, Index length, Form form) {
  if (length < 2 || values.size() < 2 * length) return;
  const Values whole = filled(values);
  multiplicative_ = form == Form::multiplicative_if_positive && whole.minCoeff() > 0;
  const Values trend = moving_average(whole, length);
  const Index first = length / 2;
  Values distances = whole.segment(first, trend.size()) - trend;
  if (multiplicative_) distances /= trend.max(tiny);

  indices_.resize(length);
  double total_weight = 0;
  double scatter = 0;
  double inverse_cycles = 0;  // 1 over the effective number of cycles
  double decay = 1;
  for (Index latest = trend.size() - 1; latest >= trend.size() - length; --latest) {
    double weights = 0;
    double squared_weights = 0;
    double mean = 0;
    for (Index k = latest; k >= 0; k -= length) {
      decay = k == latest ? 1 : decay * cycle_decay;
      const double weight = decay * (std::isnan(values[first + k]) ? gap_weight : 1);
      const double surprise = distances[k] - mean;
      weights += weight;
      squared_weights += weight * weight;
      mean += surprise * (weight / weights);
      scatter += weight * surprise * (distances[k] - mean);
    }
    indices_[(first + latest) % length] = mean;
    total_weight += weights;
    inverse_cycles += squared_weights / (weights * weights * length);
  }
  indices_ -= indices_.mean();

  if (inverse_cycles > 0.9) {  // one cycle of distances cannot tell noise from season
    strength_ = autocorrelation(centred_differences(whole), length);
  } else {
    const double noise = scatter / total_weight * inverse_cycles / (1 - inverse_cycles);
    strength_ = 1 - (shrinkage * noise / ((indices_.square().sum() / (length - 1)) + tiny));
  }
  strength_ = std::clamp(strength_, 0.0, 1.0);
  indices_ *= strength_;
}

Values Season::adjusted(Values values) const {
  for (Index phase = 0; phase < indices_.size(); ++phase) {
    const double added = offset(phase);
    const double multiplied = factor(phase);
    for (Index step = phase; step < values.size(); step += indices_.size()) {
      values[step] = (values[step] - added) / multiplied;
    }
  }
  return values;
}

Index find_season_length(const Batch& series) {
  constexpr Index longest = 400;
  constexpr Index most_series = 200;
  Values sums = Values::Zero(longest + 2);
  Values pairs = sums;
  for (Index k = 0; k < size_of(series); k += divide_up(size_of(series), most_series)) {
    const Index count = std::min(series[k].rows(), window_length(longest));
    if (count < 8) continue;
    const Values changes =
        centred_differences(filled(Window(series[k], 0, series[k].rows() - count, count).values));
    for (Index lag = 1; lag <= std::min(longest, count / 2) + 1; ++lag) {
      sums[lag] += autocorrelation(changes, lag) * (changes.size() - lag);
      pairs[lag] += changes.size() - lag;
    }
  }

  // A season is a peak, over four standard errors high, that follows a trough. Its multiples are
  // peaks too, so a longer one needs clearly more evidence, summed over its pairs. Differenced
  // noise peaks at lag 2, so a true season of 2 is found as 4.
  const Values correlation = sums / pairs.max(1);
  Index best = 1;
  double to_beat = 0;
  for (Index lag = 3; lag <= longest && pairs[lag + 1] > 0; ++lag) {
    const double height = correlation[lag];
    const double chance = std::clamp(4 / std::sqrt(pairs[lag]), 0.1, 0.7);
    if (sums[lag] > to_beat &&
        height > std::max({chance, correlation[lag - 1], correlation[lag + 1]}) &&
        correlation.segment(1, lag).minCoeff() < height / 2) {
      best = lag;
      to_beat = (1.1 * sums[lag]) + (2 * std::sqrt(pairs[lag]));
    }
  }
  return best;
}

}}
