#pragma once

#include "readout/least_squares.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The map from features to their `count` leading principal components, which have mean 0 and
/// variance 1 and are uncorrelated. There are fewer if the features do not vary in so many ways.
///
/// Runs orthogonal iteration on the summary's triangle, which must hold a constant and no penalty.
/// Components of nearly equal variance may come out mixed.
LinearModel principal_components(const LeastSquares& summary, Index count, Random random);

}}
