#include "readout/samples.hpp"

#include <bitset>

namespace echogate { inline namespace ECHOGATE_ABI {

int Samples::Entry::fold() const {
  // Blocks grow with the square root of time. The parity of a count's bits (the Thue-Morse
  // sequence) is balanced but has no period for the data to fall in step with.
  const auto block = static_cast<Index>(std::sqrt(4 * static_cast<double>(step)));
  return static_cast<int>(std::bitset<64>(block ^ series).count() % 2);
}

}}
