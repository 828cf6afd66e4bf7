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
  Lanes steps_left = Lanes::Zero();
  for (Index lane = 0; lane < size_of(sequences_); ++lane) {
    const SeriesView values = sequences_[lane].values;
    const Index steps = std::clamp<Index>(values.rows() - time_, 0, read_ahead);
    steps_left[lane] = static_cast<T>(steps);
    for (Index channel = 0; channel < values_.rows(); ++channel) {
      const Index col = input_.channels[channel];
      const double offset = scaler_.offset[col];
      const double factor = 1 / scaler_.scale[col];
      double* const ahead = &recent_((channel * kept_) + (time_ & (kept_ - 1)), lane);
      for (Index step = 0; step < steps; ++step) {
        ahead[step * lanes] = (values(time_ + step, col) - offset) * factor;
      }
    }
  }
  for (Index step = 0; step < read_ahead; ++step) {
    observed_ahead_.col(step) = (steps_left - static_cast<T>(step)).min(T(1)).max(T(0));
  }
  for (Index lane = 0; lane < size_of(sequences_); ++lane) {
    const SeriesView& given = sequences_[lane].with_gaps;
    for (Index time = time_; time < std::min(time_ + read_ahead, given.rows()); ++time) {
      const auto is_missing = [&](Index col) { return std::isnan(given(time, col)); };
      if (std::all_of(input_.channels.begin(), input_.channels.end(), is_missing)) {
        observed_ahead_(lane, time - time_) = 0;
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
    // Far beyond where a unit saturates, and far within a float's range.
    constexpr double bound = 1e15;
    packet_at<lanes>(&values_(channel, 0)) = heard.min(bound).max(-bound).template cast<T>();
  }
}

template class LaneReader<float>;
template class LaneReader<double>;

}}
