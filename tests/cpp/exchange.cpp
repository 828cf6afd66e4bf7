// Exchanges model files with Python and with other platforms, in the current folder.
//
//   exchange save      writes a model of every kind to NAME.echogate, and inputs for them to X
//   exchange predict   writes what each NAME.echogate predicts from X to NAME.predicted
//   exchange compare   checks that each predicts that here too, to rounding

#include <iostream>

#include "samples.hpp"

using namespace samples;

namespace {

namespace fs = std::filesystem;

/// What each model file predicts, by the path that is to hold it.
std::map<fs::path, Matrix> predictions() {
  const Matrix X = read_model_file("X").as<Matrix>();
  std::map<fs::path, Matrix> all;
  for (fs::path path : fs::directory_iterator(".")) {
    if (path.extension() != ".echogate") continue;
    const Value saved = read_model_file(path);
    all[path.replace_extension("predicted")] = predict_with(saved, X);
  }
  return all;
}

bool all_agree() {
  const auto all = predictions();
  bool agree = !all.empty();
  std::map<bool, double> largest;
  for (const auto& [path, predicted] : all) {
    const bool single = path.string().find("float32") != std::string::npos;
    const Matrix gaps = (predicted - read_model_file(path).as<Matrix>()).cwiseAbs();
    largest[single] = std::max(largest[single], gaps.maxCoeff());
    if ((gaps.array() <= (single ? 1e-3 : 1e-10)).all()) continue;
    std::cout << path << " is off by " << gaps.maxCoeff() << '\n';
    agree = false;
  }
  std::cout << all.size() << " models, within " << largest[false] << " in float64 and "
            << largest[true] << " in float32\n";
  return agree;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string action = argc == 2 ? argv[1] : "";
  if (action == "save") {
    for (const auto& [name, saved] : saved_models()) write_model_file(name + ".echogate", saved);
    write_model_file("X", Value::of(noise(60, 2, 1)));
  } else if (action == "predict") {
    for (const auto& [path, rows] : predictions()) write_model_file(path, Value::of(rows));
  } else {
    return action == "compare" && all_agree() ? 0 : 1;
  }
}
