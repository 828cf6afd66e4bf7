#include "core/parallel.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "core/control_groups.hpp"
#include "echogate/core/errors.hpp"

#ifdef __linux__
#include <pthread.h>
#include <sched.h>
#endif

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

/// Starting a thread costs as much as this much arithmetic; handing work to a live one, far less.
constexpr double work_to_start_threads = 4e6;
constexpr double work_to_share = 4e5;

/// Unwinds the other tasks of a loop in which one has thrown.
struct Abandoned : std::exception {};

/// One `parallel_for`, shared by the threads that work on it.
struct Loop {
  Index count;
  const std::function<void(Index)>& task;
  std::atomic<Index> next = 0;
  std::atomic<int> helpers = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr error = nullptr;

  /// Runs `action`, and keeps its exception if that is the loop's first.
  template <class Action>
  void guard(const Action& action) {
    try {
      action();
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
  }
};

struct ThreadContext {
  Team::Workers* team = nullptr;
  Loop* loop = nullptr;
  void (*poll)() = nullptr;
  Clock::time_point last_poll;
};
thread_local ThreadContext context;  // NOLINT(bugprone-throwing-static-initialization)

void take_tasks(Loop& loop) {
  Loop* const outer = std::exchange(context.loop, &loop);
  loop.guard([&] {
    for (Index index = loop.next++; index < loop.count; index = loop.next++) {
      check_interrupt();
      loop.task(index);
    }
  });
  context.loop = outer;
}

/// Waits without sleeping, for up to a millisecond. Returns whether `ready` came true.
template <class Condition>
bool spin_until(const Condition& ready) {
  const auto deadline = Clock::now() + milliseconds(1);
  while (!ready()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

int allowed_cpus() {
#ifdef __linux__
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0) return CPU_COUNT(&cpus);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

int available_cpus() {
  if (const char* requested = std::getenv("OMP_NUM_THREADS")) {
    const long count = std::strtol(requested, nullptr, 10);
    if (count > 0) return static_cast<int>(count);
  }
  static const double quota = std::ceil(read_group_limits().cpus);
  return static_cast<int>(std::min<double>(allowed_cpus(), quota));
}

/// Moves a new thread off this one's CPU, then frees it again. After an idle spell Linux starts a
/// thread beside its parent, and can leave the two there for milliseconds.
void move_to_another_cpu([[maybe_unused]] std::thread& thread) {
#ifdef __linux__
  cpu_set_t allowed;
  const int own = sched_getcpu();
  if (own < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(own, &others);
  if (pthread_setaffinity_np(thread.native_handle(), sizeof others, &others) != 0) return;
  pthread_setaffinity_np(thread.native_handle(), sizeof allowed, &allowed);
#endif
}

std::atomic<int> thread_count_override = 0;

}  // namespace

class Team::Workers {
 public:
  explicit Workers(std::optional<Index> size) : size_(size) {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  ~Workers() {
    publish(nullptr, true);
    for (std::thread& thread : threads_) thread.join();
  }

  bool worth_sharing(double work) const {
    return work >= (threads_.empty() ? work_to_start_threads : work_to_share);
  }

  void run(Loop& loop) {
    if (!size_) size_ = default_thread_count();
    while (size_of(threads_) + 1 < std::min(*size_, loop.count)) {
      move_to_another_cpu(threads_.emplace_back([this] { serve(); }));
    }
    publish(&loop, false);
    take_tasks(loop);
    {
      const std::lock_guard lock(mutex_);
      loop_ = nullptr;
    }
    wait_for_helpers(loop);
  }

 private:
  /// The last helper wakes this thread, since a timed sleep can last 15 ms on Windows.
  void wait_for_helpers(Loop& loop) {
    const auto finished = [&] { return loop.helpers == 0; };
    if (spin_until(finished)) return;
    caller_sleeps_ = true;
    while (!finished()) {
      loop.guard(check_interrupt);
      std::unique_lock lock(mutex_);
      helpers_finished_.wait_for(lock, milliseconds(10), finished);
    }
    caller_sleeps_ = false;
  }

  void publish(Loop* loop, bool closing) {
    {
      const std::lock_guard lock(mutex_);
      loop_ = loop;
      closing_ = closing;
    }
    // Counted outside the lock, or a spinning worker would run into it and go to sleep; the
    // second lock keeps the notification from passing one that is about to wait.
    ++announcements_;
    if (sleepers_ == 0) return;
    const std::lock_guard lock(mutex_);
    announced_.notify_all();
  }

  void serve() {
    context.team = this;
    long seen = -1;
    while (true) {
      const auto news = [&] { return announcements_ != seen; };
      spin_until(news);
      std::unique_lock lock(mutex_);
      ++sleepers_;
      announced_.wait(lock, news);
      --sleepers_;
      seen = announcements_;
      if (closing_) return;
      Loop* const loop = loop_;
      if (loop == nullptr) continue;
      ++loop->helpers;
      lock.unlock();
      take_tasks(*loop);
      if (--loop->helpers == 0 && caller_sleeps_) {
        lock.lock();
        helpers_finished_.notify_one();
      }
    }
  }

  std::optional<Index> size_;
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable announced_;
  std::condition_variable helpers_finished_;
  std::atomic<long> announcements_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> caller_sleeps_ = false;
  Loop* loop_ = nullptr;
  bool closing_ = false;
};

int default_thread_count() {
  const int count = thread_count_override;
  return count > 0 ? count : available_cpus();
}

void set_default_thread_count(int count) { thread_count_override = count; }

Team::Team(std::optional<Index> n_threads) {
  require(n_threads.value_or(1) >= 1, "n_threads must be at least 1, or None for every core, got ",
          n_threads.value_or(1));
  if (context.team != nullptr) return;
  workers_ = std::make_unique<Workers>(n_threads);
  context.team = workers_.get();
}

Team::~Team() {
  if (workers_) context.team = nullptr;
}

void parallel_for(Index count, double work, const std::function<void(Index)>& task) {
  if (count > 1 && work >= work_to_share && context.loop == nullptr) {
    const Team fallback;
    if (context.team->worth_sharing(work)) {
      Loop loop{count, task};
      context.team->run(loop);
      if (loop.error) std::rethrow_exception(loop.error);
      return;
    }
  }
  for (Index index = 0; index < count; ++index) {
    if (work >= work_to_share) check_interrupt();
    task(index);
  }
}

InterruptScope::InterruptScope(void (*poll)()) : outer_(std::exchange(context.poll, poll)) {}

InterruptScope::~InterruptScope() { context.poll = outer_; }

void check_interrupt() {
  ThreadContext& thread = context;
  if (thread.loop != nullptr && thread.loop->failed) throw Abandoned();
  if (thread.poll == nullptr) return;
  const auto now = Clock::now();
  if (now - thread.last_poll < milliseconds(50)) return;
  thread.last_poll = now;
  thread.poll();
}

}}
