#include <atomic>

#include "convert.hpp"
#include "model/fitted_esn.hpp"

namespace echogate::bindings {
namespace {

/// A stream for Python, where a step's own overhead matters and threads may misuse it.
class SharedStream {
 public:
  explicit SharedStream(Stream stream)
      : stream_(std::move(stream)),
        // Releasing the GIL costs more than a small step does.
        releases_gil_(stream_.model().members.front().reservoir.step_work() > 3e4) {}

  /// Calls `action(stream)`, refusing if another thread is in the middle of a call.
  template <class Action>
  auto use(const Action& action) {
    require<std::runtime_error>(!busy_.exchange(true, std::memory_order_acquire),
                                "a stream serves one thread at a time: give each thread a copy");
    const auto free = [](std::atomic<bool>* busy) {
      busy->store(false, std::memory_order_release);
    };
    const std::unique_ptr<std::atomic<bool>, decltype(free)> guard(&busy_, free);
    return action(stream_);
  }

  /// None, with nothing done, unless `input` is a float or a contiguous 1-D float64 array.
  py::object step(py::handle input) {
    if (PyFloat_Check(input.ptr())) {
      const double value = PyFloat_AS_DOUBLE(input.ptr());
      return step(&value, 1);
    }
    if (!py::type::handle_of(input).is(plain_array_type_) ||
        !py::isinstance<py::array_t<double, py::array::c_style>>(input)) {
      return py::none();
    }
    const auto array = py::reinterpret_borrow<py::array>(input);
    if (array.ndim() != 1 || reinterpret_cast<std::uintptr_t>(array.data()) % sizeof(double) != 0)
      return py::none();
    return step(static_cast<const double*>(array.data()), array.size());
  }

  py::object coast(py::handle array) {
    if (array.is_none()) return run([](Stream& stream) -> const Vector& { return stream.coast(); });
    const Vector row = flat(view_of(array).to_matrix());
    return run([&](Stream& stream) -> const Vector& { return stream.coast(row); });
  }

 private:
  py::object step(const double* input, Index size) {
    return run([&](Stream& stream) -> const Vector& {
      return stream.step(Eigen::Map<const Vector>(input, size));
    });
  }

  /// The outputs of `advance(stream)`, in the model's precision and form.
  template <class Advance>
  py::object run(const Advance& advance) {
    return use([&](Stream& stream) -> py::object {
      std::optional<GilReleased> released;
      if (releases_gil_) released.emplace();
      const Vector& output = advance(stream);
      released.reset();
      const bool single = stream.model().options.dtype == Precision::float32;
      if (stream.model().schema.flat_output)
        return py::float_(single ? static_cast<float>(output[0]) : output[0]);
      return single ? copied<float>(output) : copied<double>(output);
    });
  }

  template <class T>
  static py::object copied(const Vector& values) {
    py::array_t<T> array(values.size());
    std::copy_n(values.data(), values.size(), array.mutable_data());
    return std::move(array);
  }

  Stream stream_;
  bool releases_gil_;
  py::object plain_array_type_ = py::module_::import("numpy").attr("ndarray");  // not a masked one
  std::atomic<bool> busy_ = false;
};

/// A method that passes a 1-D array to the stream.
template <class Method>
auto taking_row(Method method) {
  return [method](SharedStream& shared, py::handle array) {
    const Vector row = flat(view_of(array).to_matrix());
    shared.use([&](Stream& stream) { (stream.*method)(row); });
  };
}

}  // namespace

void bind_stream(py::module_& module) {
  py::class_<SharedStream>(module, "Stream", py::module_local())
      .def(py::init([](const ESN& esn, py::handle context) {
        return std::make_unique<SharedStream>(esn.stream(matrix_or_empty(context)));
      }))
      .def("step", [](SharedStream& shared, py::handle input) { return shared.step(input); })
      .def("coast", &SharedStream::coast)
      .def("learn", taking_row(&Stream::learn))
      .def("force", taking_row(&Stream::force))
      .def("set_state", taking_row(&Stream::set_state))
      .def("state",
           [](SharedStream& shared) { return to_numpy(shared.use(std::mem_fn(&Stream::state))); })
      .def("novelty",
           [](SharedStream& shared) { return shared.use(std::mem_fn(&Stream::novelty)); })
      .def("reset", [](SharedStream& shared) { shared.use(std::mem_fn(&Stream::reset)); })
      .def("snapshot",
           [](SharedStream& shared) { return ESN(shared.use(std::mem_fn(&Stream::snapshot))); })
      .def("copy", [](SharedStream& shared) {
        return shared.use(
            [](const Stream& stream) { return std::make_unique<SharedStream>(stream); });
      });
}

}  // namespace echogate::bindings
