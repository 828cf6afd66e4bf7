#pragma once

#include "echogate/core/fields.hpp"
#include "echogate/core/random.hpp"

// Weights that the user supplies.

namespace echogate { inline namespace ECHOGATE_ABI {

/// A matrix that is used as it is. From a dense one: `ReadyMatrix{dense.sparseView()}`.
struct ReadyMatrix {
  static constexpr auto kind = "ready_matrix";
  SparseMatrix matrix;

  SparseMatrix draw(Index /*rows*/, Index /*cols*/, Random& /*random*/) const { return matrix; }

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("matrix", matrix);
  }
};

/// A function that draws the weights. A saved model keeps what it drew, but not the function.
struct CustomInitializer {
  static constexpr auto kind = "custom_initializer";
  std::function<SparseMatrix(Random& random, Index rows, Index cols)> function;

  SparseMatrix draw(Index rows, Index cols, Random& random) const {
    require(static_cast<bool>(function),
            "a model file does not hold custom initializers: set this one again before a refit");
    return function(random, rows, cols);
  }

  static Value to_value() {
    return Value::of(Value::Record{{"kind", Value::of(std::string(kind))}});
  }

  /// A Python function takes the list [seed, rows, cols].
  static CustomInitializer from_value(const Value& value) {
    if (value.as<Value::Record>().count("function") == 0) return {};
    return {[call = value.at("function").as<Value::Function>()](Random& random, Index rows,
                                                                Index cols) {
      const auto seed = random.seed();
      return call(echogate::to_value(std::vector{seed, rows, cols})).as<SparseMatrix>();
    }};
  }
};

}}
