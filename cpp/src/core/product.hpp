#pragma once

#include "echogate/core/types.hpp"

// Dense products on the calling thread, for float and double.
//
// Unlike Eigen's, they neither allocate nor pack, which is what dominates for the thin, cached
// tiles that this library multiplies. `b` is read once for every few rows of `c`, so keep it
// within the second-level cache, and make `c`'s width a multiple of `packet_size` where you can.

namespace echogate { inline namespace ECHOGATE_ABI {

enum class Update { assign, add, subtract };

/// c = a b, or c += a b, or c -= a b.
template <class T>
void multiply(MatrixRef<T> c, const ConstMatrixRef<T>& a, const ConstMatrixRef<T>& b,
              Update update = Update::assign);

/// The same for a' b.
template <class T>
void multiply_transposed(MatrixRef<T> c, const ConstMatrixRef<T>& a, const ConstMatrixRef<T>& b,
                         Update update = Update::assign);

/// c = a b, with the row that starts at `shift` added to each of its rows.
template <class T>
void multiply_and_shift(MatrixRef<T> c, const ConstMatrixRef<T>& a, const ConstMatrixRef<T>& b,
                        const T* shift);

}}
