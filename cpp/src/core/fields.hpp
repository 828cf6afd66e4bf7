#pragma once

#include <optional>
#include <variant>

#include "echogate/core/options.hpp"

// Converts C++ objects to and from Value, so that a struct which lists its fields once can be set
// from Python, saved and loaded:
//
//   struct Cycle {
//     static constexpr auto kind = "cycle";  // names it among a std::variant's alternatives
//     double radius = 0.9;
//     template <class Visitor> void fields(Visitor& visit) { visit("radius", radius); }
//   };
//
// Fields may be numbers, strings, matrices, enums (with a `names_of` beside them), such structs,
// and optionals, vectors, maps and variants of these. A class with invariants has `to_value()`
// and a static `from_value` instead. A field that a record lacks keeps its default.

namespace echogate { inline namespace ECHOGATE_ABI {

template <class T>
Value to_value(const T& object);

/// Throws std::invalid_argument, with the path to the field, if the value does not fit.
template <class T>
T from_value(const Value& value);

namespace detail {

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T, class = void>
inline constexpr bool has_kind = false;
template <class T>
inline constexpr bool has_kind<T, std::void_t<decltype(T::kind)>> = true;

template <class T, class = void>
inline constexpr bool converts_itself = false;
template <class T>
inline constexpr bool converts_itself<T, std::void_t<decltype(&T::from_value)>> = true;

template <class T>
inline constexpr bool is_held_as_it_is =
    std::is_same_v<T, bool> || std::is_same_v<T, std::string> || std::is_same_v<T, SparseMatrix> ||
    std::is_same_v<T, Value::Function>;

/// The position of the string `name` among `names`, or an error that lists them.
std::size_t choose(const Value& name, const std::vector<std::string_view>& names);

/// The entry "kind" of a record, or an error that lists the kinds expected.
std::size_t choose_kind(const Value& record, const std::vector<std::string_view>& kinds);

class FieldWriter {
 public:
  template <class T>
  void operator()(const char* name, const T& field) {
    add(name, to_value(field));
  }
  void add(const char* name, Value value);
  Value finish();

 private:
  Value::Record record_;
};

class FieldReader {
 public:
  explicit FieldReader(const Value& value) : record_(value.as<Value::Record>()) {}

  template <class T>
  void operator()(const char* name, T& field) {
    read(name, &field,
         [](const Value& value, void* target) { *static_cast<T*>(target) = from_value<T>(value); });
  }
  void refuse_unknown_entries() const;

 private:
  void read(const char* name, void* field, void (*convert)(const Value&, void*));

  const Value::Record& record_;
  std::vector<std::string_view> known_{"kind"};
};

template <class Dense>
Dense read_dense(const Value& value) {
  const auto& matrix = value.as<MatrixOf<typename Dense::Scalar>>();
  if constexpr (Dense::IsVectorAtCompileTime) {
    require(matrix.rows() == 1, "expected a vector, got ", matrix.rows(), " rows");
    return Eigen::Map<const Dense>(matrix.data(), matrix.size());
  } else {
    return matrix;
  }
}

template <class... Alternatives>
void read_variant(const Value& value, std::variant<Alternatives...>& variant) {
  const std::size_t chosen = choose_kind(value, {Alternatives::kind...});
  std::size_t position = 0;
  ((position++ == chosen ? void(variant = from_value<Alternatives>(value)) : void()), ...);
}

}  // namespace detail

/// The record of an object's `fields`, with its `kind` if it has one.
template <class T>
Value write_fields(const T& object) {
  detail::FieldWriter writer;
  if constexpr (detail::has_kind<T>) writer("kind", std::string(T::kind));
  const_cast<T&>(object).fields(writer);  // `fields` serves both directions; the writer only reads
  return writer.finish();
}

template <class T>
void read_fields(const Value& value, T& object) {
  if constexpr (detail::has_kind<T>) detail::choose_kind(value, {T::kind});
  detail::FieldReader reader(value);
  object.fields(reader);
  reader.refuse_unknown_entries();
}

template <class T>
Value to_value(const T& object) {
  using detail::is_a;
  if constexpr (std::is_same_v<T, Value>) {
    return object;
  } else if constexpr (detail::is_held_as_it_is<T>) {
    return Value::of(object);
  } else if constexpr (std::is_integral_v<T>) {
    return Value::of(static_cast<Index>(object));
  } else if constexpr (std::is_floating_point_v<T>) {
    return Value::of(static_cast<double>(object));
  } else if constexpr (std::is_enum_v<T>) {
    return Value::of(std::string(names_of(object)[static_cast<std::size_t>(object)]));
  } else if constexpr (std::is_base_of_v<Eigen::EigenBase<T>, T>) {
    using Held = MatrixOf<typename T::Scalar>;
    if constexpr (T::IsVectorAtCompileTime) {
      return Value::of<Held>(Eigen::Map<const Held>(object.data(), 1, object.size()));
    } else {
      return Value::of<Held>(object);
    }
  } else if constexpr (is_a<T, OrAuto>) {
    return object ? to_value(*object) : Value::of(std::string("auto"));
  } else if constexpr (is_a<T, std::optional>) {
    return object ? to_value(*object) : Value();
  } else if constexpr (is_a<T, std::vector> || is_a<T, Several>) {
    Value::List list;
    // The type is named, as a vector<bool> gives proxies for its items.
    for (const auto& item : object) list.push_back(to_value<typename T::value_type>(item));
    return Value::of(std::move(list));
  } else if constexpr (is_a<T, std::map>) {
    detail::FieldWriter writer;
    for (const auto& [name, item] : object) writer(name.c_str(), item);
    return writer.finish();
  } else if constexpr (is_a<T, std::variant>) {
    return std::visit([](const auto& alternative) { return to_value(alternative); }, object);
  } else if constexpr (detail::converts_itself<T>) {
    return object.to_value();
  } else {
    return write_fields(object);
  }
}

template <class T>
T from_value(const Value& value) {
  using detail::is_a;
  using Type = Value::Type;
  if constexpr (std::is_same_v<T, Value>) {
    return value;
  } else if constexpr (detail::is_held_as_it_is<T>) {
    return value.as<T>();
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(value.as<Index>());
  } else if constexpr (std::is_floating_point_v<T>) {
    return value.type() == Type::integer ? static_cast<T>(value.as<Index>())
                                         : static_cast<T>(value.as<double>());
  } else if constexpr (std::is_enum_v<T>) {
    const auto names = names_of(T{});
    return static_cast<T>(detail::choose(value, {names.begin(), names.end()}));
  } else if constexpr (std::is_base_of_v<Eigen::EigenBase<T>, T>) {
    return detail::read_dense<T>(value);
  } else if constexpr (is_a<T, OrAuto>) {
    if (value.type() != Type::text) return from_value<typename T::value_type>(value);
    detail::choose(value, {"auto"});
    return {};
  } else if constexpr (is_a<T, std::optional>) {
    return value.type() == Type::none ? T() : T(from_value<typename T::value_type>(value));
  } else if constexpr (is_a<T, std::vector> || is_a<T, Several>) {
    T items;  // one item stands for a list of one
    for (const Value& item :
         value.type() == Type::list ? value.as<Value::List>() : Value::List(1, value)) {
      items.push_back(from_value<typename T::value_type>(item));
    }
    return items;
  } else if constexpr (is_a<T, std::map>) {
    T items;
    detail::FieldReader reader(value);
    for (const auto& entry : value.as<Value::Record>()) {
      reader(entry.first.c_str(), items[entry.first]);
    }
    return items;
  } else if constexpr (detail::converts_itself<T>) {
    return T::from_value(value);
  } else {
    T object;
    if constexpr (is_a<T, std::variant>) {
      detail::read_variant(value, object);
    } else {
      read_fields(value, object);
    }
    return object;
  }
}

}}
