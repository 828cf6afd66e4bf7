// Layers and their optimiser, once for each precision.

#include "convert.hpp"
#include "echogate/nn/optimizer.hpp"
#include "nn/passes.hpp"

namespace echogate::bindings {
namespace {

/// A view of a C-contiguous array of T, or of nothing for None.
template <class T>
nn::TensorView<T> tensor_of(py::handle object) {
  if (object.is_none()) return {};
  require(py::isinstance<py::array_t<T, py::array::c_style>>(object),
          "expected a contiguous array of the layer's dtype");
  const auto array = py::reinterpret_borrow<py::array>(object);
  return {static_cast<const T*>(array.data()), {array.shape(), array.shape() + array.ndim()}};
}

template <class T>
nn::NamedViews<T> tensors_of(py::handle arrays) {
  nn::NamedViews<T> views;
  for (const auto& [name, array] : arrays.cast<py::dict>())
    views[py::str(name)] = tensor_of<T>(array);
  return views;
}

/// Hands rows to NumPy, with a time axis if `shape` has one.
template <class T>
py::array with_time_axis(MatrixOf<T> rows, nn::Shape shape) {
  shape.back() = rows.cols();
  py::array array = to_numpy(std::move(rows));
  return shape.size() == 3 ? array.reshape(std::move(shape)) : array;
}

/// The trained entries of `values`, or all of them, as views in the layer's order.
template <class T>
py::dict named_arrays(const nn::Layer<T>& layer, ArrayOf<T> values, bool trained_only) {
  const T* const data = values.data();
  const py::array owner = to_numpy(std::move(values));
  py::dict arrays;
  for (const nn::Entry& entry : layer.entries()) {
    if (trained_only && !entry.trained) continue;
    arrays[py::str(entry.name)] = py::array_t<T>(entry.shape, data + entry.offset, owner);
  }
  return arrays;
}

template <class T>
void bind_layer(py::module_& module, const char* layer_name, const char* tape_name) {
  using Layer = nn::Layer<T>;
  // NOLINTNEXTLINE(bugprone-unused-raii)
  py::class_<nn::Tape<T>>(module, tape_name, py::module_local());
  bind_model<Layer>(module, layer_name)
      .def(py::init([](py::handle options, std::optional<Index> random_state) {
        const auto architecture = from_python<nn::Architecture>(options);
        return without_gil([&] { return Layer(architecture, random_state); });
      }))
      .def("over_time", [](Layer& layer) -> Layer { return nn::TemporalLayer<T>(layer); })
      .def("infer",
           [](const Layer& layer, py::handle x, py::handle context) {
             auto rows = tensor_of<T>(x);
             const auto context_rows = tensor_of<T>(context);
             MatrixOf<T> y = without_gil([&] { return layer(rows, context_rows); });
             return with_time_axis(std::move(y), std::move(rows.shape));
           })
      .def("forward",
           [](Layer& layer, py::handle x, py::handle context, bool training,
              std::optional<Index> seed) {
             const auto rows = tensor_of<T>(x);
             const auto context_rows = tensor_of<T>(context);
             auto result =
                 without_gil([&] { return layer.forward(rows, context_rows, {training, seed}); });
             return py::make_tuple(with_time_axis(std::move(result.y), rows.shape),
                                   std::move(result.tape));
           })
      .def("backward",
           [](const Layer& layer, py::handle held, py::handle dy) {
             require(py::isinstance<nn::Tape<T>>(held),
                     "expected a tape from this layer's forward, got ",
                     py::str(py::type::handle_of(held).attr("__name__")).cast<std::string>());
             const auto& tape = held.cast<const nn::Tape<T>&>();
             const auto rows = tensor_of<T>(dy);
             auto gradients = without_gil([&] { return layer.backward(tape, rows); });
             py::object context = py::none();
             if (layer.context_size() > 0) {
               context = with_time_axis(
                   std::move(gradients.context),
                   tape.content->fold.has_static_context() ? nn::Shape(2) : rows.shape);
             }
             return py::make_tuple(with_time_axis(std::move(gradients.x), rows.shape), context,
                                   named_arrays(layer, std::move(gradients.parameters), true));
           })
      .def("state_dict",
           [](const Layer& layer, bool trained_only) {
             return named_arrays(layer, layer.network()->weights(), trained_only);
           })
      .def("load_state_dict", [](Layer& layer, py::handle arrays) {
        ArrayOf<T> loaded = layer.pack(tensors_of<T>(arrays), "state_dict");
        layer.update([&](ArrayOf<T>& weights) { weights.swap(loaded); });
      });
}

/// Its calls keep the GIL, which is what makes them safe from several threads.
template <class T>
void bind_optimizer(py::module_& module, const char* name) {
  using Optimizer = nn::AdamW<T>;
  py::class_<Optimizer>(module, name, py::module_local())
      .def(py::init([](const py::tuple& layers, py::handle options) {
             typename Optimizer::Layers references;
             for (const py::handle layer : layers)
               references.emplace_back(layer.cast<nn::Layer<T>&>());
             return Optimizer(std::move(references), from_python<nn::AdamWOptions>(options));
           }),
           py::keep_alive<1, 2>())
      .def("step",
           [](Optimizer& optimizer, const py::list& gradients, std::optional<double> rate) {
             std::vector<ArrayOf<T>> packed;
             for (const nn::Layer<T>& layer : optimizer.layers()) {
               packed.push_back(
                   layer.pack(tensors_of<T>(gradients[packed.size()]), "gradients", true));
             }
             return optimizer.step({packed.begin(), packed.end()}, rate);
           })
      .def("learning_rate", &Optimizer::learning_rate)
      .def("state", [](const Optimizer& optimizer) { return to_python(optimizer.state()); })
      .def("set_state",
           [](Optimizer& optimizer, py::handle state) { optimizer.set_state(from_python(state)); });
}

}  // namespace

void bind_nn(py::module_& module) {
  bind_layer<float>(module, "Layer32", "Tape32");
  bind_layer<double>(module, "Layer64", "Tape64");
  bind_optimizer<float>(module, "AdamW32");
  bind_optimizer<double>(module, "AdamW64");
}

}  // namespace echogate::bindings
