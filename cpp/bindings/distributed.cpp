// The stages of an ESN's fit, for running them on parts of the data. Summaries travel as records.

#include "echogate/model/esn.hpp"
#include "training_data.hpp"

namespace echogate::bindings {

void bind_distributed(py::module_& module) {
  module.def("summarize_part", [](py::handle options, const py::tuple& data) {
    const auto settings = from_python<ESNOptions>(options);
    const auto work = [&, part = training_data(data)] {
      return summarize(settings, checked(part));
    };
    return to_python(to_value(without_gil(work, settings.n_threads)));
  });
  module.def("prepare_parts", [](py::handle options, const py::list& parts, py::handle schema) {
    const auto summaries = from_python<std::vector<DataSummary>>(parts);
    const auto settings = from_python<ESNOptions>(options);
    const auto work = [&, form = from_python<Schema>(schema)] {
      DataSummary whole = summaries.at(0);
      for (Index part = 1; part < size_of(summaries); ++part) whole.merge(summaries[part]);
      FittedESN model = prepare(settings, whole, form);
      check_washout(model, whole);
      return ESN(std::move(model));
    };
    return without_gil(work, settings.n_threads);
  });

  const auto changed = [](const ESN& esn, const std::function<void(FittedESN&)>& change) {
    const auto work = [&] {
      FittedESN model = esn.fitted();
      change(model);
      return ESN(std::move(model));
    };
    return without_gil(work, esn.options().n_threads);
  };
  module.def("accumulate_part", [=](const ESN& esn, const py::tuple& data, Index first_series) {
    return changed(esn, [&, part = training_data(data)](FittedESN& model) {
      accumulate(model, checked(part, &model), first_series);
    });
  });
  module.def("merge_parts", [=](const ESN& earlier, const ESN& later) {
    return changed(earlier, [&](FittedESN& model) { merge(model, later.fitted()); });
  });
  module.def("stabilize_on_part", [=](const ESN& esn, const py::tuple& data) {
    return changed(esn, [&, part = training_data(data)](FittedESN& model) {
      stabilize(model, checked(part, &model));
    });
  });
  module.def("solve_parts", [=](const ESN& esn) {
    return changed(esn, [&](FittedESN& model) {
      solve(model, std::get<StandardRidge>(esn.options().readout));
    });
  });
}

}  // namespace echogate::bindings
