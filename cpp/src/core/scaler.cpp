#include "core/scaler.hpp"

#include <cmath>
#include <limits>

#include "core/column_passes.hpp"
#include "echogate/core/errors.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// The moments of the values that are not NaN after `blank_out(part)`.
template <class Filter>
Moments moments_after(const Batch& batch, const Batch& weights, const Filter& blank_out) {
  constexpr double huge = std::numeric_limits<double>::max();
  const Index cols = batch.front().cols();
  Vector count = Vector::Zero(cols);
  Vector low = Vector::Constant(cols, huge);
  Vector high = -low;
  pass_over_columns(batch, weights, [&](const RowPart part) {
    blank_out(part);
    for (Index col = part.first; col < part.end; ++col)
      count[col] += std::isnan(part.values[col]) ? 0 : 1;
    // NOLINTBEGIN(readability-redundant-casting): copies, unlike references, let these vectorise
    for (Index col = part.first; col < part.end; ++col)
      low[col] = std::min(double{low[col]}, double{part.values[col]});
    for (Index col = part.first; col < part.end; ++col)
      high[col] = std::max(double{high[col]}, double{part.values[col]});
    // NOLINTEND(readability-redundant-casting)
  });

  // Moments of values brought into [-1, 1] neither overflow nor cancel badly.
  const Vector middle = (low / 2) + (high / 2);
  const Vector reach = ((high / 2) - (low / 2)).cwiseMax(std::numeric_limits<double>::min());
  Vector sum = Vector::Zero(cols);
  Vector squares = Vector::Zero(cols);
  pass_over_columns(batch, weights, [&](const RowPart part) {
    blank_out(part);
    for (Index col = part.first; col < part.end; ++col) {
      const double z = (part.values[col] - middle[col]) / reach[col];
      part.values[col] = std::isnan(z) ? 0 : z;
    }
    for (Index col = part.first; col < part.end; ++col) {
      const double z = part.values[col];
      sum[col] += z;
      squares[col] += z * z;
    }
  });
  const ArrayOf<double> mean = sum.array() / count.array().max(1);
  const ArrayOf<double> variance = (squares.array() / count.array().max(1)) - mean.square();
  return {count, middle.array() + (mean * reach.array()), variance.max(0).sqrt() * reach.array(),
          low, high};
}

/// Adds `count` values of this mean and deviation to a column.
void pool(Moments& moments, Index col, double count, double mean, double deviation) {
  moments.count[col] += count;
  const double share = count / std::max(moments.count[col], 1.0);
  const double gap = mean - moments.mean[col];
  moments.mean[col] += share * gap;
  moments.deviation[col] =
      std::hypot(std::sqrt(1 - share) * moments.deviation[col], std::sqrt(share) * deviation,
                 std::sqrt(share * (1 - share)) * gap);
}

}  // namespace

Moments Moments::of(const Batch& batch, const Batch& weights) {
  return moments_after(batch, weights, [](RowPart) {});
}

Moments Moments::between(const Vector& above, const Vector& below, const Batch& batch,
                         const Batch& weights) {
  return moments_after(batch, weights, [&](const RowPart part) {
    for (Index col = part.first; col < part.end; ++col) {
      const double value = part.values[col];
      const double margin = std::min(value - above[col], below[col] - value);
      part.values[col] = margin > 0 ? value : std::numeric_limits<double>::quiet_NaN();
    }
  });
}

bool Moments::is_constant(Index col) const {
  constexpr double rounding = 8 * std::numeric_limits<double>::epsilon();
  return deviation[col] <= rounding * std::abs(mean[col]);
}

void Moments::add(Index col, double value, double copies) {
  pool(*this, col, copies, value, 0);
  low[col] = std::min(low[col], value);
  high[col] = std::max(high[col], value);
}

void Moments::check(Index cols) const {
  for (const Vector* values : {&count, &mean, &deviation, &low, &high}) {
    require(values->size() == cols && values->allFinite(), "the moments do not fit ", cols,
            " columns");
  }
}

void Moments::merge(const Moments& other) {
  require(other.count.size() == count.size(), "the parts have ", count.size(), " and ",
          other.count.size(), " columns");
  for (Index col = 0; col < count.size(); ++col) {
    pool(*this, col, other.count[col], other.mean[col], other.deviation[col]);
  }
  low = low.cwiseMin(other.low);
  high = high.cwiseMax(other.high);
}

Scaler Scaler::identity(Index cols) { return {Vector::Zero(cols), Vector::Ones(cols)}; }

Scaler Scaler::standardizing(const Moments& moments) {
  Scaler scaler{moments.mean, moments.deviation};
  for (Index col = 0; col < scaler.cols(); ++col) {
    const double size = std::abs(moments.mean[col]);
    if (moments.is_constant(col)) scaler.scale[col] = size > 0 ? size : 1;
  }
  return scaler;
}

Scaler Scaler::for_inputs(const Moments& moments) {
  Scaler scaler{moments.mean, moments.deviation};
  for (Index col = 0; col < scaler.cols(); ++col) {
    if (moments.is_constant(col)) scaler.scale[col] = std::numeric_limits<double>::infinity();
  }
  return scaler;
}

void Scaler::check(Index cols) const {
  require(offset.size() == cols && scale.size() == cols && offset.allFinite() &&
              (scale.array() > 0).all(),
          "the scaling does not fit ", cols, " columns");
}

}}
