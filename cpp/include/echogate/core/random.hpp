#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "echogate/core/types.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The seed given, or else a fresh one from the operating system.
std::uint64_t resolve_seed(std::optional<Index> random_state);

/// Scrambles 32 bits. Noise drawn as scramble(key + position) vectorises, and does not depend
/// on the order in which positions are visited.
constexpr std::uint32_t scramble(std::uint32_t bits) {
  bits = (bits ^ (bits >> 16U)) * 0x7feb352dU;
  bits = (bits ^ (bits >> 15U)) * 0x846ca68bU;
  return bits ^ (bits >> 16U);
}

/// SplitMix64 (Steele et al. 2014), with distributions of its own: those of std:: differ between
/// standard libraries, and a seed should not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : counter_(mix(seed)) {}

  std::uint64_t bits() { return mix(counter_ += 0x9e3779b97f4a7c15U); }

  /// An independent generator, so that what one part draws does not shift the draws of the next.
  Random split() { return Random(bits()); }

  /// Draws a seed that can serve as the `random_state` of another model.
  Index seed() { return static_cast<Index>(bits() >> 1U); }

  /// Uniform in [0, 1).
  double uniform() { return static_cast<double>(static_cast<Index>(bits() >> 11U)) * 0x1p-53; }

  /// Uniform in [-1, 1).
  double symmetric() { return (2 * uniform()) - 1; }

  double sign() { return (bits() & 1U) != 0 ? 1 : -1; }

  /// Uniform among 0 ... count - 1.
  Index below(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }

  /// Standard normal, by Marsaglia's polar method.
  double normal();

  template <class Sequence>
  void shuffle(Sequence& items) {
    for (Index last = size_of(items) - 1; last > 0; --last) {
      std::swap(items[last], items[below(last + 1)]);
    }
  }

 private:
  static constexpr std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
  }

  std::uint64_t counter_;
  std::optional<double> spare_normal_;
};

}}
