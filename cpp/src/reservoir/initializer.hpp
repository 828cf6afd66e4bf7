#pragma once

#include "core/fields.hpp"
#include "echogate/reservoir/initializers.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

extern template Value to_value(const Initializer&);
extern template Initializer from_value(const Value&);

/// Draws a matrix and checks its shape and values. Errors name the `slot`.
SparseMatrix draw_weights(const Initializer& initializer, const char* slot, Index rows, Index cols,
                          Random random);

}}
