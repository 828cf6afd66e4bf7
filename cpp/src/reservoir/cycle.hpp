#pragma once

#include "reservoir/lanes.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// A ring of units, each of which hears the one before it (Rodan and Tino 2011):
///
///   x[i] <- f(0.88 x[i - 1] + W_in[i] v + b[i]),   f(a) = a - 4 a^3 / 27
///
/// with a clipped to [-1.5, 1.5], so that f levels off at -1 and 1 as tanh does. A unit's step is
/// so little arithmetic that an `RNN` cell, with a pass over the units for each term, takes several
/// times as long as this one pass.
template <class T>
class Cycle {
 public:
  /// A row for each unit: its bias, then its input weights.
  explicit Cycle(const Matrix& weights) : weights_(weights.cast<T>()) {}

  /// Replaces the state by the next one, in all lanes. `input` has a row for each channel.
  ECHOGATE_KERNEL void advance(Block<T> state, const MatrixOf<T>& input) const {
    constexpr int lanes = line_size<T>;
    using Lanes = Packet<T, lanes>;
    const Index channels = input.rows();
    const T* const heard = input.data();
    const Lanes first_channel = packet_at<lanes>(heard);
    const T* weights = weights_.data();
    T* const end = state.data() + state.size();
    Lanes before = packet_at<lanes>(end - lanes);
    for (T* unit = state.data(); unit < end; unit += lanes, weights += 1 + channels) {
      Lanes a = (T(0.88) * before) + ((weights[1] * first_channel) + weights[0]);
      for (Index channel = 1; channel < channels; ++channel) {
        a += weights[1 + channel] * packet_at<lanes>(heard + (channel * lanes));
      }
      before = packet_at<lanes>(unit);
      a = a.min(T(1.5)).max(T(-1.5));
      packet_at<lanes>(unit) = a * (T(1) - (T(4.0 / 27) * a.square()));
    }
  }

 private:
  MatrixOf<T> weights_;
};

}}
