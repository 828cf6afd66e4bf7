#pragma once

#include <memory>
#include <optional>

#include "echogate/core/types.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The threads used where none are asked for: the process's CPUs, or OMP_NUM_THREADS.
int default_thread_count();
void set_default_thread_count(int count);

/// The threads that serve every call from this thread, for as long as the team is in scope.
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

}}
