#include <algorithm>
#include <cmath>

#include "calibration.hpp"
#include "core/fields.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// The entries of a forecast that release 0.1 pickled.
struct FirstForecast {
  Matrix mean, spread;
  Vector floor;
  Calibration calibration;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("mean", mean);
    visit("spread", spread);
    visit("floor", floor);
    visit("calibration", calibration);
  }

  Forecast upgraded() const {
    Forecast forecast{mean, mean, mean, spread, {}, {signed_calibration(calibration)}};
    for (const double lowest : floor) forecast.supports.push_back({0, lowest == 0, false});
    return forecast;
  }
};

}  // namespace

Matrix Forecast::quantile(double level) const {
  require(level > 0 && level < 1, "level must lie between 0 and 1, such as 0.8; got ", level);
  std::vector<Vector> errors;
  errors.reserve(calibrations.size());
  for (const Calibration& calibration : calibrations) errors.push_back(calibration.at(level));
  Matrix result(centre.rows(), centre.cols());
  for (Index row = 0; row < result.rows(); ++row) {
    const Support& support = supports[row];
    auto values = result.row(row).array();
    values =
        centre.row(row) + spread.row(row).cwiseProduct(errors[support.calibration].transpose());
    if (support.nonnegative) values = values.max(0);
    if (support.counts) values = values.round();
  }
  return result;
}

Interval Forecast::interval(double level) const {
  require(level > 0 && level < 1, "level must lie between 0 and 1, such as 0.8; got ", level);
  return {quantile((1 - level) / 2), quantile(std::min((1 + level) / 2, std::nextafter(1.0, 0.0)))};
}

Value Forecast::to_value() const { return write_fields(*this); }

Forecast Forecast::from_value(const Value& value) {
  Forecast forecast;
  if (has_entry(value, "calibration")) {
    forecast = echogate::from_value<FirstForecast>(value).upgraded();
  } else {
    read_fields(value, forecast);
  }
  const Matrix& mean = forecast.mean;
  for (const Matrix* part : {&forecast.median, &forecast.centre, &forecast.spread}) {
    require(part->rows() == mean.rows() && part->cols() == mean.cols() &&
                size_of(forecast.supports) == mean.rows(),
            "the parts of the forecast differ in size");
  }
  for (const Calibration& calibration : forecast.calibrations) calibration.check(mean.cols());
  for (const Support& support : forecast.supports) {
    require(support.calibration >= 0 && support.calibration < size_of(forecast.calibrations),
            "a series of the forecast has no calibration");
  }
  return forecast;
}

}}
