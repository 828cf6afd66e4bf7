#pragma once

#include "core/scaler.hpp"
#include "reservoir/reservoir.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Consecutive steps of one series.
struct Piece {
  SeriesView drive;               ///< The inputs, then any fed-back outputs, in the caller's units.
  Index first_output = 0;         ///< The destination's row for the first step.
  const double* start = nullptr;  ///< The state before it; null for zero.
  double* end = nullptr;          ///< Receives the state after it, unless null. May be `start`.
  std::uint64_t noise_key = 0;    ///< Step t draws its noise from noise_key + t.
};

/// A row for each step, or one for each piece: its last, or their mean.
enum class RowsKept { all, last, mean };

/// Turns the features of all lanes into results, a column for each lane. `pieces` says which piece
/// each lane is in, or null if its result is not wanted. It serves one thread.
using Projector = std::function<const Matrix&(const ConstMatrixRef<double>& features,
                                              const PerLane<const Piece*>& pieces)>;

/// Rows that receive each step's signal or, with a projector, what that makes of its features.
struct Destination {
  std::variant<double*, float*> rows;
  Index stride = 0;
  Signal signal = Signal::features;
  std::function<Projector(Index lanes)> make_projector = nullptr;
  RowsKept rows_kept = RowsKept::all;  ///< Unless all, pieces must not be cut.
};

struct RunOptions {
  double noise = 0;
  bool time_parallel = true;  ///< Whether a long piece may be cut.
};

/// Drives a reservoir with every piece, in lanes and on the team's threads.
///
/// A long piece is cut into stretches that start from a guess and run side by side. Then each
/// start is run again from its predecessor's true end, until it meets the first run to rounding.
/// If any stretch does not meet, the piece is run again in order, so the cut never shows. The
/// plan depends on the data alone, not on the number of threads.
void run(const Reservoir& reservoir, const Scaler& scaler, const std::vector<Piece>& pieces,
         const Destination& destination, const RunOptions& options);

}}
