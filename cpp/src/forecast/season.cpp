#include "season.hpp"

#include <algorithm>
#include <cmath>

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr double gap_weight = 1e-3;
constexpr double shrinkage = 1.5;
constexpr double smallest_factor = 0.05;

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

}  // namespace

Season::Season(const Values& values, const Values& whole, const std::vector<Index>& phases,
               Index length, Form form, double decay)
    : Component(none(size_of(phases))) {
  if (length < 2 || values.size() < 2 * length) return;
  const bool multiplicative = form == Form::multiplicative_if_positive && whole.minCoeff() > 0;
  const Values trend = moving_average(whole, length);
  const Index first = length / 2;
  Values distances = whole.segment(first, trend.size()) - trend;
  if (multiplicative) distances /= trend.max(tiny);

  Values indices = Values::Zero(length);
  Values weights = Values::Constant(length, tiny);
  Values squared_weights = Values::Zero(length);
  Values recency = Values::Ones(length);
  double scatter = 0;
  for (Index k = trend.size() - 1; k >= 0; --k) {
    const Index phase = phases[first + k];
    const double weight = recency[phase] * (std::isnan(values[first + k]) ? gap_weight : 1);
    const double surprise = distances[k] - indices[phase];
    recency[phase] *= decay;
    weights[phase] += weight;
    squared_weights[phase] += weight * weight;
    indices[phase] += surprise * (weight / weights[phase]);
    scatter += weight * surprise * (distances[k] - indices[phase]);
  }
  indices -= indices.mean();

  const double inverse_cycles = (squared_weights / weights / weights).mean();
  if (inverse_cycles > 0.9) {  // one cycle of distances cannot tell noise from season
    strength = autocorrelation(centred_differences(whole), length);
  } else {
    const double noise = scatter / weights.sum() * inverse_cycles / (1 - inverse_cycles);
    strength = 1 - (shrinkage * noise / ((indices.square().sum() / (length - 1)) + tiny));
  }
  strength = std::clamp(strength, 0.0, 1.0);
  indices *= strength;
  if (multiplicative) indices = (1 + indices).max(smallest_factor);
  Values& pattern = multiplicative ? factor : offset;
  for (Index step = 0; step < pattern.size(); ++step) pattern[step] = indices[phases[step]];
}

std::vector<Index> phases_by_step(const std::vector<Index>& rows, Index length) {
  std::vector<Index> phases(rows.size());
  for (Index step = 1; step < size_of(rows); ++step) {
    const Index phase = phases[step - 1] + rows[step] - rows[step - 1];
    phases[step] = phase < length ? phase : phase % length;
  }
  return phases;
}

double autocorrelation(const Values& centred, Index lag) {
  const auto earlier = centred.head(centred.size() - lag);
  const auto later = centred.tail(centred.size() - lag);
  return 2 * (earlier * later).sum() / (earlier.square().sum() + later.square().sum() + tiny);
}

}}
