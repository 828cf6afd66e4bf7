#include "check.hpp"
#include "samples.hpp"

using namespace samples;

TEST(unfitted_models_say_so) {
  const Matrix X = noise(5, 2);
  CHECK_THROWS(NotFittedError, "call fit", ESN().predict(X));
  CHECK_THROWS(NotFittedError, "call fit", ESN().stream());
  CHECK_THROWS(NotFittedError, "call fit", ESNClassifier().predict({X}));
  CHECK_THROWS(NotFittedError, "call fit", GRNRegressor().predict(X));
}

TEST(a_failed_fit_names_the_cause_and_keeps_the_earlier_one) {
  ESN model = fitted_esn(seeded(10));
  const Matrix X = noise(50, 2);
  const Matrix before = model.predict(X);
  Matrix spoiled = X;
  spoiled(7, 1) = NAN;
  CHECK_THROWS(std::invalid_argument, "row 7, column 1", model.fit(spoiled, X));
  CHECK_THROWS(std::invalid_argument, "49", model.fit(X, X.topRows(49)));
  CHECK_THROWS(std::invalid_argument, "X", model.fit(Matrix()));
  model.options().washout = 50;
  CHECK_THROWS(std::invalid_argument, "washout", model.fit(X, X));
  model.options() = seeded(1'000'000'000'000);
  CHECK_THROWS(MemoryError, "bytes", model.fit(X, X));
  CHECK_CLOSE(model.predict(X), before, 0);
}

TEST(a_refused_step_keeps_the_state) {
  Stream stream = fitted_esn(seeded(10)).stream();
  const Vector before = stream.state();
  CHECK_THROWS(std::invalid_argument, "3 values", stream.step(Eigen::Vector3d::Zero()));
  CHECK_THROWS(std::invalid_argument, "infinity", stream.step(Eigen::Vector2d(0, INFINITY)));
  CHECK_CLOSE(stream.state(), before, 0);
}

TEST(a_closed_loop_that_blows_up_says_when) {
  const Matrix X = noise(100, 1);
  const ESN doubling = ESN(seeded(0)).fit(X, Matrix(2 * X));
  CHECK_THROWS(NumericalError, "step", doubling.generate(5000));
}
