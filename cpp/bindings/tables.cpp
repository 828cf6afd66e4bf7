// GRNRegressor and GRNClassifier.

#include <chrono>

#include "convert.hpp"
#include "echogate/model/grn_classifier.hpp"
#include "echogate/model/grn_regressor.hpp"

namespace echogate::bindings {
namespace {

std::optional<SeriesView> view_if_given(py::handle array) {
  return array.is_none() ? std::nullopt : std::optional(view_of(array));
}

/// A view of a matrix, or of a list with (name, values, categories or None) for each column.
Table table_of(py::handle columns) {
  if (py::isinstance<py::array>(columns)) return view_of(columns);
  Table table;
  for (const py::handle column : columns) {
    const auto parts = column.cast<py::tuple>();
    table.add({parts[0].cast<std::string>(), view_of(parts[1]),
               parts[2].cast<std::optional<std::vector<std::string>>>()});
  }
  return table;
}

template <class Model, class Targets>
void fit_table(Model& model, py::handle X, const Targets& y, py::handle context,
               py::handle sample_weight, py::handle schema, py::handle on_epoch) {
  model.schema = from_python<Schema>(schema);
  const Table table = table_of(X);
  const auto context_rows = view_if_given(context);
  const auto weights = view_if_given(sample_weight);
  const auto report = [&](const nn::History& history) {
    on_epoch(history.loss.size(), history.loss.back());
  };
  // Taking the GIL can mean a wait for other threads, so quick epochs are reported in bunches.
  using Clock = std::chrono::steady_clock;
  auto reported = Clock::now();
  const nn::Progress progress = [&](const nn::History& history) {
    if (Clock::now() - reported < std::chrono::milliseconds(100)) return;
    const py::gil_scoped_acquire gil;
    report(history);
    reported = Clock::now();
  };
  without_gil([&] { model.fit(table, y, context_rows, progress, weights); });
  report(model.history());
}

/// Binds a method that takes a table and a context, and returns a matrix.
template <class Model, class Method>
auto on_rows(Method method) {
  return [method](const Model& model, py::handle X, py::handle context, Threads n_threads) {
    const Table table = table_of(X);
    const auto context_rows = view_if_given(context);
    return to_numpy(without_gil([&] { return (model.*method)(table, context_rows); }, n_threads));
  };
}

template <class Model>
py::class_<Model> bind_table_model(py::module_& module, const char* name) {
  return bind_model<Model>(module, name)
      .def("selection_weights", on_rows<Model>(&Model::selection_weights))
      .def("feature_importances",
           [](const Model& model) { return to_numpy(model.feature_importances()); })
      .def("categorical",
           [](const Model& model) {
             py::list flags;
             for (Index col = 0; col < model.input_size(); ++col)
               flags.append(model.is_categorical(col));
             return flags;
           })
      .def("history", [](const Model& model) { return to_python(to_value(model.history())); })
      .def("schema", [](const Model& model) { return to_python(to_value(model.schema)); });
}

}  // namespace

void bind_tables(py::module_& module) {
  bind_table_model<GRNRegressor>(module, "GRNRegressor")
      .def_static("fit",
                  [](py::handle options, py::handle X, py::handle y, py::handle context,
                     py::handle sample_weight, py::handle schema, py::handle on_epoch) {
                    GRNRegressor model(from_python<GRNRegressorOptions>(options));
                    fit_table(model, X, view_of(y), context, sample_weight, schema, on_epoch);
                    return model;
                  })
      .def("predict", on_rows<GRNRegressor>(&GRNRegressor::predict))
      .def("quantiles",
           [](const GRNRegressor& model) { return model.options().training.loss.quantiles; });

  bind_table_model<GRNClassifier>(module, "GRNClassifier")
      .def_static(
          "fit",
          [](py::handle labels, py::handle options, py::handle X, const std::vector<Index>& classes,
             py::handle context, py::handle sample_weight, py::handle schema, py::handle on_epoch) {
            GRNClassifier model(from_python<GRNClassifierOptions>(options));
            model.labels = from_python(labels);
            fit_table(model, X, classes, context, sample_weight, schema, on_epoch);
            return model;
          })
      .def("predict_proba", on_rows<GRNClassifier>(&GRNClassifier::predict_proba))
      .def("labels", [](const GRNClassifier& model) { return to_python(model.labels); })
      .def("class_count", &GRNClassifier::class_count);
}

}  // namespace echogate::bindings
