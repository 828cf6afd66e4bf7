#include "shape.hpp"

#include <cmath>

namespace echogate { inline namespace ECHOGATE_ABI {

Shape::Shape(const Values& values, const LevelAndTrend& smoothing, double season_strength,
             double naive_error) {
  const auto recent = [&](Index step) {
    return values[std::max<Index>(0, values.size() - steps + step)];
  };
  for (Index step = 0; step < steps; ++step) {
    changes[step] = std::asinh(recent(step) - recent(step - 1));
    distances[step] = std::asinh((recent(step) - smoothing.level) / 2);
  }
  const Values all_changes = differences(values);
  const Index count = all_changes.size();
  const double mean_change = all_changes.mean();
  const double deviation = std::sqrt((all_changes - mean_change).square().mean());
  const double t_statistic = mean_change / (deviation + 1e-9) * std::sqrt(count);
  linear_terms << smoothing.levels - smoothing.level, 4 * smoothing.slope, 4 * mean_change;
  linear_terms = linear_terms.max(-9).min(9);
  trend = {std::tanh(t_statistic / 3), std::tanh(2 * smoothing.slope)};
  sign_free_terms = {smoothing.speed, season_strength,
                     std::tanh(4 / (std::abs(smoothing.level) + 1))};
  sign_free_terms = (2 * sign_free_terms) - 1;

  const auto recent_size = [&](Index last) {
    return std::log(0.1 + all_changes.tail(std::min(last, count)).abs().mean());
  };
  spread_terms << sign_free_terms, std::abs(trend[1]), std::log(count), recent_size(6),
      recent_size(steps), std::log(0.1 + smoothing.sigma), std::log(naive_error);
}

}}
