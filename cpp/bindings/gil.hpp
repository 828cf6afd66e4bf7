#pragma once

#include <pybind11/pybind11.h>

#include <optional>

#include "core/parallel.hpp"

// Bindings release and take the GIL only through this header, never with pybind11's own guards.
// At exit, CPython ends a daemon thread that asks for the GIL by unwinding its stack, which aborts
// the process if a destructor asked. Here such a thread sleeps until the process ends.

namespace echogate::bindings {

namespace py = pybind11;

/// Releases the GIL while in scope. Prefer `without_gil`, unless the work takes microseconds.
class GilReleased {
 public:
  GilReleased() : state_(PyEval_SaveThread()) {}
  ~GilReleased();
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;

 private:
  PyThreadState* state_;
};

/// Holds the GIL while in scope, on any thread. Throws if Python has shut down.
class GilHeld {
 public:
  GilHeld();
  ~GilHeld() { PyGILState_Release(state_); }
  GilHeld(const GilHeld&) = delete;
  GilHeld& operator=(const GilHeld&) = delete;

  static bool is_possible();

 private:
  PyGILState_STATE state_;
};

/// `callable(*arguments)`, for use under `GilHeld`. Python code asks for the GIL again as it runs.
py::object call_python(py::handle callable, const py::tuple& arguments);

/// Throws Python's pending KeyboardInterrupt, if there is one.
void poll_signals();

/// Runs `work` with the GIL released; Ctrl-C stops it.
template <class Work>
auto without_gil(const Work& work) {
  const InterruptScope interrupts(poll_signals);
  const GilReleased released;
  return work();
}

using Threads = std::optional<Index>;

/// The same, on a team of this many threads.
template <class Work>
auto without_gil(const Work& work, Threads n_threads) {
  return without_gil([&] {
    const Team team(n_threads);
    return work();
  });
}

}  // namespace echogate::bindings
