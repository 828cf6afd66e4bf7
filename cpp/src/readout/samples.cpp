#include "readout/samples.hpp"

#include <bitset>

#include "core/memory.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

Matrix Columns::blank_table(Index rows, bool intercept, std::string_view purpose) const {
  Matrix table = large_zeros(rows, padded(), purpose);
  if (intercept) table.col(0).setOnes();
  return table;
}

TrainingSet TrainingSet::of(const Samples& samples) {
  return {samples.columns, size_of(samples.entries), [&](const auto& visit) { visit(samples); }};
}

int Samples::Entry::fold() const {
  // Blocks grow with the square root of time. The parity of a count's bits (the Thue-Morse
  // sequence) is balanced but has no period for the data to fall in step with.
  const auto block = static_cast<Index>(std::sqrt(4 * static_cast<double>(step)));
  return static_cast<int>(std::bitset<64>(block ^ series).count() % 2);
}

}}
