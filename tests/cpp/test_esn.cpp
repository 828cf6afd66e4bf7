#include "check.hpp"
#include "samples.hpp"

using namespace samples;

namespace {

/// The leaky integrator's states from zero, one sum at a time.
Matrix plain_states(const ESN& model, const Matrix& X, double leak) {
  const auto& weights = model.weights();
  Vector x = Vector::Zero(weights.at("W").rows());
  Matrix states(X.rows(), x.size());
  for (Index step = 0; step < X.rows(); ++step) {
    Vector a = Vector::Zero(x.size());
    const auto add = [&](const char* name, const double* values) {
      for (Index unit = 0; unit < a.size(); ++unit) {
        for (SparseMatrix::InnerIterator link(weights.at(name), unit); link; ++link) {
          a[unit] += link.value() * values[link.col()];
        }
      }
    };
    const double one = 1;
    add("W", x.data());
    add("W_in", &X(step, 0));
    add("b", &one);
    for (Index unit = 0; unit < x.size(); ++unit) {
      states(step, unit) = x[unit] += leak * (std::tanh(a[unit]) - x[unit]);
    }
  }
  return states;
}

/// Gauss-Jordan elimination on the normal equations, with the first column unpenalised.
Matrix plain_ridge_fit(const Matrix& table, const Matrix& y, double reg) {
  Matrix gram = table.transpose().lazyProduct(table);
  Matrix weights = table.transpose().lazyProduct(y);
  for (Index k = 1; k < gram.rows(); ++k) gram(k, k) += reg;
  for (Index pivot = 0; pivot < gram.rows(); ++pivot) {
    for (Index row = 0; row < gram.rows(); ++row) {
      const double factor = row == pivot ? 0 : gram(row, pivot) / gram(pivot, pivot);
      gram.row(row) -= factor * gram.row(pivot);
      weights.row(row) -= factor * weights.row(pivot);
    }
  }
  for (Index k = 0; k < gram.rows(); ++k) weights.row(k) /= gram(k, k);
  return table.lazyProduct(weights);
}

Start from_zero(const ESN& model) { return {Matrix::Zero(1, model.state_size())}; }

ESNOptions unscaled(Index res_size, Readout readout) {
  ESNOptions options = seeded(res_size);
  options.reservoir_driver = RNN{"tanh", 0.7};
  options.readout = std::move(readout);
  options.standardize = false;
  options.washout = 0;
  options.tune = false;
  return options;
}

}  // namespace

TEST(states_of_a_long_series_match_a_plain_loop) {
  const Matrix X = noise(6000, 2);
  for (const auto& [dtype, tolerance] :
       {std::pair(Precision::float64, 1e-12), std::pair(Precision::float32, 1e-5)}) {
    ESNOptions options = unscaled(37, StandardRidge());
    options.dtype = dtype;
    const ESN model = fitted_esn(options);
    CHECK_CLOSE(model.transform(X, from_zero(model)), plain_states(model, X, 0.7), tolerance);
  }
}

TEST(ridge_and_rls_match_the_normal_equations) {
  const Matrix X = noise(500, 2);
  const Matrix y = product_of_columns(X);
  for (const Readout& readout : {Readout(StandardRidge(0.01)), Readout(RLS(1, 0.01))}) {
    const ESN model = ESN(unscaled(21, readout)).fit(X, y);
    Matrix table(X.rows(), 24);
    table << Vector::Ones(X.rows()), plain_states(model, X, 0.7), X;
    CHECK_CLOSE(model.predict(X, from_zero(model)), plain_ridge_fit(table, y, 0.01), 1e-8);
    if (std::holds_alternative<RLS>(readout)) continue;
    CHECK_CLOSE(model.with_penalty(3).predict(X, from_zero(model)), plain_ridge_fit(table, y, 3),
                1e-8);
  }
}

TEST(fitting_in_parts_equals_fitting_at_once) {
  const Matrix X = noise(300, 2);
  const Matrix y = product_of_columns(X);
  ESN parts(unscaled(21, StandardRidge(0.01)));
  const ESN whole = ESN(parts).fit(X, y);
  parts.partial_fit(X.topRows(101), y.topRows(101));
  parts.partial_fit(X.bottomRows(199), y.bottomRows(199));
  CHECK_CLOSE(parts.predict(X), whole.predict(X), 1e-8);
}

TEST(batches_single_series_and_streams_agree) {
  const Matrix X = noise(40, 2, 1);
  for (const auto& [name, options] : esn_variants(19)) {
    const ESN model = fitted_esn(options);
    const double tolerance = options.dtype == Precision::float64 ? 1e-9 : 1e-3;
    const Matrix alone = model.predict(X);

    Stream stream = model.stream();
    for (Index step = 0; step < X.rows(); ++step) {
      CHECK_CLOSE(stream.step(X.row(step)), alone.row(step), tolerance);
    }
    Batch prefixes;
    for (Index rows = 1; rows < 20; ++rows) prefixes.push_back(X.topRows(rows));
    CHECK_CLOSE(model.predict(prefixes).bottomRows(19), alone.topRows(19), tolerance);
  }
}

TEST(any_layout_of_the_data_gives_the_same_result) {
  const ESN model = fitted_esn(seeded(10));
  const Eigen::MatrixXf column_major = noise(30, 5).cast<float>();
  const Matrix clean = column_major.middleCols(1, 2).cast<double>();
  CHECK_CLOSE(model.predict(column_major.middleCols(1, 2)), model.predict(clean), 0);
}

TEST(a_closed_loop_continues_a_sine) {
  const Vector wave = Vector::LinSpaced(700, 0, 140).array().sin();
  const ESN model = ESN(seeded(40)).fit(wave.head(600));
  CHECK_CLOSE(model.generate(100), wave.tail(100), 1e-3);
  CHECK_CLOSE(model.generate(100, wave.head(400)), wave.segment(400, 100), 1e-3);
}

TEST(the_chosen_options_repeat_a_tuned_fit) {
  const Vector wave = Vector::LinSpaced(300, 0, 140).array().sin().cube();
  const ESN tuned = ESN(20).fit(wave);
  const ESN again = ESN(tuned.chosen_options()).fit(wave);
  CHECK(tuned.report().candidates > 0 && again.report().candidates == 0);
  CHECK_CLOSE(again.predict(wave), tuned.predict(wave), 0);
}

TEST(familiar_rows_follow_the_coefficients_and_others_are_novel) {
  const Matrix X = noise(400, 2);
  const ESN model = ESN(unscaled(21, StandardRidge())).fit(X, product_of_columns(X));
  const Coefficients linear = model.coefficients().value();
  const Matrix features = model.transform(Batch{X}, from_zero(model), Signal::features);
  CHECK_CLOSE(
      model.predict(X, from_zero(model)),
      Matrix(features.lazyProduct(linear.weights.transpose()).array() + linear.intercept[0]), 1e-8);
  CHECK(model.novelty(X, from_zero(model)).maxCoeff() < 1);
  CHECK(model.novelty(Matrix(20 * X)).mean() > 10);
}

TEST(a_copied_stream_goes_its_own_way) {
  const ESN model = fitted_esn(seeded(10));
  const Matrix X = noise(3, 2, 1);
  Stream stream = model.stream();
  const Vector first = stream.step(X.row(0));
  Stream copy = stream;
  const Vector second = stream.step(X.row(1));
  stream.step(X.row(2));
  CHECK_CLOSE(copy.step(X.row(1)), second, 0);
  stream.reset();
  CHECK_CLOSE(stream.step(X.row(0)), first, 0);
}

TEST(a_custom_activation_runs_but_cannot_be_saved) {
  ESNOptions options = seeded(10);
  const ESN built_in = fitted_esn(options);
  options.reservoir_driver = RNN{[](double a) { return std::tanh(a); }};
  const ESN custom = fitted_esn(options);
  const Matrix X = noise(20, 2, 1);
  CHECK_CLOSE(custom.transform(X), built_in.transform(X), 1e-12);
  CHECK_THROWS(std::invalid_argument, "activation_function", encode(custom.to_value()));
}

TEST(the_classifier_tells_slow_waves_from_fast_ones) {
  std::vector<Vector> waves;
  std::vector<Index> classes;
  for (Index index = 0; index < 40; ++index) {
    const Index rows = 20 + index;
    classes.push_back(index % 2);
    waves.emplace_back(
        Vector::LinSpaced(rows, index, index + (rows * (index % 2 == 0 ? 0.3 : 2))).array().sin());
  }
  ClassifierOptions options;
  options.res_size = 30;
  options.states_type = SquaredStates{};
  options.random_state = 0;
  const Batch all = batch_of(waves);
  ESNClassifier model(options);
  model.fit({all.begin(), all.begin() + 30}, {classes.begin(), classes.begin() + 30});
  CHECK(model.predict(all) == classes);
  CHECK_CLOSE(model.predict_proba(all).rowwise().sum(), Vector::Ones(40), 1e-12);
}
