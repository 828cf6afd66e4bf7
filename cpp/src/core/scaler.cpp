#include "core/scaler.hpp"

#include <cmath>
#include <limits>

#include "core/parallel.hpp"
#include "echogate/core/errors.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// Calls `visit(value, series, row, col)` on every value that is not NaN.
template <class Visit>
void for_each_value(const Batch& batch, const Visit& visit) {
  for (Index series = 0; series < size_of(batch); ++series) {
    const SeriesView view = batch[series];
    for (Index row = 0; row < view.rows(); ++row) {
      if (row % 4096 == 4095) check_interrupt();
      for (Index col = 0; col < view.cols(); ++col) {
        const double value = view(row, col);
        if (!std::isnan(value)) visit(value, series, row, col);
      }
    }
  }
}

/// The moments of the values for which `counts(value, col)` holds.
template <class Filter>
Moments moments_where(const Batch& batch, const Filter& counts) {
  const Index cols = batch.front().cols();
  Vector count = Vector::Zero(cols);
  Vector low = Vector::Constant(cols, std::numeric_limits<double>::max());
  Vector high = -low;
  for_each_value(batch, [&](double value, Index, Index, Index col) {
    if (!counts(value, col)) return;
    count[col] += 1;
    low[col] = std::min(low[col], value);
    high[col] = std::max(high[col], value);
  });

  // Moments of values brought into [-1, 1] neither overflow nor cancel badly.
  const Vector middle = (low / 2) + (high / 2);
  const Vector reach = ((high / 2) - (low / 2)).cwiseMax(std::numeric_limits<double>::min());
  Vector sum = Vector::Zero(cols);
  Vector squares = Vector::Zero(cols);
  for_each_value(batch, [&](double value, Index, Index, Index col) {
    if (!counts(value, col)) return;
    const double z = (value - middle[col]) / reach[col];
    sum[col] += z;
    squares[col] += z * z;
  });
  const ArrayOf<double> mean = sum.array() / count.array().max(1);
  const ArrayOf<double> variance = (squares.array() / count.array().max(1)) - mean.square();
  return {count, middle.array() + (mean * reach.array()), variance.max(0).sqrt() * reach.array()};
}

bool is_constant(const Moments& moments, Index col) {
  constexpr double rounding = 8 * std::numeric_limits<double>::epsilon();
  return moments.deviation[col] <= rounding * std::abs(moments.mean[col]);
}

}  // namespace

Moments Moments::of(const Batch& batch) {
  return moments_where(batch, [](double, Index) { return true; });
}

void Moments::merge(const Moments& other) {
  require(other.count.size() == count.size(), "the parts have ", count.size(), " and ",
          other.count.size(), " columns");
  for (Index col = 0; col < count.size(); ++col) {
    count[col] += other.count[col];
    const double share = other.count[col] / std::max(count[col], 1.0);
    const double gap = other.mean[col] - mean[col];
    mean[col] += share * gap;
    deviation[col] =
        std::hypot(std::sqrt(1 - share) * deviation[col], std::sqrt(share) * other.deviation[col],
                   std::sqrt(share * (1 - share)) * gap);
  }
}

void refuse_outliers(const Batch& batch, const Moments& moments, std::string_view name) {
  // A suspect holds a tenth of its column's variance by itself.
  const Vector limit = moments.deviation.array() * (moments.count.array() / 10).max(9).sqrt();
  const auto is_ordinary = [&](double value, Index col) {
    return std::abs(value - moments.mean[col]) <= limit[col];
  };
  std::optional<Moments> rest;
  for_each_value(batch, [&](double value, Index series, Index row, Index col) {
    if (is_ordinary(value, col)) return;
    if (!rest) rest = moments_where(batch, is_ordinary);
    const double distance = std::abs(value - rest->mean[col]) / rest->deviation[col];
    if (distance < 1000 || is_constant(*rest, col)) return;
    fail<std::invalid_argument>(series_name(batch, series, name), " has an outlier at row ", row,
                                ", column ", col, ": ", value, " lies ", distance,
                                " standard deviations from the other values. Correct it, or if it "
                                "is real, scale the data yourself and pass standardize=False");
  });
}

Scaler Scaler::identity(Index cols) { return {Vector::Zero(cols), Vector::Ones(cols)}; }

Scaler Scaler::standardizing(const Moments& moments) {
  Scaler scaler{moments.mean, moments.deviation};
  for (Index col = 0; col < scaler.cols(); ++col) {
    const double size = std::abs(moments.mean[col]);
    if (is_constant(moments, col)) scaler.scale[col] = size > 0 ? size : 1;
  }
  return scaler;
}

void Scaler::check(Index cols) const {
  require(offset.size() == cols && scale.size() == cols && offset.allFinite() &&
              scale.allFinite() && (scale.array() > 0).all(),
          "the scaling does not fit ", cols, " columns");
}

}}
