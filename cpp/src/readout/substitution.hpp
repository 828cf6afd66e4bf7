#pragma once

#include "echogate/core/types.hpp"

// Solves triangular systems for many right sides at once, on the calling thread.

namespace echogate { inline namespace ECHOGATE_ABI {

/// This many right sides stay in the cache together, so give each task as many.
inline constexpr Index substitution_strip = 32;

/// Replaces `columns` by R'^-1 times them, for an upper triangle R.
void substitute_forward(const ConstMatrixRef<double>& triangle, MatrixRef<double> columns);

/// Replaces `columns` by R^-1 times them.
void substitute_backward(const ConstMatrixRef<double>& triangle, MatrixRef<double> columns);

}}
