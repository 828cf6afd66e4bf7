#pragma once

#include <array>
#include <optional>
#include <variant>

#include "echogate/detail/value.hpp"

// What the models' options are made of. An options struct lists its members once, in `fields`,
// from which it is set from Python, saved and loaded.

namespace echogate { inline namespace ECHOGATE_ABI {

/// A number that the library chooses when it is left empty; "auto" in Python.
template <class T>
struct OrAuto : std::optional<T> {
  using std::optional<T>::optional;
};

/// The value of an option that must be given here. Throws std::invalid_argument if it is empty.
inline double given(const OrAuto<double>& option, const char* name) {
  if (!option)
    fail<std::invalid_argument>(name,
                                " must be a number: \"auto\" stands alone, in a slot of an ESN");
  return *option;
}

/// A list that can also be assigned its only item.
template <class T>
struct Several : std::vector<T> {
  Several() = default;
  Several(std::initializer_list<T> items) : std::vector<T>(items) {}
  template <class Item, class = std::enable_if_t<std::is_convertible_v<Item, T>>>
  Several(const Item& item) : std::vector<T>(1, T(item)) {}  // NOLINT(google-explicit-constructor)

  /// Item `index`. A list of one item gives that item for every index.
  const T& pick(Index index) const { return (*this)[this->size() == 1 ? 0 : index]; }

  /// Throws std::invalid_argument unless there is one item, or one for each of `count` things.
  void check_count(const char* name, Index count, const char* things) const {
    require(this->size() == 1 || size_of(*this) == count, name, " has ", this->size(),
            " entries: give one, or one for each of the ", count, " ", things);
  }
};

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

enum class Precision { float64, float32 };
constexpr std::array<const char*, 2> names_of(Precision /*unused*/) {
  return {"float64", "float32"};
}

/// What a model remembers of the form of its training data. The numerics do not use it.
struct Schema {
  std::vector<std::string> input_names;  ///< Empty if the columns had no names.
  std::vector<std::string> output_names;
  bool flat_output = false;  ///< Whether the target was one-dimensional.
  std::vector<std::string> context_names = {};

  /// Throws std::invalid_argument unless the names, if any, are of this many columns.
  void check(Index inputs, Index outputs) const {
    require((input_names.empty() || size_of(input_names) == inputs) &&
                (output_names.empty() || size_of(output_names) == outputs) &&
                (!flat_output || outputs == 1),
            "the column names do not fit ", inputs, " inputs and ", outputs, " outputs");
  }

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("input_names", input_names);
    visit("output_names", output_names);
    visit("flat_output", flat_output);
    visit("context_names", context_names);
  }
};

}}
