#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "echogate/core/value.hpp"

// The model file: a Value, little-endian, versioned and checksummed. See docs/model-file.md.

namespace echogate { inline namespace ECHOGATE_ABI {

inline constexpr unsigned format_version = 1;

/// Throws std::invalid_argument if the value holds a function.
std::string encode(const Value& value);

/// Throws FormatError. Memory stays within a fixed multiple of the input's size.
Value decode(std::string_view bytes);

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
