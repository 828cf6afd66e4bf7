#pragma once

#include <algorithm>

#include "echogate/core/types.hpp"

// A kernel's small Eigen arrays stay in registers only if everything that it calls is inlined.
#ifdef __GNUC__
#define ECHOGATE_KERNEL __attribute__((flatten, noinline))
#define ECHOGATE_UNROLL _Pragma("GCC unroll 32")
#else
#define ECHOGATE_KERNEL
#define ECHOGATE_UNROLL
#endif

namespace echogate { inline namespace ECHOGATE_ABI {

/// How many values of type T a vector register holds.
template <class T>
inline constexpr int packet_size = std::max(16, EIGEN_IDEAL_MAX_ALIGN_BYTES) / int{sizeof(T)};

/// How many values of type T a cache line holds.
template <class T>
inline constexpr int line_size = 64 / int{sizeof(T)};

template <class T, int Size = packet_size<T>>
using Packet = Eigen::Array<T, Size, 1>;

/// The `Size` values that start at `data`, to read or to assign to.
template <int Size, class T>
auto packet_at(T* data) {
  using Plain = Packet<std::remove_const_t<T>, Size>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Plain, Plain>>(data);
}

}}
