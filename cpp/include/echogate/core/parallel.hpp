#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "echogate/core/types.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The threads used where none are asked for: the process's CPUs, or OMP_NUM_THREADS.
int default_thread_count();
void set_default_thread_count(int count);

/// The threads behind each `parallel_for` on this thread, for as long as the team is in scope.
///
/// Each public call makes one. Workers start when first needed and end with the team, so no
/// thread outlives a call and `fork` is safe. Within another team's scope it does nothing.
class Team {
 public:
  explicit Team(std::optional<Index> n_threads = std::nullopt);
  ~Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  class Workers;

 private:
  std::unique_ptr<Workers> workers_;
};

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

/// While in scope, long computations started on this thread call `poll` on it about 20 times a
/// second. To stop them, throw from `poll`.
class InterruptScope {
 public:
  explicit InterruptScope(void (*poll)());
  ~InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

 private:
  void (*outer_)();
};

/// Throws if the computation has been interrupted, or has failed on another thread.
/// `parallel_for` calls it between tasks; so must any loop that can run for long.
void check_interrupt();

}}
