#include "reservoir/dilated_input.hpp"

#include "core/parallel.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

template <class T>
LaneReader<T>::LaneReader(const DilatedInput& input, const Scaler& scaler, const Sequence* first,
                          Index count)
    : input_(input), scaler_(scaler), values_(size_of(input.channels), lanes) {
  for (Index lane = 0; lane < count; ++lane) {
    sequences_.push_back(input.backwards ? first[lane].reversed() : first[lane]);
    longest_ = std::max(longest_, first[lane].values.rows());
    step_share_[lane] = 1 / static_cast<T>(first[lane].values.rows());
  }
  while (kept_ < std::min(longest_, (2 * input.dilation) + read_ahead)) kept_ *= 2;
  recent_.setZero(values_.rows() * kept_, lanes);
  running_sums_.setZero(values_.rows(), lanes);
}

template <class T>
ECHOGATE_KERNEL void LaneReader<T>::read_steps() {
  check_interrupt();
  observed_ahead_.setZero();
  for (Index lane = 0; lane < size_of(sequences_); ++lane) {
    const auto [values, with_gaps] = sequences_[lane];
    const Index steps = std::min(read_ahead, values.rows() - time_);
    for (Index channel = 0; channel < values_.rows(); ++channel) {
      const Index col = input_.channels[channel];
      const double offset = scaler_.offset[col];
      const double scale = scaler_.scale[col];
      double* const ahead = &recent_((channel * kept_) + (time_ & (kept_ - 1)), lane);
      for (Index step = 0; step < steps; ++step) {
        ahead[step * lanes] = (values(time_ + step, col) - offset) / scale;
        if (with_gaps.rows() == 0 || !std::isnan(with_gaps(time_ + step, col))) {
          observed_ahead_(lane, step) = 1;
        }
      }
    }
  }
}

template <class T>
ECHOGATE_KERNEL void LaneReader<T>::advance() {
  if (++time_ % read_ahead == 0) read_steps();
  observed_ = observed_ahead_.col(time_ % read_ahead);
  const Index lag = input_.view == InputView::step_change ? 1 : input_.dilation;
  for (Index channel = 0; channel < values_.rows(); ++channel) {
    Packet<double, lanes> heard = scaled(channel, time_);
    if (input_.view != InputView::level) heard -= scaled(channel, time_ - lag);
    if (input_.view == InputView::smooth_change) {
      auto sum = packet_at<lanes>(&running_sums_(channel, 0));
      sum += heard - (scaled(channel, time_ - lag) - scaled(channel, time_ - (2 * lag)));
      heard = sum;
    }
    // Far beyond where tanh saturates, and far within a float's range.
    constexpr double bound = 1e15;
    packet_at<lanes>(&values_(channel, 0)) = heard.min(bound).max(-bound).template cast<T>();
  }
}

template class LaneReader<float>;
template class LaneReader<double>;

}}
