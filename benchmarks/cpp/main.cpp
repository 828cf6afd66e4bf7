// Times the C++ API. Each line is a job's name and two times in seconds, with tabs between them;
// ../native.py turns them into tables.

#include <chrono>
#include <echogate/data/datasets.hpp>
#include <echogate/echogate.hpp>
#include <iostream>

using namespace echogate;

namespace {

/// The times of at least `least` runs, and of more within half a second, in rising order.
template <class Job>
std::vector<double> sorted_times(Index least, const Job& job) {
  using Clock = std::chrono::steady_clock;
  job();
  std::vector<double> times;
  for (double total = 0; size_of(times) < least || total < 0.5; total += times.back()) {
    const auto start = Clock::now();
    job();
    const auto end = Clock::now();
    times.push_back(std::chrono::duration<double>(end - start).count());
  }
  std::sort(times.begin(), times.end());
  return times;
}

Matrix noise(Index rows, Index cols) {
  Random random(0);
  return Matrix::NullaryExpr(rows, cols, [&] { return random.symmetric(); });
}

ESN untrained(Index units, Precision dtype = Precision::float64) {
  ESNOptions options;
  options.reservoir = RandSparse{0.9, 0.1};
  options.readout = StandardRidge(1e-6);
  options.dtype = dtype;
  options.random_state = 0;
  return ESN(units, options);
}

/// Each time includes one reading of the clock.
void time_steps(Index units, Precision dtype) {
  const Matrix X = noise(1000, 1);
  Stream stream = untrained(units, dtype).fit(X).stream();
  Index step = 0;
  const auto times = sorted_times(100'000, [&] { stream.step(X.row(step++ % X.rows())); });
  std::cout << units << " units, " << names_of(dtype)[static_cast<int>(dtype)] << '\t'
            << times[times.size() / 2] << '\t' << times[times.size() * 99 / 100] << '\n';
}

void time_job(const std::string& name, const std::function<void()>& job) {
  std::cout << name;
  for (const int threads : {1, 2}) {
    set_default_thread_count(threads);
    const auto times = sorted_times(3, job);
    std::cout << '\t' << times[times.size() / 2];
  }
  std::cout << '\n';
}

void time_esn(Index units, Index steps) {
  const Vector wave = Vector::LinSpaced(steps, 0, 0.2 * steps).array().sin();
  const std::string size = join(units, " units x ", steps, " steps");
  ESN model = untrained(units);
  time_job("ESN build and fit, " + size, [&] { model.fit(wave); });
  time_job("ESN predict, " + size, [&] { model.predict(wave); });
  time_job(join("ESN generate, ", units, " units x 1000 steps"), [&] { model.generate(1000); });
}

void time_options(Index units, Index steps) {
  const Matrix X = noise(steps, 3);
  const auto time_fit = [&](const char* name, const std::function<void(ESNOptions&)>& change) {
    ESN model = untrained(units);
    change(model.options());
    time_job(join("ESN build and fit, ", units, " units x ", steps, " steps, ", name),
             [&] { model.fit(X); });
  };
  time_fit("automatic penalty", [](ESNOptions& options) { options.readout = StandardRidge(); });
  time_fit("RLS", [](ESNOptions& options) { options.readout = RLS(0.9999); });
  time_fit("GRU", [](ESNOptions& options) { options.reservoir_driver = GRU{}; });
  time_fit("in 3 layers",
           [&](ESNOptions& options) { options.res_size = {units / 3, units / 3, units / 3}; });
}

void time_dynamics(Index units, Index steps) {
  const Matrix flow = datasets::lorenz(steps);
  const Matrix field = datasets::lorenz96(steps / 5);
  const std::string size = join(units, " units x ", steps, " steps");
  ESN model(units);
  model.options().random_state = 0;
  time_job("ESN tuned fit, " + size, [&] { model.fit(flow); });
  time_job("ESN sample, 100 paths, " + size, [&] { model.sample(steps); });
  time_job("ESN Lyapunov spectrum, " + size, [&] { model.lyapunov_spectrum({3, steps}); });
  TiledESN tiled(units);
  tiled.options().random_state = 0;
  const std::string extent = join("40 points, ", units, " units x ", field.rows(), " steps");
  time_job("tiled fit, " + extent, [&] { tiled.fit(field); });
  time_job("tiled generate, " + extent, [&] { tiled.generate(field.rows()); });
}

void time_forecaster(Index count) {
  const Matrix values = noise(72, count);
  Panel panel;
  for (Index col = 0; col < count; ++col) panel.series.push_back(values.col(col));
  Forecaster model(18, 12);
  time_job(join("forecaster fit and predict, ", count, " series of 72"),
           [&] { model.fit(panel).predict(); });
}

void time_classifier(Index units, Index count) {
  constexpr Index length = 100;
  const Matrix X = noise(count * length, 3);
  Batch sequences;
  std::vector<Index> classes;
  for (Index index = 0; index < count; ++index) {
    sequences.push_back(X.middleRows(index * length, length));
    classes.push_back(index % 4);
  }
  ClassifierOptions options;
  options.res_size = units;
  options.random_state = 0;
  ESNClassifier model(options);
  const std::string size = join(units, " units, ", count, " sequences of ", length);
  time_job("classifier fit, " + size, [&] { model.fit(sequences, classes); });
  time_job("classifier predict, " + size, [&] { model.predict(sequences); });
}

void time_grn(Index width, Index rows) {
  const MatrixOf<float> x = noise(rows, width).cast<float>();
  GatedResidualNetwork<float> grn({width, width, width}, 0);
  const std::string size = join(rows, " rows x ", width, ", float32");
  time_job("GRN inference, " + size, [&] { grn(x); });
  time_job("GRN forward and backward, " + size, [&] { grn.backward(grn.forward(x).tape, x); });
}

void time_table(Index rows, Index cols) {
  const Matrix X = noise(rows, cols);
  GRNRegressorOptions options;
  options.training.max_epochs = 2;
  GRNRegressor model(options);
  const std::string size = join(rows, " rows x ", cols);
  time_job("GRN regressor, 2 epochs, " + size, [&] { model.fit(X, X.col(0)); });
  time_job("GRN regressor, predict, " + size, [&] { model.predict(X); });
  time_job(join("GRN regressor, predict, 1 row x ", cols), [&] { model.predict(X.topRows(1)); });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == "steps") {
    for (const Precision dtype : {Precision::float64, Precision::float32}) {
      time_steps(100, dtype);
      time_steps(300, dtype);
    }
    return 0;
  }
  time_esn(100, 3000);
  time_esn(1000, 10'000);
  time_options(303, 5003);
  time_dynamics(71, 2003);
  time_dynamics(503, 10'007);
  time_forecaster(1);
  time_forecaster(5000);
  time_classifier(100, 200);
  time_classifier(500, 2000);
  time_grn(32, 64);
  time_grn(256, 4096);
  time_table(300, 10);
  time_table(30'000, 100);
}
