#pragma once

#include <string>
#include <string_view>

#include "echogate/detail/value.hpp"

// The model file: a Value, little-endian, versioned and checksummed. See docs/model-file.md.

namespace echogate { inline namespace ECHOGATE_ABI {

inline constexpr unsigned format_version = 2;

/// Throws std::invalid_argument if the value holds a function.
std::string encode(const Value& value);

/// Throws FormatError. Memory stays within a fixed multiple of the input's size.
Value decode(std::string_view bytes);

/// Replaces a file atomically: a full disk or a kill leaves the old one whole.
void replace_file(const std::filesystem::path& path, const std::string& bytes);

}}
