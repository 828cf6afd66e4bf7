#include "echogate/model/esn.hpp"

#include <pybind11/stl/filesystem.h>

#include "model/validation.hpp"
#include "training_data.hpp"

namespace echogate::bindings {
namespace {

/// From the tuple (initial_state, context, initial_outputs), which must outlive it.
Start start_of(const py::tuple& start) {
  return {matrix_or_empty(start[0]), matrix_or_empty(start[1]), views_of(start[2])};
}

/// From the tuple (prime, exogenous, start), which must outlive it.
Generation generation_of(const py::tuple& loop) {
  return {views_of(loop[0]), views_of(loop[1]), start_of(loop[2])};
}

auto driven_by(Matrix (ESN::*method)(const Batch&, const Start&) const) {
  return [method](const ESN& esn, py::handle X, const py::tuple& start, Threads n_threads) {
    const auto work = [&, batch = views_of(X), from = start_of(start)] {
      return (esn.*method)(batch, from);
    };
    return to_numpy(without_gil(work, n_threads));
  };
}

void bind_fitting(py::class_<ESN>& bound) {
  bound.def(py::init([](py::handle options) { return ESN(from_python<ESNOptions>(options)); }));
  // Fitting returns a new object, so that other threads can go on using the old one.
  bound.def("fit", [](ESN copy, const py::tuple& data, Threads n_threads) {
    return without_gil([&, clean = training_data(data)] { return copy.fit(clean); }, n_threads);
  });
  bound.def("partial_fit", [](ESN copy, const py::tuple& data, bool continues, Threads n_threads) {
    return without_gil(
        [&, clean = training_data(data)] { return copy.partial_fit(clean, continues); }, n_threads);
  });
  bound.def("with_penalty", [](const ESN& esn, double reg, Threads n_threads) {
    return without_gil([&] { return esn.with_penalty(reg); }, n_threads);
  });
  bound.def("with_physical_model", [](ESN copy, py::handle function) {
    copy.set_physical_model(from_python<MatrixFunction>(function));
    return copy;
  });
}

void bind_prediction(py::class_<ESN>& bound) {
  bound.def("predict", driven_by(&ESN::predict));
  bound.def("novelty", driven_by(&ESN::novelty));
  bound.def("transform", [](const ESN& esn, py::handle X, const py::tuple& start, bool features,
                            Threads n_threads) {
    const Batch batch = views_of(X);
    const Start from = start_of(start);
    const Signal signal = features ? Signal::features : Signal::states;
    if (esn.options().dtype == Precision::float32) {
      return to_numpy(
          without_gil([&] { return esn.transform<float>(batch, from, signal); }, n_threads));
    }
    return to_numpy(
        without_gil([&] { return esn.transform<double>(batch, from, signal); }, n_threads));
  });
}

void bind_closed_loops(py::class_<ESN>& bound) {
  bound.def("generate", [](const ESN& esn, Index steps, const py::tuple& loop, Threads n_threads) {
    const auto work = [&, from = generation_of(loop)] { return esn.generate(steps, from); };
    return to_numpy(without_gil(work, n_threads));
  });
  bound.def("sample", [](const ESN& esn, Index steps, Index paths, const py::tuple& loop,
                         std::optional<Index> seed, Threads n_threads) {
    const auto work = [&, from = generation_of(loop)] {
      return esn.sample(steps, paths, from, seed);
    };
    return to_numpy(without_gil(work, n_threads));
  });
  bound.def("lyapunov_spectrum", [](const ESN& esn, py::handle options, const py::tuple& loop,
                                    Threads n_threads) {
    const auto work = [&, given = from_python<SpectrumOptions>(options),
                       from = generation_of(loop)] { return esn.lyapunov_spectrum(given, from); };
    return to_numpy(without_gil(work, n_threads));
  });
}

void bind_reading(py::class_<ESN>& bound) {
  bound.def("describe", [](const ESN& esn) {
    const FittedESN& model = esn.fitted();
    auto description = to_python(to_value(model.schema)).cast<py::dict>();
    description["inputs"] = model.inputs;
    description["outputs"] = model.outputs;
    description["state_size"] = model.state_size();
    description["washout"] = model.washout;
    description["seed"] = model.seed;
    description["guarded"] = model.guarded();
    description["hybrid"] = model.physical_size > 0;
    description["dtype"] = to_python(to_value(model.options.dtype));
    return description;
  });
  bound.def("save", [](const ESN& esn, const std::filesystem::path& path, bool trainable) {
    without_gil([&] { esn.save(path, trainable); });
  });
  bound.def("export_c", [](const ESN& esn, const std::filesystem::path& path, py::handle options) {
    without_gil([&, given = from_python<CExportOptions>(options)] { esn.export_c(path, given); });
  });
  bound.def("state", [](const ESN& esn) { return to_numpy(esn.fitted().state); });
  bound.def("drive_scaler",
            [](const ESN& esn) { return to_python(to_value(esn.fitted().drive_scaler)); });
  bound.def("validation_loss", [](const ESN& esn, const py::tuple& data, double share,
                                  bool closed_loop, Threads n_threads) {
    const auto work = [&, rows = training_data(data)] {
      return validation_loss(esn.fitted(), checked(rows, &esn.fitted()), share, closed_loop);
    };
    return without_gil(work, n_threads);
  });
  bound.def("report", [](const ESN& esn) { return to_python(to_value(esn.report())); });
  bound.def("coefficients", [](const ESN& esn) -> py::object {
    std::optional<Coefficients> linear = esn.coefficients();
    if (!linear) return py::none();
    return py::make_tuple(to_numpy(std::move(linear->weights)),
                          to_numpy(std::move(linear->intercept)), linear->penalty);
  });
  bound.def("weights", [](const ESN& esn) {
    py::list members;
    for (const FittedESN::Member& member : esn.fitted().members) {
      members.append(to_python(to_value(member.reservoir.weights())));
    }
    return members;
  });
}

}  // namespace

void bind_esn(py::module_& module) {
  py::class_<ESN> bound = bind_model<ESN>(module, "ESN");
  bind_fitting(bound);
  bind_prediction(bound);
  bind_closed_loops(bound);
  bind_reading(bound);
}

}  // namespace echogate::bindings
