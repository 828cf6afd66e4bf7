#include <atomic>
#include <echogate/data/datasets.hpp>
#include <future>
#include <set>
#include <thread>

#include "check.hpp"
#include "samples.hpp"

using namespace samples;

namespace {

constexpr double much_work = 1e9;

void check_same_on_any_team(const std::function<Matrix()>& job) {
  const auto on_team = [&](Index n_threads) {
    const Team team(n_threads);
    return job();
  };
  CHECK_CLOSE(on_team(3), on_team(1), 0);
}

void check_same_from_many_callers(const std::function<Matrix()>& job) {
  std::vector<std::future<Matrix>> results;
  for (int caller = 0; caller < 4; ++caller) results.push_back(std::async(std::launch::async, job));
  const Matrix expected = job();
  for (auto& result : results) CHECK_CLOSE(result.get(), expected, 0);
}

}  // namespace

TEST(a_team_runs_tasks_side_by_side) {
  const Team team(3);
  std::atomic<int> arrived = 0;
  std::vector<std::thread::id> threads(3);
  parallel_for(3, much_work, [&](Index task) {
    threads[task] = std::this_thread::get_id();
    for (++arrived; arrived < 3;) std::this_thread::yield();
  });
  CHECK(std::set(threads.begin(), threads.end()).size() == 3);
}

TEST(the_caller_waits_for_a_slow_helper_and_can_be_interrupted_meanwhile) {
  const Team team(2);
  const auto caller = std::this_thread::get_id();
  std::atomic<int> arrived = 0;
  const auto on_the_helper = [&](const std::function<void()>& action) {
    arrived = 0;
    parallel_for(2, much_work, [&](Index) {
      for (++arrived; arrived < 2;) std::this_thread::yield();
      if (std::this_thread::get_id() != caller) action();
    });
  };
  bool finished = false;
  on_the_helper([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    finished = true;
  });
  CHECK(finished);

  static std::atomic<bool> helper_is_stuck = false;
  const InterruptScope scope([] { require<std::runtime_error>(!helper_is_stuck, "stop"); });
  CHECK_THROWS(std::runtime_error, "stop", on_the_helper([] {
                 for (helper_is_stuck = true;; check_interrupt()) std::this_thread::yield();
               }));
}

TEST(each_task_runs_once_even_after_a_failed_loop) {
  const Team team(3);
  for (int round = 0; round < 100; ++round) {
    CHECK_THROWS(NumericalError, "task 17", parallel_for(50, much_work, [](Index task) {
                   require<NumericalError>(task != 17, "task ", task);
                 }));
    std::vector<int> runs(50);
    parallel_for(10, much_work, [&](Index outer) {
      parallel_for(5, much_work, [&](Index inner) { ++runs[(outer * 5) + inner]; });
    });
    CHECK(runs == std::vector<int>(50, 1));
  }
}

TEST(an_interrupt_stops_a_fit) {
  const InterruptScope scope([] { throw std::runtime_error("stop"); });
  ESN model(seeded(150));
  const Matrix X = noise(6000, 2);
  // Polls are spaced in time, so a fit may end before the next one is due.
  CHECK_THROWS(std::runtime_error, "stop", while (true) model.fit(X));
}

TEST(esn_results_do_not_depend_on_the_thread_count) {
  const Matrix X = noise(6000, 2);
  const Matrix y = product_of_columns(X);
  GRNReadout grn;
  grn.max_epochs = 2;
  for (const Readout& readout : std::vector<Readout>{StandardRidge(), StandardRidge(1e-3), grn}) {
    ESNOptions options = seeded(100);
    options.readout = readout;
    check_same_on_any_team([&] { return ESN(options).fit(X, y).predict(X); });
  }
  ESNOptions wide = seeded(600);  // several tiles of the Gram matrix and of its factor
  wide.readout = StandardRidge(1e-3);
  wide.noise = 1e-3;
  check_same_on_any_team(
      [&] { return ESN(wide).fit(X.topRows(700)).generate(50, {Batch(9, X.topRows(50))}); });
}

TEST(classifier_results_do_not_depend_on_the_thread_count) {
  const Matrix X = noise(400, 2);
  Batch sequences;
  std::vector<Index> classes;
  for (Index index = 0; index < 100; ++index) {
    sequences.push_back(X.middleRows(index * 3, 1 + index));
    classes.push_back(index % 3);
  }
  ClassifierOptions options;
  options.res_size = 170;
  options.random_state = 0;
  check_same_on_any_team(
      [&] { return ESNClassifier(options).fit(sequences, classes).predict_proba(sequences); });
}

TEST(grn_results_do_not_depend_on_the_thread_count) {
  const Matrix X = noise(2000, 2);
  for (const nn::Norm norm : {nn::Norm::layer, nn::Norm::batch}) {
    GRNRegressorOptions options;
    options.norm = norm;
    options.dropout = 0.1;
    options.training.batch_size = 900;
    options.training.max_epochs = 2;
    options.random_state = 0;
    check_same_on_any_team(
        [&] { return GRNRegressor(options).fit(X, product_of_columns(X)).predict(X); });
  }
}

TEST(forecasts_do_not_depend_on_the_thread_count) {
  const Matrix values = noise(30, 60).array() + 5;
  Panel panel;
  for (Index col = 0; col < values.cols(); ++col) panel.series.push_back(values.col(col));
  ForecasterOptions options;
  options.res_size = 16;
  options.random_state = 0;
  check_same_on_any_team([&] { return Forecaster(3, 4, options).fit(panel).predict().mean; });
}

TEST(tiles_do_not_depend_on_the_thread_count) {
  const Matrix field = datasets::lorenz96(300, 24);
  TiledOptions options;
  options.tile = OrAuto<Index>(1);
  options.halo = OrAuto<Index>(2);
  options.tune = false;
  options.random_state = 0;
  check_same_on_any_team([&] { return TiledESN(60, options).fit(field).predict(field); });
}

TEST(threads_share_a_model) {
  const Matrix X = noise(200, 2, 1);
  const auto variants = esn_variants(19);
  for (const char* name : {"gru_fully_gated", "feedback", "rls", "grn_readout"}) {
    const ESN model = fitted_esn(variants.at(name));
    check_same_from_many_callers([&] {
      Matrix outputs = model.predict(X);
      Stream stream = model.stream();
      for (Index step = 0; step < X.rows(); ++step) {
        outputs(step, 0) += stream.step(X.row(step))[0];
        if (std::string_view(name) == "rls") stream.learn(X.row(step).head(1));
      }
      return outputs;
    });
  }
  GatedResidualNetwork<double> grn({2, 16, 2}, 0);
  check_same_from_many_callers(
      [&]() -> Matrix { return grn(X) + grn.backward(grn.forward(X).tape, X).x; });
}
