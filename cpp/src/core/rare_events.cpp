#include "core/rare_events.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

double peak_of(const Moments& moments, Index col) {
  return std::max(moments.high[col] - moments.mean[col], moments.mean[col] - moments.low[col]);
}

}  // namespace

std::optional<double> rare_event_count(const Moments& moments, const Extremes& extremes,
                                       Index col) {
  if (extremes.columns.empty() || moments.is_constant(col)) return {};
  const double height = peak_of(moments, col) / moments.deviation[col];
  if (height <= 8 || extremes.others.deviation[col] > 0.2 * moments.deviation[col]) return {};
  return moments.count[col] / (height * height);
}

Scaler input_scaler(const Moments& moments, const Extremes& extremes) {
  Scaler scaler = Scaler::for_inputs(moments);
  for (Index col = 0; col < scaler.cols(); ++col) {
    if (rare_event_count(moments, extremes, col)) scaler.scale[col] = peak_of(moments, col);
  }
  return scaler;
}

}}
