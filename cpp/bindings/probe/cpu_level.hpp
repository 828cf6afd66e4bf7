#pragma once

#include <cstdint>

#if defined(_MSC_VER) && defined(_M_X64)
#include <intrin.h>
#elif defined(__x86_64__)
#include <cpuid.h>
#endif

namespace echogate::probe {

#if defined(__x86_64__) || defined(_M_X64)

struct Registers {
  std::uint32_t eax, ebx, ecx, edx;
};

inline Registers cpuid(std::uint32_t leaf) {
  Registers result{};
#ifdef _MSC_VER
  __cpuidex(reinterpret_cast<int*>(&result), static_cast<int>(leaf), 0);
#else
  __cpuid_count(leaf, 0, result.eax, result.ebx, result.ecx, result.edx);
#endif
  return result;
}

/// The kinds of vector register that the operating system saves when it switches threads.
inline std::uint32_t saved_registers() {
#if defined(_MSC_VER)
  return static_cast<std::uint32_t>(_xgetbv(0));
#elif defined(__APPLE__)
  return ~0U;  // macOS saves all that the CPU has, but lists AVX-512 only after its first use
#else
  std::uint32_t kinds = 0;
  asm volatile("xgetbv" : "=a"(kinds) : "c"(0) : "edx");
  return kinds;
#endif
}

template <class... Bits>
bool has(std::uint32_t flags, Bits... bits) {
  return (((flags >> bits) & 1U) && ...);
}

/// 4 if this CPU has all that the x86-64 psABI lists for level v4, 3 for v3, and otherwise 1.
inline int cpu_level() {
  if (cpuid(0).eax < 7) return 1;
  const std::uint32_t basic = cpuid(1).ecx;
  const std::uint32_t later = cpuid(7).ebx;
  const std::uint32_t extended = cpuid(0x80000001).ecx;
  const bool v2 = has(basic, 0, 9, 13, 19, 20, 23) &&      // SSE3, SSSE3, CX16, SSE4.1, 4.2, POPCNT
                  has(extended, 0);                        // LAHF
  const bool v3 = v2 && has(basic, 12, 22, 27, 28, 29) &&  // FMA, MOVBE, OSXSAVE, AVX, F16C
                  has(later, 3, 5, 8) &&                   // BMI1, AVX2, BMI2
                  has(extended, 5) &&                      // LZCNT
                  has(saved_registers(), 1, 2);            // XMM, YMM
  if (!v3) return 1;
  const bool v4 = has(later, 16, 17, 28, 30, 31) &&  // AVX-512 F, DQ, CD, BW, VL
                  has(saved_registers(), 5, 6, 7);   // masks, ZMM
  return v4 ? 4 : 3;
}

#else

inline int cpu_level() { return 1; }

#endif

}  // namespace echogate::probe
