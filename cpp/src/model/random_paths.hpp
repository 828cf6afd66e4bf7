#pragma once

#include "model/closed_loop.hpp"

// Closed loops that are disturbed at random.

namespace echogate { inline namespace ECHOGATE_ABI {

/// Runs the loops with a random row of `errors` drawn for each step. From row `first_rows[loop]`
/// on, `paths` gets the outputs plus `shown` times that row; the loop hears them plus `heard` times
/// it.
std::vector<std::optional<Index>> run_disturbed(const FittedESN& model, const LoopWiring& wiring,
                                                const std::vector<Loop>& loops,
                                                const Matrix& errors, double shown, double heard,
                                                Random& random,
                                                const std::vector<Index>& first_rows,
                                                Matrix& paths);

/// `count` paths for each of the loops, stacked, with the model's spread. A path that blows up is
/// drawn again.
Matrix sample_paths(const FittedESN& model, const LoopWiring& wiring,
                    const std::vector<Loop>& loops, Index count, std::uint64_t seed);

}}
