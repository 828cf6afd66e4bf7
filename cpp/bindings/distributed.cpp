// The stages of an ESN's fit, for running them on parts of the data. Summaries travel as records.

#include "training_data.hpp"

namespace echogate::bindings {
namespace {

/// A copy of the model, after a stage has changed it.
ESN after_stage(const ESN& esn, const std::function<void(FittedESN&)>& stage) {
  const auto work = [&] {
    FittedESN model = esn.fitted();
    stage(model);
    return ESN(std::move(model));
  };
  return without_gil(work, esn.options().n_threads);
}

py::list copies_of(const Batch& batch) {
  py::list arrays;
  for (const SeriesView& series : batch) arrays.append(to_numpy(series.to_matrix()));
  return arrays;
}

/// From the lists of `sample_part`, joined over the parts, and the schema.
CheckedData sample_from(const py::tuple& sample) {
  return {{views_of(sample[0]),
           views_of(sample[1]),
           views_of(sample[2]),
           {},
           from_python<Schema>(sample[4])},
          views_of(sample[3])};
}

}  // namespace

void bind_distributed(py::module_& module) {
  module.def("summarize_part", [](py::handle options, const py::tuple& data) {
    const auto settings = from_python<ESNOptions>(options);
    const auto work = [&, part = training_data(data)] {
      return DataSummary::of(settings, checked(part));
    };
    return to_python(to_value(without_gil(work, settings.n_threads)));
  });
  module.def("sample_part", [](const py::tuple& data, Index rows_before, Index all_rows) {
    const CheckedData sample = without_gil([&, part = training_data(data)] {
      return sample_of(checked(part), rows_before, all_rows);
    });
    return py::make_tuple(copies_of(sample.inputs), copies_of(sample.targets),
                          copies_of(sample.weights), copies_of(sample.input_weights));
  });
  module.def("prepare_parts",
             [](py::handle options, const py::list& parts, const py::tuple& sample) {
               const auto summaries = from_python<std::vector<DataSummary>>(parts);
               const auto settings = from_python<ESNOptions>(options);
               const auto work = [&, rows = sample_from(sample)] {
                 DataSummary whole = summaries.at(0);
                 for (Index part = 1; part < size_of(summaries); ++part)
                   whole.merge(summaries[part]);
                 whole.screen();
                 FittedESN model = prepare(settings, whole, rows,
                                           static_cast<Index>(resolve_seed(settings.random_state)));
                 check_washout(model, whole);
                 return ESN(std::move(model));
               };
               return without_gil(work, settings.n_threads);
             });
  module.def("accumulate_part", [](const ESN& esn, const py::tuple& data, Index first_series) {
    return after_stage(esn, [&, part = training_data(data)](FittedESN& model) {
      accumulate_part(model, checked(part, &model), first_series);
    });
  });
  module.def("merge_parts", [](const ESN& earlier, const ESN& later) {
    return after_stage(earlier,
                       [&](FittedESN& model) { merge_accumulated(model, later.fitted()); });
  });
  module.def("solve_parts", [](const ESN& esn, const py::tuple& sample) {
    return after_stage(
        esn, [rows = sample_from(sample)](FittedESN& model) { solve_parts(model, rows); });
  });
  module.def("witnesses_in_part", [](const ESN& esn, const py::tuple& data, Index first_series) {
    const auto work = [&, part = training_data(data)] {
      return witnesses_in_part(esn.fitted(), checked(part, &esn.fitted()), first_series);
    };
    return to_python(to_value(without_gil(work, esn.options().n_threads)));
  });
  module.def("calibrate_on_parts", [](const ESN& esn, const py::list& parts) {
    return after_stage(esn, [found = from_python<std::vector<std::vector<Matrix>>>(parts)](
                                FittedESN& model) { calibrate_on_parts(model, found); });
  });
}

}  // namespace echogate::bindings
