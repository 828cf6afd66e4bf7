#include "reservoir/initializer.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

template Value to_value(const Initializer&);
template Initializer from_value(const Value&);

CustomInitializer CustomInitializer::from_value(const Value& value) {
  if (value.as<Value::Record>().count("function") == 0) return {};
  return {
      [call = value.at("function").as<Value::Function>()](Random& random, Index rows, Index cols) {
        const auto seed = random.seed();
        return call(echogate::to_value(std::vector{seed, rows, cols})).as<SparseMatrix>();
      }};
}

SparseMatrix draw_weights(const Initializer& initializer, const char* slot, Index rows, Index cols,
                          Random random) {
  try {
    SparseMatrix weights = std::visit(
        [&](const auto& chosen) { return chosen.draw(rows, cols, random); }, initializer);
    require(weights.rows() == rows && weights.cols() == cols, "expected shape (", rows, ", ", cols,
            "), got (", weights.rows(), ", ", weights.cols(), ")",
            weights.rows() == cols && weights.cols() == rows ? "; transpose it" : "");
    weights.prune([](Index, Index, double weight) { return weight != 0; });
    require(weights.coeffs().allFinite(), "the weights contain NaN or infinity");
    return weights;
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(join(slot, ": ", error.what()));
  }
}

}}
