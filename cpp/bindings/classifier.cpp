#include "echogate/model/classifier.hpp"

#include "convert.hpp"

namespace echogate::bindings {
namespace {

auto on_sequences(Matrix (ESNClassifier::*method)(const Batch&) const) {
  return [method](const ESNClassifier& model, py::handle sequences, Threads n_threads) {
    return to_numpy(without_gil([&, batch = views_of(sequences)] { return (model.*method)(batch); },
                                n_threads));
  };
}

}  // namespace

void bind_classifier(py::module_& module) {
  bind_model<ESNClassifier>(module, "ESNClassifier")
      .def_static(
          "fit",
          [](py::handle options, py::handle sequences, const std::vector<Index>& classes,
             py::handle weights, py::handle schema, py::handle labels) {
            ESNClassifier model(from_python<ClassifierOptions>(options));
            const Vector weight_of = flat(matrix_or_empty(weights));
            return without_gil([&, batch = views_of(sequences), form = from_python<Schema>(schema),
                                names = from_python(labels)] {
              return model.fit(batch, classes, weight_of, form, names);
            });
          })
      .def("transform", on_sequences(&ESNClassifier::transform))
      .def("decision_function", on_sequences(&ESNClassifier::decision_function))
      .def("predict_proba", on_sequences(&ESNClassifier::predict_proba))
      .def("inputs", &ESNClassifier::inputs)
      .def("channels_first",
           [](const ESNClassifier& model) { return model.options().channels_first; })
      .def("input_names", [](const ESNClassifier& model) { return model.schema().input_names; })
      .def("labels", [](const ESNClassifier& model) { return to_python(model.labels()); });
}

}  // namespace echogate::bindings
