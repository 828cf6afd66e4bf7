#pragma once

#include <array>
#include <optional>

#include "readout/least_squares.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The dual form of two summaries of few rows: their features in an orthonormal basis of the space
/// that the rows span. Ridge's weights lie in that space, so a fit to one summary has the same
/// errors on the other, at a cost of rows^3 and not features^3. The basis comes from QR, so unlike
/// the rows' inner products it keeps tiny penalties apart.
///
/// Empty unless it at least halves the features.
std::optional<std::array<LeastSquares, 2>> in_row_space(const LeastSquares& first,
                                                        const LeastSquares& second);

}}
