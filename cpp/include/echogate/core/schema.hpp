#pragma once

#include <array>
#include <string>
#include <vector>

#include "echogate/core/errors.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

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
