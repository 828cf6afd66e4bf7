#include "echogate/model/esn.hpp"

#include "training_data.hpp"

namespace echogate::bindings {
namespace {

/// From the tuple (initial_state, context).
Start start_of(const py::tuple& start) {
  return {matrix_or_empty(start[0]), matrix_or_empty(start[1])};
}

/// Each member's linear stage in the caller's units, and its penalty.
py::list linear_readouts(const FittedESN& model) {
  py::list readouts;
  for (const FittedESN::Member& member : model.members) {
    if (member.readout.head || !member.readout.trained()) continue;
    LinearModel linear = member.readout.linear;
    for (Index k = 0; k < model.outputs; ++k) {
      linear.weights.row(k) *= model.target_scaler.scale[k];
      linear.intercept[k] = model.target_scaler.undo(linear.intercept[k], k);
    }
    readouts.append(py::make_tuple(to_numpy(linear.weights), to_numpy(linear.intercept),
                                   member.readout.penalty));
  }
  return readouts;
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
  bound.def("predict", [](const ESN& esn, py::handle X, const py::tuple& start, Threads n_threads) {
    const auto work = [&, batch = views_of(X), from = start_of(start)] {
      return esn.predict(batch, from);
    };
    return to_numpy(without_gil(work, n_threads));
  });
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
  bound.def("generate", [](const ESN& esn, Index steps, py::handle prime, py::handle exogenous,
                           const py::tuple& start, Threads n_threads) {
    const Generation generation{views_of(prime), views_of(exogenous), start_of(start)};
    return to_numpy(without_gil([&] { return esn.generate(steps, generation); }, n_threads));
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
    description["hybrid"] = model.physical_size > 0;
    description["dtype"] = to_python(to_value(model.options.dtype));
    return description;
  });
  bound.def("state", [](const ESN& esn) { return to_numpy(esn.fitted().state); });
  bound.def("drive_scaler",
            [](const ESN& esn) { return to_python(to_value(esn.fitted().drive_scaler)); });
  bound.def("linear_readouts", [](const ESN& esn) { return linear_readouts(esn.fitted()); });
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
  bind_reading(bound);
}

}  // namespace echogate::bindings
