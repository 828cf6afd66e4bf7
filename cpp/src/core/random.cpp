#include "echogate/core/random.hpp"

#include <random>

#include "echogate/core/errors.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

std::uint64_t resolve_seed(std::optional<Index> random_state) {
  if (random_state) {
    require(*random_state >= 0, "random_state must not be negative, got ", *random_state);
    return *random_state;
  }
  std::random_device device;
  return (std::uint64_t{device()} << 31U) ^ device();
}

double Random::normal() {
  if (const std::optional<double> spare = std::exchange(spare_normal_, std::nullopt)) return *spare;
  while (true) {
    const double x = symmetric();
    const double y = symmetric();
    const double square = (x * x) + (y * y);
    if (square >= 1 || square == 0) continue;
    const double factor = std::sqrt(-2 * std::log(square) / square);
    spare_normal_ = y * factor;
    return x * factor;
  }
}

}}
