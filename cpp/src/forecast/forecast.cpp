#include "core/fields.hpp"
#include "echogate/forecast/forecaster.hpp"

#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr Index stored_quantiles = 401;

/// The evidence at which the observed errors and Student's t count the same.
constexpr double prior_evidence = 10;

double quantile(const double* sorted, Index count, double level) {
  const double place = level * static_cast<double>(count - 1);
  const auto below = static_cast<Index>(place);
  const double rise = sorted[std::min(below + 1, count - 1)] - sorted[below];
  return sorted[below] + ((place - static_cast<double>(below)) * rise);
}

/// The t for which P(|T| < t) = level, at five degrees of freedom. With tan a = t / sqrt 5, that
/// probability is (2 / pi) (a + sin a cos a (1 + 2/3 cos^2 a)).
double student_half_width(double level) {
  const double right_angle = std::acos(0.0);
  double low = 0;
  double high = right_angle;
  for (int round = 0; round < 52; ++round) {
    const double angle = (low + high) / 2;
    const double cosine = std::cos(angle);
    const double inside = angle + (std::sin(angle) * cosine * (1 + (2 * cosine * cosine / 3)));
    (inside > level * right_angle ? high : low) = angle;
  }
  return std::sqrt(5.0) * std::tan(low);
}

}  // namespace

Calibration Calibration::of(std::vector<std::vector<double>> errors) {
  const Index horizon = size_of(errors);
  Calibration calibration{Matrix::Zero(horizon, stored_quantiles), Vector::Zero(horizon)};
  parallel_for(horizon, 200.0 * horizon * size_of(errors.front()), [&](Index step) {
    std::vector<double>& sorted = errors[step];
    if (sorted.empty()) return;
    std::sort(sorted.begin(), sorted.end());
    for (Index k = 0; k < stored_quantiles; ++k) {
      calibration.quantiles(step, k) =
          quantile(sorted.data(), size_of(sorted), static_cast<double>(k) / (stored_quantiles - 1));
    }
    // Errors from neighbouring origins overlap in all but one of their steps.
    calibration.evidence[step] = static_cast<double>(sorted.size()) / (step + 1);
  });
  return calibration;
}

Vector Calibration::half_widths(double level) const {
  require(level > 0 && level < 1, "level must lie between 0 and 1, such as 0.8; got ", level);
  const double prior = student_half_width(level);
  Vector widths(evidence.size());
  for (Index step = 0; step < widths.size(); ++step) {
    const double trust = evidence[step] / (evidence[step] + prior_evidence);
    const double widening = 1 + (1 / std::sqrt(std::max(evidence[step], 1.0)));
    const double observed = quantile(quantiles.row(step).data(), quantiles.cols(), level);
    widths[step] = (trust * widening * observed) + ((1 - trust) * prior);
  }
  return widths;
}

void Calibration::check(Index horizon) const {
  const auto are_sizes = [](const auto& values) {
    return values.allFinite() && (values >= 0).all();
  };
  require(quantiles.rows() == horizon && quantiles.cols() > 0 && evidence.size() == horizon &&
              are_sizes(flat(quantiles)) && are_sizes(flat(evidence)),
          "the calibration does not fit a horizon of ", horizon);
}

Interval Forecast::interval(double level) const {
  const Vector widths = calibration.half_widths(level);
  Interval band{mean, mean};
  for (Index row = 0; row < mean.rows(); ++row) {
    for (Index step = 0; step < mean.cols(); ++step) {
      const double reach = widths[step] * spread(row, step);
      band.lower(row, step) = std::max(mean(row, step) - reach, floor[row]);
      band.upper(row, step) += reach;
    }
  }
  return band;
}

Value Forecast::to_value() const { return write_fields(*this); }

Forecast Forecast::from_value(const Value& value) {
  Forecast forecast;
  read_fields(value, forecast);
  const auto& [mean, spread, floor, calibration] = forecast;
  require(
      spread.rows() == mean.rows() && spread.cols() == mean.cols() && floor.size() == mean.rows(),
      "the parts of the forecast differ in size");
  calibration.check(mean.cols());
  return forecast;
}

}}
