#include "season_search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "dates.hpp"
#include "season.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// Calls `visit(index, values)` with the last `steps` values of up to 200 series, evenly spread.
template <class Visit>
void for_sample_of(const Batch& series, Index steps, const Visit& visit) {
  for (Index k = 0; k < size_of(series); k += divide_up(size_of(series), 200)) {
    const Index count = std::min(series[k].rows(), steps);
    visit(k, Window(series[k], 0, series[k].rows() - count, count).values);
  }
}

double mean_change_over(const Values& values, Index lag) {
  const Values changes =
      (values.tail(values.size() - lag) - values.head(values.size() - lag)).abs();
  return changes.isNaN().select(0, changes).sum() / std::max<Index>((!changes.isNaN()).count(), 1);
}

}  // namespace

Index find_season_length(const Batch& series) {
  constexpr Index longest = 400;
  Values sums = Values::Zero(longest + 2);
  Values pairs = sums;
  for_sample_of(series, 8 * longest, [&](Index, const Values& values) {
    if (values.size() < 8) return;
    Values changes = differences(filled(values));
    const double limit = 5 * usual_size(changes.abs());  // so that one jump does not decide
    changes = changes.max(-limit).min(limit);
    changes -= changes.mean();
    for (Index lag = 1; lag <= std::min(longest, values.size() / 2) + 1; ++lag) {
      sums[lag] += autocorrelation(changes, lag) * (changes.size() - lag);
      pairs[lag] += changes.size() - lag;
    }
  });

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

Index find_longer_season(const Batch& series, Index main, bool week_is_offered) {
  constexpr Index most_cycles = 14;
  constexpr Index week = 7;
  Values dips = Values::Zero(most_cycles + 1);  // in the logarithm of the naive forecast's error
  Values cycles = dips;
  for_sample_of(series, 26 * week * main, [&](Index, const Values& values) {
    const Index length = values.size() / main;
    const Index most = std::min(most_cycles, length / 2);
    if (most < 2) return;
    Values errors = Values::Ones(most + 2);
    for (Index k = 1; k <= most + 1; ++k) errors[k] = mean_change_over(values, k * main);
    errors = (errors + (1e-3 * errors.tail(most + 1).maxCoeff()) + tiny).log();
    for (Index k = 2; k <= most; ++k) {
      dips[k] += (((errors[k - 1] + errors[k + 1]) / 2) - errors[k]) * (length - k);
      cycles[k] += length - k;
    }
  });

  // Each cycle counts as one observation. Multiples of a season dip too, so the shortest wins.
  dips /= cycles.max(1);
  Index best = 1;
  for (Index k = 2; k <= most_cycles && cycles[k] > 0; ++k) {
    const bool offered = week_is_offered && k == week;
    const double chance = offered ? 0.3 / std::sqrt(cycles[k]) : 0.03 + (2 / std::sqrt(cycles[k]));
    if (dips[k] > std::max(chance, 1.5 * dips[best])) best = k;
  }
  return best * main;
}

Index find_week_anchor(const Panel& panel) {
  const Index weekday = ((day_number(panel.times.front()(0, 0)) % 7) + 10) % 7;  // 0 is Monday
  const auto error_with = [&](Index anchor) {
    double error = 0;
    for_sample_of(panel.series, 832, [&](Index index, const Values& values) {
      const Index first = panel.series[index].rows() - values.size();
      std::array<double, 52> last_year;
      last_year.fill(gap);
      for (Index step = 0; step < values.size(); ++step) {
        double& earlier = last_year[week_of_year(panel.times[index](first + step, 0), anchor)];
        const double change = values[step] - std::exchange(earlier, values[step]);
        if (!std::isnan(change)) error += change * change;
      }
    });
    return error;
  };
  Index best = 3 - weekday;
  double to_beat = 0.95 * error_with(best);
  for (const Index anchor : {0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5, -6, 6}) {
    if (const double error = error_with(anchor); error < to_beat) {
      best = anchor;
      to_beat = error;
    }
  }
  return best;
}

}}
