#include "convert.hpp"

namespace echogate::bindings {
namespace {

template <class T>
using Contiguous = py::array_t<T, py::array::c_style | py::array::forcecast>;

py::object csr_type() { return py::module_::import("echogate._core").attr("CSR"); }

/// A Python callable that any thread may call, copy and destroy.
class PythonFunction {
 public:
  explicit PythonFunction(py::handle callable)
      : callable_(callable.inc_ref().ptr(), [](PyObject* held) {
          if (!GilHeld::is_possible()) return;
          const GilHeld gil;
          Py_DECREF(held);
        }) {}

  py::object callable() const { return py::reinterpret_borrow<py::object>(callable_.get()); }

  Value operator()(const Value& argument) const {
    const GilHeld gil;
    return from_python(call_python(callable_.get(), py::make_tuple(to_python(argument))));
  }

 private:
  std::shared_ptr<PyObject> callable_;
};

template <class T>
Value dense_from_python(py::handle object) {
  const auto array = py::cast<Contiguous<T>>(object);
  require(array.ndim() == 1 || array.ndim() == 2, "expected 1 or 2 dimensions, got ", array.ndim());
  const Index rows = array.ndim() == 2 ? array.shape(0) : 1;
  const Index cols = array.shape(array.ndim() - 1);
  return Value::of<MatrixOf<T>>(Eigen::Map<const MatrixOf<T>>(array.data(), rows, cols));
}

Value sparse_from_python(py::handle csr) {
  const auto [rows, cols] = csr.attr("shape").cast<std::pair<Index, Index>>();
  const auto values = csr.attr("data").cast<Contiguous<double>>();
  const auto columns = csr.attr("indices").cast<Contiguous<int>>();
  const auto starts = csr.attr("indptr").cast<Contiguous<int>>();
  SparseMatrix matrix(rows, cols);
  matrix.resizeNonZeros(values.size());
  std::copy_n(starts.data(), rows + 1, matrix.outerIndexPtr());
  std::copy_n(columns.data(), values.size(), matrix.innerIndexPtr());
  std::copy_n(values.data(), values.size(), matrix.valuePtr());
  return Value::of(std::move(matrix));
}

py::object sparse_to_python(SparseMatrix matrix) {
  matrix.makeCompressed();
  return csr_type()(Contiguous<double>(matrix.nonZeros(), matrix.valuePtr()),
                    Contiguous<int>(matrix.nonZeros(), matrix.innerIndexPtr()),
                    Contiguous<int>(matrix.rows() + 1, matrix.outerIndexPtr()),
                    py::make_tuple(matrix.rows(), matrix.cols()));
}

template <class T>
py::object dense_to_python(const MatrixOf<T>& matrix) {
  return Contiguous<T>({matrix.rows(), matrix.cols()}, matrix.data());
}

/// The series at `index` along the first of three axes, or the whole of a smaller array.
template <class T>
SeriesView typed_view(const py::array& array, Index index) {
  const auto stride = [&](Index axis) { return array.strides(axis) / Index{sizeof(T)}; };
  const auto* data = static_cast<const T*>(array.data());
  if (array.ndim() == 1) return {data, array.shape(0), 1, stride(0), 1};
  if (array.ndim() == 2) return {data, array.shape(0), array.shape(1), stride(0), stride(1)};
  return {data + (index * stride(0)), array.shape(1), array.shape(2), stride(1), stride(2)};
}

SeriesView view_at(py::handle object, Index index) {
  const bool single = py::isinstance<py::array_t<float>>(object);
  require(single || py::isinstance<py::array_t<double>>(object), "expected an array of floats");
  const auto array = py::reinterpret_borrow<py::array>(object);
  return single ? typed_view<float>(array, index) : typed_view<double>(array, index);
}

}  // namespace

Value from_python(py::handle object) {
  if (object.is_none()) return {};
  if (py::isinstance<py::bool_>(object)) return Value::of(object.cast<bool>());
  if (py::isinstance<py::int_>(object)) {
    const Index integer = PyLong_AsSsize_t(object.ptr());
    if (PyErr_Occurred() != nullptr) throw py::error_already_set();
    return Value::of(integer);
  }
  if (py::isinstance<py::float_>(object)) return Value::of(object.cast<double>());
  if (py::isinstance<py::str>(object)) return Value::of(object.cast<std::string>());
  if (py::isinstance<py::array_t<float>>(object)) return dense_from_python<float>(object);
  if (py::isinstance<py::array>(object)) return dense_from_python<double>(object);
  if (py::isinstance<py::list>(object)) {
    Value::List list;
    for (const py::handle item : object) list.push_back(from_python(item));
    return Value::of(std::move(list));
  }
  if (py::isinstance<py::dict>(object)) {
    Value::Record record;
    for (const auto& [key, item] : object.cast<py::dict>()) {
      record[key.cast<std::string>()] = from_python(item);
    }
    return Value::of(std::move(record));
  }
  if (py::isinstance(object, csr_type())) return sparse_from_python(object);
  if (PyCallable_Check(object.ptr()) != 0)
    return Value::of<Value::Function>(PythonFunction(object));
  throw py::type_error("cannot use " + py::repr(object).cast<std::string>() + " as an option");
}

py::object to_python(const Value& value) {
  using Type = Value::Type;
  switch (value.type()) {
    case Type::none:
      break;
    case Type::boolean:
      return py::cast(value.as<bool>());
    case Type::integer:
      return py::cast(value.as<Index>());
    case Type::number:
      return py::cast(value.as<double>());
    case Type::text:
      return py::cast(value.as<std::string>());
    case Type::matrix:
      return dense_to_python(value.as<Matrix>());
    case Type::single_matrix:
      return dense_to_python(value.as<MatrixOf<float>>());
    case Type::sparse_matrix:
      return sparse_to_python(value.as<SparseMatrix>());
    case Type::list: {
      py::list list;
      for (const Value& item : value.as<Value::List>()) list.append(to_python(item));
      return list;
    }
    case Type::record: {
      py::dict record;
      for (const auto& [key, item] : value.as<Value::Record>()) {
        record[py::str(key)] = to_python(item);
      }
      return record;
    }
    case Type::function:
      return value.as<Value::Function>().target<PythonFunction>()->callable();
  }
  return py::none();
}

SeriesView view_of(py::handle array) { return view_at(array, 0); }

Batch views_of(py::handle arrays) {
  Batch batch;
  if (py::isinstance<py::array>(arrays)) {
    const auto count = static_cast<Index>(py::len(arrays));
    for (Index index = 0; index < count; ++index) batch.push_back(view_at(arrays, index));
  } else if (!arrays.is_none()) {
    for (const py::handle array : arrays) batch.push_back(view_of(array));
  }
  return batch;
}

Matrix matrix_or_empty(py::handle array) {
  return array.is_none() ? Matrix() : view_of(array).to_matrix();
}

}  // namespace echogate::bindings
