#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "echogate/core/errors.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// An immutable tree of plain data, cheap to copy.
///
/// It is the one form in which options and fitted models leave C++: model files store it, and
/// the bindings turn it to and from dicts, lists and arrays.
class Value {
 public:
  using List = std::vector<Value>;
  using Record = std::map<std::string, Value, std::less<>>;
  /// A user's callable. It passes between the languages, but no file can hold it.
  using Function = std::function<Value(const Value&)>;

  /// The numbers are the tags of the model file.
  enum class Type : unsigned char {
    none = 0,
    boolean = 1,        // bool
    integer = 2,        // Index
    number = 3,         // double
    text = 4,           // std::string
    matrix = 5,         // Matrix
    single_matrix = 6,  // MatrixOf<float>
    sparse_matrix = 7,  // SparseMatrix
    list = 8,
    record = 9,
    function = 10,
  };

  Value() = default;

  /// Holds `content`, whose type must be exactly one of those above.
  template <class T>
  static Value of(T content);

  Type type() const { return type_; }

  /// The content. Throws std::invalid_argument if it is of another type.
  template <class T>
  const T& as() const;

  /// A record's entry. Throws std::invalid_argument if it is missing.
  const Value& at(std::string_view name) const;

 private:
  Type type_ = Type::none;
  std::shared_ptr<const void> content_;
};

/// Replaces the file atomically: a full disk or a kill leaves the old one whole.
void write_model_file(const std::filesystem::path& path, const Value& value);

Value read_model_file(const std::filesystem::path& path);

/// Builds a model from a file's content, reporting what does not fit as a FormatError.
template <class Model>
Model restore(const Value& content) {
  try {
    return Model::from_value(content);
  } catch (const std::invalid_argument& error) {
    throw FormatError(join("the file does not hold a valid model: ", error.what()));
  }
}

/// Gives `save` and `load` to a model that has `to_value` and `from_value`.
template <class Model>
struct Persistent {
  void save(const std::filesystem::path& path) const {
    write_model_file(path, static_cast<const Model&>(*this).to_value());
  }
  static Model load(const std::filesystem::path& path) {
    return restore<Model>(read_model_file(path));
  }
};

}}
