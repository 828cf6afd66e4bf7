// Loads the filter that train.py saved, and feeds it one reading at a time.

#include <cmath>
#include <echogate/model/esn.hpp>
#include <iostream>

int main() try {
  const auto model = echogate::ESN::load("filter.echogate");
  echogate::Stream stream = model.stream();

  echogate::Random sensor(1);
  echogate::Vector reading(1);
  double raw_error = 0;
  double filtered_error = 0;
  for (int step = 5000; step < 6000; ++step) {  // nothing in this loop allocates
    const double truth = std::sin(0.1 * step);
    reading[0] = truth + (0.5 * sensor.symmetric());
    const double estimate = stream.step(reading)[0];
    raw_error += std::abs(reading[0] - truth) / 1000;
    filtered_error += std::abs(estimate - truth) / 1000;
  }

  std::cout << "mean error of the readings: " << raw_error << '\n'
            << "mean error of the filter:   " << filtered_error << '\n';
  return filtered_error < raw_error / 2 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\nRun train.py in this folder first.\n";
  return 1;
}
