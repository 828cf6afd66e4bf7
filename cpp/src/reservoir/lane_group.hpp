#pragma once

#include "reservoir/lanes.hpp"
#include "reservoir/runner.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Steps of a piece that one lane runs from end to end.
struct Stretch {
  const Piece* piece;
  Index first;
  Index length;
  const double* start;
  double* end;
  Index silent = 0;  ///< Leading steps whose output is not wanted.

  /// At each of these steps, ascending, `pause(index, state)` is called; true ends the stretch.
  std::vector<Index> pauses = {};
  std::function<bool(Index, const Vector&)> pause = nullptr;
};

struct RunContext {
  const Reservoir& reservoir;
  const Scaler& scaler;
  const Destination& destination;
  double noise;
};

/// Runs the stretches in groups of similar length, a lane each, on the team's threads.
void run_stretches(const RunContext& context, std::vector<Stretch> stretches);

}}
