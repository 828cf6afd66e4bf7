// Learns the Lorenz system, predicts it one step ahead, and then runs on alone.

#include <echogate/data/datasets.hpp>
#include <echogate/model/esn.hpp>
#include <iostream>

int main() {
  const echogate::Matrix series = echogate::datasets::lorenz(5501);  // a row for each step
  const auto past = series.topRows(5001);
  const auto future = series.bottomRows(500);

  echogate::ESNOptions options;
  options.random_state = 0;
  echogate::ESN esn(300, options);
  esn.fit(past);  // with no targets, it learns each next row

  // Both calls go on from where training ended.
  const double one_step =
      (esn.predict(series.middleRows(5000, 500)) - future).norm() / future.norm();
  const double closed_loop =
      (esn.generate(200) - future.topRows(200)).norm() / future.topRows(200).norm();

  std::cout << "relative error one step ahead: " << one_step << '\n'
            << "over 200 steps in closed loop: " << closed_loop << '\n';
  return one_step < 1e-3 && closed_loop < 0.1 ? 0 : 1;
}
