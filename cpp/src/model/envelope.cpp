#include "model/envelope.hpp"

#include "core/column_passes.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

Trend Trend::of(const Batch& batch, const Batch& weights, const Moments& moments) {
  const Scaler scaler = Scaler::standardizing(moments);
  // Sums over pairs of rows, of the earlier value z and of the change d, in deviations.
  enum Sum : std::uint8_t { pairs, of_z, of_d, of_zz, of_zd, of_dd };
  Matrix sums = Matrix::Zero(of_dd + 1, scaler.cols());
  Vector earlier = Vector::Zero(scaler.cols());
  Vector changes = earlier;
  pass_over_columns(batch, weights, [&](const RowPart part) {
    const auto for_each_col = [&](const auto& update) {
      for (Index col = part.first; col < part.end; ++col) update(col);
    };
    for_each_col([&](Index col) { part.values[col] = scaler.apply(part.values[col], col); });
    if (part.row > 0 && (weights.empty() || weights[part.series](part.row - 1, 0) != 0)) {
      const auto zero_at_gaps = [&](Vector& values) {
        for_each_col([&](Index col) {
          const double value = values[col];
          values[col] = std::isnan(changes[col]) ? 0 : value;
        });
      };
      for_each_col([&](Index col) { changes[col] = part.values[col] - earlier[col]; });
      for_each_col([&](Index col) { sums(pairs, col) += std::isnan(changes[col]) ? 0 : 1; });
      zero_at_gaps(earlier);
      zero_at_gaps(changes);
      for_each_col([&](Index col) { sums(of_z, col) += earlier[col]; });
      for_each_col([&](Index col) { sums(of_d, col) += changes[col]; });
      for_each_col([&](Index col) { sums(of_zz, col) += earlier[col] * earlier[col]; });
      for_each_col([&](Index col) { sums(of_zd, col) += earlier[col] * changes[col]; });
      for_each_col([&](Index col) { sums(of_dd, col) += changes[col] * changes[col]; });
    }
    for_each_col([&](Index col) { earlier[col] = part.values[col]; });
  });

  Trend trend{Vector::Zero(scaler.cols()), Vector::Ones(scaler.cols())};
  for (Index col = 0; col < scaler.cols(); ++col) {
    const auto sum = sums.col(col);
    const double count = sum[pairs];
    const double z = sum[of_z];
    const double d = sum[of_d];
    if (count == 0) continue;
    trend.drift[col] = scaler.scale[col] * d / count;
    // The slope of the change on the value counts if it is three standard errors above zero.
    const double spread = sum[of_zz] - (z * z / count);
    const double slope = (sum[of_zd] - (z * d / count)) / spread;
    const double residual = std::max(sum[of_dd] - (d * d / count) - (slope * slope * spread), 0.0);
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
