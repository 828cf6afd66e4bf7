#include "echogate/model/grn_regressor.hpp"

#include <chrono>

#include "convert.hpp"

namespace echogate::bindings {
namespace {

std::optional<SeriesView> view_if_given(py::handle array) {
  return array.is_none() ? std::nullopt : std::optional(view_of(array));
}

GRNRegressor fit_regressor(py::handle options, py::handle X, py::handle y, py::handle context,
                           py::handle schema, py::handle on_epoch) {
  GRNRegressor model(from_python<GRNRegressorOptions>(options));
  model.schema = from_python<Schema>(schema);
  const SeriesView inputs = view_of(X);
  const SeriesView targets = view_of(y);
  const auto context_rows = view_if_given(context);
  const auto report = [&](const nn::History& history) {
    call_python(on_epoch, py::make_tuple(history.loss.size(), history.loss.back()));
  };
  // Taking the GIL can mean a wait for other threads, so quick epochs are reported in bunches.
  using Clock = std::chrono::steady_clock;
  auto reported = Clock::now();
  const nn::Progress progress = [&](const nn::History& history) {
    if (Clock::now() - reported < std::chrono::milliseconds(100)) return;
    const GilHeld gil;
    report(history);
    reported = Clock::now();
  };
  without_gil([&] { model.fit(inputs, targets, context_rows, progress); });
  report(model.history());
  return model;
}

}  // namespace

void bind_grn_regressor(py::module_& module) {
  bind_model<GRNRegressor>(module, "GRNRegressor")
      .def_static("fit", fit_regressor)
      .def("predict",
           [](const GRNRegressor& model, py::handle X, py::handle context, Threads n_threads) {
             const SeriesView inputs = view_of(X);
             const auto context_rows = view_if_given(context);
             return to_numpy(
                 without_gil([&] { return model.predict(inputs, context_rows); }, n_threads));
           })
      .def("history",
           [](const GRNRegressor& model) { return to_python(to_value(model.history())); })
      .def("schema", [](const GRNRegressor& model) { return to_python(to_value(model.schema)); })
      .def("quantiles",
           [](const GRNRegressor& model) { return model.options().training.loss.quantiles; })
      .def("input_size", &GRNRegressor::input_size);
}

}  // namespace echogate::bindings
