#pragma once

#include "echogate/core/types.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Makes each column a unit vector at right angles to those before it, by block Gram-Schmidt. A
/// column that differs from their span only by its rounding errors becomes zero.
void orthonormalize_columns(Matrix& matrix);

}}
