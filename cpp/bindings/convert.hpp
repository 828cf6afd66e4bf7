#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "core/archive.hpp"
#include "core/fields.hpp"
#include "core/series.hpp"
#include "gil.hpp"

namespace echogate::bindings {

/// Dicts, lists, scalars, 1-D or 2-D arrays, echogate's CSR tuples and callables, as a Value.
Value from_python(py::handle object);
py::object to_python(const Value& value);

template <class T>
T from_python(py::handle object) {
  return from_value<T>(from_python(object));
}

/// A view of an aligned, native float32 or float64 array of one or two dimensions.
SeriesView view_of(py::handle array);

/// Views of a 3-D array or a list of arrays, which must outlive them. None gives no series.
Batch views_of(py::handle arrays);

/// A copy of an array that `view_of` takes; empty for None.
Matrix matrix_or_empty(py::handle array);

/// Hands a matrix or a vector to NumPy without a copy.
template <class Dense>
py::array to_numpy(Dense dense) {
  auto owned = std::make_unique<Dense>(std::move(dense));
  const py::capsule owner(owned.get(), [](void* held) { delete static_cast<Dense*>(held); });
  const Dense& held = *owned.release();
  using Array = py::array_t<typename Dense::Scalar>;
  if constexpr (Dense::IsVectorAtCompileTime) {
    return Array(held.size(), held.data(), owner);
  } else {
    return Array({held.rows(), held.cols()}, held.data(), owner);
  }
}

/// Binds a model's class with its conversions to and from records.
template <class Model>
py::class_<Model> bind_model(py::module_& module, const char* name) {
  return py::class_<Model>(module, name, py::module_local())
      .def("to_record", [](const Model& model) { return to_python(model.to_value()); })
      .def_static("from_record", [](py::handle record) {
        const Value content = from_python(record);
        return without_gil([&] { return restore<Model>(content); });
      });
}

void bind_classifier(py::module_& module);
void bind_core(py::module_& module);
void bind_datasets(py::module_& module);
void bind_distributed(py::module_& module);
void bind_esn(py::module_& module);
void bind_forecaster(py::module_& module);
void bind_stream(py::module_& module);
void bind_tiles(py::module_& module);
void bind_nn(py::module_& module);
void bind_tables(py::module_& module);

}  // namespace echogate::bindings
