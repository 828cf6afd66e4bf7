// The C++ half of the comparison with Python, in the current folder, whose file X holds the inputs.
//
//   exchange save      writes a model of every kind to NAME.echogate
//   exchange predict   writes what each NAME.echogate predicts to NAME.predicted

#include "samples.hpp"

int main(int argc, char** argv) {
  using namespace samples;
  if (argc == 2 && std::string_view(argv[1]) == "save") {
    for (const auto& [name, saved] : saved_models()) write_model_file(name + ".echogate", saved);
    return 0;
  }
  const Matrix X = read_model_file("X").as<Matrix>();
  for (std::filesystem::path path : std::filesystem::directory_iterator(".")) {
    if (path.extension() != ".echogate") continue;
    const Matrix predicted = predict_with(read_model_file(path), X);
    write_model_file(path.replace_extension("predicted"), Value::of(predicted));
  }
}
