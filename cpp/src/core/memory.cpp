#include "core/memory.hpp"

#include <cstdint>
#include <fstream>
#include <iomanip>

#include "echogate/core/errors.hpp"

#include "core/control_groups.hpp"
#include "core/parallel.hpp"

#ifdef _WIN32
#include "core/windows_api.hpp"
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

double machine_bytes() {
#ifdef _WIN32
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  GlobalMemoryStatusEx(&status);
  return static_cast<double>(status.ullTotalPhys);
#else
  const double physical =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  return std::min(physical, read_group_limits().memory_bytes);
#endif
}

}  // namespace

void require_memory(double bytes, std::string_view purpose) {
  static const double available = machine_bytes();
  if (bytes <= available) return;
  throw MemoryError(join(std::fixed, std::setprecision(0), purpose, " needs ", bytes, " bytes (",
                         std::setprecision(1), bytes / 1e9, " GB), but this process can have ",
                         available / 1e9, " GB"));
}

Matrix large_zeros(Index rows, Index cols, std::string_view purpose) {
  Matrix matrix = large_matrix(rows, cols, purpose);
  parallel_blocks(
      matrix.size(), 1 << 20, 4 * static_cast<double>(matrix.size()),
      [&](Index first, Index count) { std::fill_n(matrix.data() + first, count, 0.0); });
  return matrix;
}

void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t smallest_huge_page = 2U << 20U;
  if (bytes < smallest_huge_page) return;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t skip = page - (reinterpret_cast<std::uintptr_t>(data) % page);
  madvise(static_cast<char*>(data) + skip, bytes - skip, MADV_HUGEPAGE);
#endif
}

}}
