#pragma once

#include "echogate/reservoir/initializers/given.hpp"
#include "echogate/reservoir/initializers/input_layers.hpp"
#include "echogate/reservoir/initializers/minimal_reservoirs.hpp"
#include "echogate/reservoir/initializers/random_reservoirs.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// What fills a weight slot: a struct with a `kind`, `fields` and `draw(rows, cols, random)`.
using Initializer =
    std::variant<RandSparse, Orthogonal, SmallWorld, BlockDiagonal, SimpleCycle, CycleJumps,
                 DelayLine, ScaledRand, WeightedInit, Zeros, ReadyMatrix, CustomInitializer>;

extern template Value to_value(const Initializer&);
extern template Initializer from_value(const Value&);

/// Draws a matrix and checks its shape and values. Errors name the `slot`.
SparseMatrix draw_weights(const Initializer& initializer, const char* slot, Index rows, Index cols,
                          Random random);

}}
