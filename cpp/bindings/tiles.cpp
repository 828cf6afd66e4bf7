#include "convert.hpp"
#include "tiles/tile_fit.hpp"

namespace echogate::bindings {
namespace {

/// `run` takes a list of requests, as records, and returns `run_field_job`'s result for each.
FieldSource remote_source(py::handle grid, std::vector<Index> steps, py::handle run) {
  return {from_python<Grid>(grid), std::move(steps),
          [call = from_python<Value::Function>(run)](const std::vector<FieldRequest>& requests) {
            return from_value<std::vector<Value>>(call(to_value(requests)));
          }};
}

void bind_tile_fitting(py::class_<TiledESN>& bound) {
  bound.def_static("fit", [](py::handle options, py::handle fields, py::handle grid) {
    TiledESN model(from_python<TiledOptions>(options));
    return without_gil([&, records = views_of(fields), shape = from_python<Grid>(grid)] {
      return model.fit(records, shape);
    });
  });
  bound.def_static("fit_remotely", [](py::handle options, py::handle grid, std::vector<Index> steps,
                                      py::handle run) {
    const auto settings = from_python<TiledOptions>(options);
    const FieldSource source = remote_source(grid, std::move(steps), run);
    return without_gil([&] { return TiledESN(fit_tiles(settings, source)); }, settings.n_threads);
  });
}

}  // namespace

void bind_tiles(py::module_& module) {
  py::class_<TiledESN> bound = bind_model<TiledESN>(module, "TiledESN");
  bind_tile_fitting(bound);
  bound.def("predict", [](const TiledESN& model, py::handle fields, bool from_zero,
                          Threads n_threads) {
    const auto work = [&, records = views_of(fields)] { return model.predict(records, from_zero); };
    return to_numpy(without_gil(work, n_threads));
  });
  bound.def(
      "generate", [](const TiledESN& model, Index steps, py::handle prime, Threads n_threads) {
        const auto work = [&, primes = views_of(prime)] { return model.generate(steps, primes); };
        return to_numpy(without_gil(work, n_threads));
      });
  bound.def("lyapunov_spectrum", [](const TiledESN& model, py::handle options, py::handle prime,
                                    Threads n_threads) {
    const auto work = [&, given = from_python<SpectrumOptions>(options), primes = views_of(prime)] {
      return model.lyapunov_spectrum(given, primes);
    };
    return to_numpy(without_gil(work, n_threads));
  });
  bound.def("layout", [](const TiledESN& model) { return to_python(to_value(model.layout())); });
  bound.def("report", [](const TiledESN& model) { return to_python(to_value(model.report())); });
  bound.def("dtype",
            [](const TiledESN& model) { return to_python(to_value(model.options().dtype)); });

  module.def("run_field_job", [](py::handle request, py::handle records, Threads n_threads) {
    const auto work = [job = from_python<FieldRequest>(request), views = views_of(records)] {
      std::vector<Matrix> parts;
      for (const SeriesView& view : views) parts.push_back(view.to_matrix());
      return run_field_job(job, std::move(parts));
    };
    return to_python(without_gil(work, n_threads));
  });
}

}  // namespace echogate::bindings
