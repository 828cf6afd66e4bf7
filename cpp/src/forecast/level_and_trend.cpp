#include "level_and_trend.hpp"

#include <algorithm>
#include <cmath>

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr double usual_damping = 0.95;
constexpr double steady_damping = 0.995;

double least_squares_slope(const Eigen::Ref<const Values>& values) {
  const auto count = static_cast<double>(values.size());
  double sum = 0;
  for (Index step = 0; step < values.size(); ++step) {
    sum += (values[step] - values[0]) * (step - ((count - 1) / 2));
  }
  return 12 * sum / (count * ((count * count) - 1));
}

/// How steady the trend is, from 0 to 1. It is 0 if any third of the values has under 0.4 of the
/// whole `slope`, and 1 if each third has over 0.8 of it.
double steadiness_of_trend(const Values& values, double slope) {
  const Index third = values.size() / 3;
  if (third < 4) return 0;
  double least = 1;
  for (Index part = 1; part <= 3; ++part) {
    const double own = least_squares_slope(values.segment(values.size() - (part * third), third));
    least = std::min(least, own * slope / ((slope * slope) + tiny));
  }
  return std::clamp((least - 0.4) / 0.4, 0.0, 1.0);
}

}  // namespace

LevelAndTrend::LevelAndTrend(const Values& values, Trend trend)
    : slope(least_squares_slope(values)) {
  const double steadiness =
      trend == Trend::whole_if_steady ? steadiness_of_trend(values, slope) : 0;
  drift = trend == Trend::none ? 0 : slope * (1 + steadiness) / 2;
  damping = usual_damping + (steadiness * (steady_damping - usual_damping));
  const Bank speeds{0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1};
  const Index count = values.size();

  // Each smoother starts from a mean of the first values, with its own weights reversed in time.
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
  for (Index k = 0; k < smoothers; ++k) {
    weights[k] = std::pow(squares.minCoeff() / squares[k], 0.5 * count);
  }
  if (trend == Trend::none) {  // a normal likelihood overrates the few large values
    weights = weights.pow(0.3) * (-10 * (speeds - 0.1).abs()).exp();
  }
  weights /= weights.sum();
  level = (weights * levels).sum();
  speed = (weights * speeds).sum();
  sigma = std::sqrt((weights * squares).sum() / (count - 1));
}

Values LevelAndTrend::rise(Index unseen, Index horizon) const {
  Values path(horizon);
  double fading = std::pow(damping, unseen);
  for (double& value : path) {
    fading *= damping;
    value = drift * damping * (1 - fading) / (1 - damping);
  }
  return path;
}

}}
