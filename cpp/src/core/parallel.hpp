#pragma once

#include <functional>

#include "echogate/core/threads.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Calls `task(0) ... task(count - 1)` on the team's threads, and rethrows the first exception.
///
/// `work` is a rough count of the arithmetic in all tasks; small jobs and nested loops run on
/// the calling thread. Choose `count` from the problem's size, never from the number of threads,
/// so that results do not depend on it.
void parallel_for(Index count, double work, const std::function<void(Index)>& task);

/// `parallel_for` over `size` positions: calls `task(first, count)` for each block of them.
template <class Task>
void parallel_blocks(Index size, Index block, double work, const Task& task) {
  const auto run = [&](Index index) {
    task(index * block, std::min(block, size - (index * block)));
  };
  parallel_for(divide_up(size, block), work, std::cref(run));
}

/// Throws if the computation has been interrupted, or has failed on another thread.
/// `parallel_for` calls it between tasks; so must any loop that can run for long.
void check_interrupt();

}}
