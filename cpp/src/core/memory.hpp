#pragma once

#include <string_view>

#include "echogate/core/types.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Throws MemoryError, naming `purpose` and the bytes, if they exceed the machine's memory.
/// The count is a double because the product of absurd sizes overflows any integer.
void require_memory(double bytes, std::string_view purpose);

/// Asks for huge pages under a block that is about to be written, which spares most page faults.
void prefer_huge_pages(void* data, std::size_t bytes);

/// An uninitialised matrix that may be large.
template <class T = double>
MatrixOf<T> large_matrix(Index rows, Index cols, std::string_view purpose) {
  require_memory(static_cast<double>(rows) * static_cast<double>(cols) * sizeof(T), purpose);
  MatrixOf<T> matrix(rows, cols);
  prefer_huge_pages(matrix.data(), matrix.size() * sizeof(T));
  return matrix;
}

/// The same, filled with zeros on the team's threads, so that it can be interrupted.
Matrix large_zeros(Index rows, Index cols, std::string_view purpose);

}}
