// Errors, model files and the thread limit.

#include <pybind11/stl/filesystem.h>

#include <atomic>

#include "convert.hpp"

namespace {
std::atomic<bool> has_thread_limit = false;
}

// The controller in _threads.py finds these by name.
extern "C" {
PYBIND11_EXPORT int echogate_get_num_threads() { return echogate::default_thread_count(); }
PYBIND11_EXPORT int echogate_has_thread_limit() { return has_thread_limit ? 1 : 0; }
PYBIND11_EXPORT void echogate_set_num_threads(int count) {
  has_thread_limit = count > 0;
  echogate::set_default_thread_count(count);
}
}

namespace echogate::bindings {
namespace {

void raise_own(const char* name, const std::exception& error) {
  // A damaged file can put any bytes into a message.
  const py::object message = py::bytes(error.what()).attr("decode")("utf-8", "replace");
  py::set_error(py::module_::import("echogate.errors").attr(name), message);
}

void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const NumericalError& error) {
    raise_own("NumericalError", error);
  } catch (const NotFittedError& error) {
    raise_own("NotFittedError", error);
  } catch (const FormatError& error) {
    raise_own("FormatError", error);
  } catch (const MemoryError& error) {
    py::set_error(PyExc_MemoryError, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    const std::error_condition cause = error.code().default_error_condition();
    // Calling OSError picks the subclass, which Python 3.10 would do too late for an `except`.
    const py::object raised =
        py::handle(PyExc_OSError)(cause.value(), cause.message(), py::str(py::cast(error.path1())));
    py::set_error(py::type::handle_of(raised), raised);
  }
}

}  // namespace

void bind_core(py::module_& module) {
  py::register_local_exception_translator(translate);
  module.def("write_model_file", [](const std::filesystem::path& path, py::handle record) {
    const Value content = from_python(record);
    without_gil([&] { write_model_file(path, content); });
  });
  module.def("read_model_file", [](const std::filesystem::path& path) {
    return to_python(without_gil([&] { return read_model_file(path); }));
  });
}

}  // namespace echogate::bindings
