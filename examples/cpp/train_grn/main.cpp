// Learns y = x0 sin(3 x1) with gated residual networks: by GRNRegressor, then in a loop by hand.

#include <echogate/model/grn_regressor.hpp>
#include <echogate/nn/optimizer.hpp>
#include <iostream>

namespace eg = echogate;

namespace {

struct Data {
  eg::Matrix x, y;
};

Data draw(eg::Index rows, eg::Random& random) {
  const eg::Matrix x = eg::Matrix::NullaryExpr(rows, 2, [&] { return random.symmetric(); });
  return {x, x.col(0).array() * (3 * x.col(1).array()).sin()};
}

double mean_squared_error(const eg::Matrix& predicted, const Data& data) {
  return (predicted - data.y).squaredNorm() / static_cast<double>(data.y.rows());
}

double fit_regressor(const Data& test, eg::Random& random) {
  eg::GRNRegressorOptions options;
  options.training.max_epochs = 50;
  options.random_state = 0;
  const Data training = draw(2000, random);
  eg::GRNRegressor model(options);
  model.fit(training.x, training.y);
  return mean_squared_error(model.predict(test.x), test);
}

double train_by_hand(const Data& test, eg::Random& random) {
  constexpr eg::Index steps = 2000;
  eg::GatedResidualNetwork<double> grn({/*input_size=*/2, /*hidden_size=*/32, /*output_size=*/16},
                                       /*random_state=*/0);
  eg::Linear<double> head({16, 1}, /*random_state=*/1);
  eg::nn::AdamWOptions options;
  options.learning_rate = 0.02;
  options.total_steps = steps;
  eg::nn::AdamW<double> optimizer({grn, head}, options);

  for (eg::Index step = 0; step < steps; ++step) {
    const Data batch = draw(64, random);
    const auto [hidden, grn_tape] = grn.forward(batch.x);
    const auto [y, head_tape] = head.forward(hidden);
    const eg::Matrix dy = 2 * (y - batch.y) / y.rows();
    const auto head_gradients = head.backward(head_tape, dy);
    const auto grn_gradients = grn.backward(grn_tape, head_gradients.x);
    optimizer.step({grn_gradients.parameters, head_gradients.parameters});
  }
  return mean_squared_error(head(grn(test.x)), test);
}

}  // namespace

int main() {
  eg::Random random(0);
  const Data test = draw(1000, random);
  const double regressor_error = fit_regressor(test, random);
  const double own_error = train_by_hand(test, random);
  std::cout << "GRNRegressor: test MSE " << regressor_error << "\n"
            << "own loop:     test MSE " << own_error << "\n";
  return regressor_error < 1e-3 && own_error < 1e-3 ? 0 : 1;
}
