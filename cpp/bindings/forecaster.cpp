#include "echogate/forecast/forecaster.hpp"

#include "convert.hpp"

namespace echogate::bindings {
namespace {

/// From the tuple (series, covariates, statics, names, times), which must outlive it.
Panel panel_of(const py::tuple& panel) {
  return {views_of(panel[0]), views_of(panel[1]), matrix_or_empty(panel[2]),
          panel[3].cast<std::vector<std::string>>(), views_of(panel[4])};
}

}  // namespace

void bind_forecaster(py::module_& module) {
  module.def("check_panel", [](const py::tuple& data) {
    without_gil([panel = panel_of(data)] { panel.check(); });
  });

  bind_model<Forecast>(module, "Forecast")
      .def("mean", [](const Forecast& forecast) { return to_numpy(forecast.mean); })
      .def("median", [](const Forecast& forecast) { return to_numpy(forecast.median); })
      .def("quantile", [](const Forecast& forecast,
                          double level) { return to_numpy(forecast.quantile(level)); })
      .def("interval", [](const Forecast& forecast, double level) {
        Interval band = forecast.interval(level);
        return py::make_tuple(to_numpy(std::move(band.lower)), to_numpy(std::move(band.upper)));
      });

  bind_model<Forecaster>(module, "Forecaster")
      .def_static("fit",
                  [](py::handle options, const py::tuple& data) {
                    Forecaster model(from_python<ForecasterOptions>(options));
                    return without_gil([&, panel = panel_of(data)] { return model.fit(panel); });
                  })
      .def("predict",
           [](const Forecaster& model, py::handle future, Threads n_threads) {
             return without_gil([&, rows = views_of(future)] { return model.predict(rows); },
                                n_threads);
           })
      .def(
          "predict_from",
          [](const Forecaster& model, const py::tuple& data, py::handle future, Threads n_threads) {
            const auto work = [&, panel = panel_of(data), rows = views_of(future)] {
              return model.predict_from(panel, rows);
            };
            return without_gil(work, n_threads);
          })
      .def("history",
           [](const Forecaster& model, std::size_t index) {
             return to_numpy(model.history().series.at(index).to_matrix());
           })
      .def("statics", [](const Forecaster& model) { return to_numpy(model.history().statics); })
      .def("horizon", [](const Forecaster& model) { return model.options().horizon; })
      .def("seasons", &Forecaster::seasons);
}

}  // namespace echogate::bindings
