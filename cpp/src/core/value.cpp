#include "echogate/detail/value.hpp"

#include <array>
#include <tuple>

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// In the order of Value::Type.
using Contents =
    std::tuple<std::nullptr_t, bool, Index, double, std::string, Matrix, MatrixOf<float>,
               SparseMatrix, Value::List, Value::Record, Value::Function>;
constexpr std::array descriptions{
    "None",     "True or False",    "an integer",       "a number",
    "a string", "a matrix",         "a float32 matrix", "a sparse matrix",
    "a list",   "a set of options", "a function"};

template <class T, std::size_t Position = 0>
constexpr std::size_t position_of() {
  if constexpr (std::is_same_v<T, std::tuple_element_t<Position, Contents>>) {
    return Position;
  } else {
    return position_of<T, Position + 1>();
  }
}

}  // namespace

template <class T>
Value Value::of(T content) {
  Value value;
  value.type_ = static_cast<Type>(position_of<T>());
  value.content_ = std::make_shared<const T>(std::move(content));
  return value;
}

template <class T>
const T& Value::as() const {
  const auto position = static_cast<std::size_t>(type_);
  require(position == position_of<T>(), "expected ", descriptions[position_of<T>()], ", got ",
          descriptions[position]);
  return *static_cast<const T*>(content_.get());
}

const Value& Value::at(std::string_view name) const {
  const auto& record = as<Record>();
  const auto entry = record.find(name);
  require(entry != record.end(), "the entry '", name, "' is missing");
  return entry->second;
}

#define ECHOGATE_VALUE_HOLDS(T) \
  template Value Value::of(T);  \
  template const T& Value::as<T>() const;
ECHOGATE_VALUE_HOLDS(bool)
ECHOGATE_VALUE_HOLDS(Index)
ECHOGATE_VALUE_HOLDS(double)
ECHOGATE_VALUE_HOLDS(std::string)
ECHOGATE_VALUE_HOLDS(Matrix)
ECHOGATE_VALUE_HOLDS(MatrixOf<float>)
ECHOGATE_VALUE_HOLDS(SparseMatrix)
ECHOGATE_VALUE_HOLDS(Value::List)
ECHOGATE_VALUE_HOLDS(Value::Record)
ECHOGATE_VALUE_HOLDS(Value::Function)

}}
