#pragma once

#include "reservoir/runner.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The relative difference within which two states count as the same: a few dozen roundings.
double state_tolerance(const Reservoir& reservoir);

bool states_meet(const Vector& a, const Eigen::Map<const Vector>& b, double tolerance);

/// Estimates, from at most `budget` steps of twin runs, how many steps the reservoir needs to
/// forget its start under the piece's drive.
///
/// Empty if it does not forget, or only while the input saturates it: a quiet spell could then
/// blow rounding errors up unseen.
std::optional<Index> steps_to_forget(const Reservoir& reservoir, const Scaler& scaler,
                                     const Piece& piece, Index budget);

}}
