#pragma once

#include "echogate/core/fields.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// A user's function from a matrix to a matrix, written in C++ or in Python.
class MatrixFunction {
 public:
  MatrixFunction() = default;

  template <class F, class = std::enable_if_t<std::is_invocable_r_v<Matrix, F, const Matrix&> &&
                                              !std::is_same_v<F, MatrixFunction>>>
  MatrixFunction(F function)  // NOLINT(google-explicit-constructor)
      : function_([function = std::move(function)](const Value& argument) {
          return Value::of<Matrix>(function(argument.as<Matrix>()));
        }) {}

  explicit operator bool() const { return static_cast<bool>(function_); }

  Matrix operator()(Matrix argument) const {
    return function_(Value::of(std::move(argument))).as<Matrix>();
  }

  Value to_value() const { return function_ ? Value::of(function_) : Value(); }

  static MatrixFunction from_value(const Value& value) {
    MatrixFunction made;
    if (value.type() != Value::Type::none) made.function_ = value.as<Value::Function>();
    return made;
  }

 private:
  Value::Function function_;
};

}}
