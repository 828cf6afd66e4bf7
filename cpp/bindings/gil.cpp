#include "gil.hpp"

#include <chrono>
#include <thread>

#include "echogate/core/errors.hpp"

namespace echogate::bindings {
namespace {

/// Calls a function of Python's C API. Those throw nothing, so an unwinding stack means that
/// Python is ending this thread. It sleeps instead, as Python 3.14 itself has it do.
template <class Function, class... Arguments>
auto call_or_sleep(Function function, Arguments... arguments) {
  try {
    return function(arguments...);
  } catch (...) {
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

}  // namespace

GilReleased::~GilReleased() { call_or_sleep(PyEval_RestoreThread, state_); }

// Once Python has begun to shut down, it can make no state for a thread that has none.
bool GilHeld::is_possible() {
  return Py_IsInitialized() != 0 || PyGILState_GetThisThreadState() != nullptr;
}

GilHeld::GilHeld() {
  require<std::runtime_error>(is_possible(), "Python is shutting down");
  state_ = call_or_sleep(PyGILState_Ensure);
}

py::object call_python(py::handle callable, const py::tuple& arguments) {
  PyObject* const result = call_or_sleep(PyObject_CallObject, callable.ptr(), arguments.ptr());
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

void poll_signals() {
  const GilHeld gil;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

}  // namespace echogate::bindings
