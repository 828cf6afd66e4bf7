#include "model/envelope.hpp"

#include "core/column_passes.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

Trend Trend::of(const Batch& batch, const Batch& weights, const Moments& moments) {
  const Scaler scaler = Scaler::standardizing(moments);
  // Sums over pairs of rows, of the earlier value z and of the change d, in deviations.
  struct Sums {
    double count = 0, z = 0, d = 0, zz = 0, zd = 0, dd = 0;
  };
  std::vector<Sums> sums(scaler.cols());
  pass_over_columns(batch, weights, [&](double value, Index series, Index row, Index col) {
    if (row == 0 || (!weights.empty() && weights[series](row - 1, 0) == 0)) return;
    const double z = scaler.apply(batch[series](row - 1, col), col);
    const double d = scaler.apply(value, col) - z;
    if (std::isnan(d)) return;
    Sums& sum = sums[col];
    sum = {sum.count + 1,    sum.z + z,        sum.d + d,
           sum.zz + (z * z), sum.zd + (z * d), sum.dd + (d * d)};
  });

  Trend trend{Vector::Zero(scaler.cols()), Vector::Ones(scaler.cols())};
  for (Index col = 0; col < scaler.cols(); ++col) {
    const auto [count, z, d, zz, zd, dd] = sums[col];
    if (count == 0) continue;
    trend.drift[col] = scaler.scale[col] * d / count;
    // The slope of the change on the value counts if it is three standard errors above zero.
    const double spread = zz - (z * z / count);
    const double slope = (zd - (z * d / count)) / spread;
    const double residual = std::max(dd - (d * d / count) - (slope * slope * spread), 0.0);
    if (count > 2 && slope > 3 * std::sqrt(residual / spread / (count - 2)))
      trend.growth[col] += slope;
  }
  return trend;
}

void Trend::merge(const Trend& other, double share) {
  drift += share * (other.drift - drift);
  growth += share * (other.growth - growth);
}

}}
