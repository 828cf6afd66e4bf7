#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "core/parallel.hpp"
#include "core/simd.hpp"

// Element-wise loops, a register at a time. A row's last values go through the same vector code
// as the others, so a result never depends on where in a batch its row stands.

// Unless it is unrolled first, a loop over a packet's lanes compiles to one vector instruction.
#ifdef __GNUC__
#define ECHOGATE_KEEP_LOOP _Pragma("GCC unroll 1")
#else
#define ECHOGATE_KEEP_LOOP
#endif

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {

/// The `count` positions from `start` on, of any array; a full packet or less.
template <class T>
struct Lanes {
  static constexpr int size = packet_size<T>;
  Index start;
  int count;

  Packet<T> load(const T* array, T padding = 0) const {
    const T* const source = array + start;
    if (count == size) return packet_at<size>(source);
    Packet<T> packet;
    ECHOGATE_KEEP_LOOP
    for (int lane = 0; lane < size; ++lane) packet[lane] = lane < count ? source[lane] : padding;
    return packet;
  }

  void store(T* array, const Packet<T>& packet) const {
    T* const target = array + start;
    if (count == size) {
      packet_at<size>(target) = packet;
      return;
    }
    ECHOGATE_KEEP_LOOP
    for (int lane = 0; lane < size; ++lane) {
      if (lane < count) target[lane] = packet[lane];
    }
  }

  /// Stores the packet, or adds it to what is there.
  void update(T* array, const Packet<T>& packet, bool adds) const {
    store(array, adds ? Packet<T>(load(array) + packet) : packet);
  }
};

/// Calls `body(lanes)` over positions 0 ... count - 1.
template <class T, class Body>
void for_each_packet(Index count, const Body& body) {
  constexpr int size = packet_size<T>;
  Index start = 0;
  for (; start + size <= count; start += size) body(Lanes<T>{start, size});
  if (const auto rest = static_cast<int>(count % size); rest > 0) body(Lanes<T>{start, rest});
}

/// exp(x) for x within [-exp_limit, exp_limit], which spares half the work of Eigen's general one.
///
/// With n = round(x / ln 2), exp(x) = 2^n exp(x - n ln 2), and the second factor is near 1. Its
/// polynomial is a minimax fit, within 2e-7 of it.
inline Packet<float> bounded_exp(const Packet<float>& x) {
  // Adding 1.5 * 2^23 rounds n, and leaves n + 127, the exponent field of 2^n, in the low bits.
  constexpr float rounder = 0x1.8p23F + 127;
  const Packet<float> rounded = (x * 1.44269504F) + rounder;
  const Packet<float> n = rounded - rounder;
  const Packet<float> r = x - (n * 0.693359375F) + (n * 2.12194440e-4F);  // ln 2 in two parts
  Packet<float> sum = Packet<float>::Constant(0.00831252525F);
  for (const float coefficient : {0.0418901143F, 0.166671145F, 0.499992318F, 1.0F, 1.0F})
    sum = (sum * r) + coefficient;

  std::array<std::uint32_t, packet_size<float>> bits;
  Packet<float> power;
  std::memcpy(bits.data(), rounded.data(), sizeof bits);
  ECHOGATE_KEEP_LOOP
  for (std::uint32_t& lane : bits) lane <<= 23U;
  std::memcpy(power.data(), bits.data(), sizeof bits);
  return sum * power;
}

inline Packet<double> bounded_exp(const Packet<double>& x) { return x.exp(); }

/// Beyond it, ELU and the sigmoid are constant to within 2e-35.
template <class T>
inline constexpr T exp_limit = 80;

inline constexpr Index piece_size = 8192;

/// Calls `body(first, count)` over `size` positions, in pieces, on the team's threads. `touched`
/// counts the values that all of them read or write: such loops wait for memory, not arithmetic.
template <class Body>
void for_each_piece(Index size, Index touched, const Body& body) {
  constexpr double work_a_value = 10;
  parallel_blocks(size, piece_size, work_a_value * static_cast<double>(touched), body);
}

template <class T>
ECHOGATE_KERNEL bool all_finite(const T* values, Index count) {
  int faults = 0;
  for (Index index = 0; index < count; ++index) {
    faults |= std::abs(values[index]) <= std::numeric_limits<T>::max() ? 0 : -1;
  }
  return faults == 0;
}

}}}
