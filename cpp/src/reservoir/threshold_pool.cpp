#include "reservoir/threshold_pool.hpp"

#include <array>

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr double ramp_width = 1.0 / 128;

}  // namespace

template <class T>
ThresholdPool<T>::ThresholdPool(const Matrix& thresholds)
    : thresholds_(thresholds.cast<T>()),
      sums_(MatrixOf<T>::Zero((thresholds.rows() * means) + weightings, lanes)),
      totals_(Matrix::Zero(sums_.rows(), lanes)),
      last_above_(MatrixOf<T>::Zero(thresholds.rows(), lanes)),
      highest_(MatrixOf<T>::Constant(thresholds.rows(), lanes, -1)) {}

template <class T>
ECHOGATE_KERNEL void ThresholdPool<T>::add(const Block<T>& states, const Lanes& observed,
                                           const Lanes& progress) {
  const auto row = [](auto* data, Index index) { return packet_at<lanes>(data + (index * lanes)); };
  const Index units = states.rows();
  T* const sums = sums_.data();
  std::array<Lanes, weightings> weights;
  for (Index window = 0; window < windows; ++window) {
    weights[window] = observed * (T(1) - ((T(2) * progress) - T(window)).abs()).max(T(0));
  }
  const Lanes counted = weights[every_step] = observed;
  const Lanes follows = weights[after_a_step] = observed * last_observed_;
  last_observed_ = observed;
  for (Index k = 0; k < weightings; ++k) row(sums, (units * means) + k) += weights[k];

  const Lanes ceiling = (T(2) * counted) - T(1);  // states lie in [-1, 1]
  const T* const values = states.data();
  const T* thresholds = thresholds_.data();
  T* const last_above = last_above_.data();
  T* const highest = highest_.data();
  for (Index unit = 0, window = 0; unit < units; ++unit, thresholds += thresholds_per_unit) {
    const Lanes state = row(values, unit);
    // (a_k - 1/2) times the ramp's width.
    const auto above = [&](Index k) -> Lanes {
      return (state - thresholds[k]).min(T(ramp_width / 2)).max(T(-ramp_width / 2));
    };
    row(sums, unit * means) += counted * above(0);
    row(sums, (unit * means) + 1) += counted * above(1);
    row(sums, (unit * means) + 2) += weights[window] * above(2);
    const Lanes now_above = above(3);
    row(sums, (unit * means) + 3) += follows * (now_above - row(last_above, unit)).abs();
    row(last_above, unit) = now_above;
    row(highest, unit) = row(highest, unit).max(state.min(ceiling));
    window = window + 1 == windows ? 0 : window + 1;
  }
  if (++steps_ % 1024 == 0) flush();
}

template <class T>
void ThresholdPool<T>::flush() {
  flat(totals_) += flat(sums_).template cast<double>();
  sums_.setZero();
}

template <class T>
Matrix ThresholdPool<T>::finish() {
  flush();
  const Index units = thresholds_.rows();
  const Matrix factors = (totals_.bottomRows(weightings).array().max(1e-9) * ramp_width).inverse();
  Matrix features(features_per_unit * units, lanes);
  for (Index unit = 0; unit < units; ++unit) {
    const std::array<Index, means> weighting{every_step, every_step, unit % windows, after_a_step};
    for (Index k = 0; k < means; ++k) {
      packet_at<lanes>(&features((k * units) + unit, 0)) =
          (packet_at<lanes>(&totals_((unit * means) + k, 0)) *
           packet_at<lanes>(&factors(weighting[k], 0))) +
          (weighting[k] == after_a_step ? 0 : 0.5);
    }
  }
  features.bottomRows(units) = highest_.template cast<double>();
  return features;
}

template class ThresholdPool<float>;
template class ThresholdPool<double>;

}}
