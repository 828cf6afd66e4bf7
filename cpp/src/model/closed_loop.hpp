#pragma once

#include "model/running_esn.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Where a loop's inputs come from once the given ones have run out.
struct LoopWiring {
  std::vector<Index> fed;    ///< The input column that each output becomes; none in a driven run.
  std::vector<Index> known;  ///< The other columns, in the order in which they are supplied.

  /// With `fed` outputs, all or none. They are found by name if the inputs have their names, and
  /// are otherwise the first columns.
  static LoopWiring of(const FittedESN& model, Index fed);

  /// Each of this many columns is fed to itself.
  static LoopWiring all(Index columns);
};

/// One run of a model that hears its own outputs: as inputs, through feedback, or both.
struct Loop {
  SeriesView given;       ///< Whole rows of inputs for the first steps.
  Index silent = 0;       ///< Leading steps whose outputs are not wanted.
  Index steps = 0;        ///< How many follow them.
  SeriesView known = {};  ///< The known inputs of the steps after the given ones.
  SeriesView true_outputs =
      {};  ///< Of the first steps; fed back in place of the model's, unless NaN.
  const double* state = nullptr;  ///< Null for zero.
  const double* context = nullptr;
};

/// Gets each step's results in a `lane` of `running`, and returns whether the loop should go on.
/// It may change that lane's outputs before they become inputs. Steps count from the end of the
/// silent ones. Several threads call it, each for its own loops.
using LoopVisitor = std::function<bool(Index loop, Index step, Running& running, Index lane)>;

/// How far a guarded loop may go beyond the data's range, in such ranges, before it has blown up.
inline constexpr double blow_up_margin = 3;

/// Runs the loops in lanes, on the team's threads. Returns, for each, the step at which it blew up.
///
/// A loop has blown up when an output is more than `margin` ranges outside the data's range and
/// its trend. With no margin, the limit is 10,000 deviations from the mean.
[[nodiscard]] std::vector<std::optional<Index>> run_loops(const LoopModel& model,
                                                          const LoopWiring& wiring,
                                                          const std::vector<Loop>& loops,
                                                          std::optional<double> margin,
                                                          const LoopVisitor& visit);

/// The margin for a caller's loops.
std::optional<double> margin_of(const LoopModel& model, const LoopWiring& wiring);

/// `run_loops` with that margin. Throws NumericalError, with the step, if a loop blows up.
void run_loops_or_throw(const LoopModel& model, const LoopWiring& wiring,
                        const std::vector<Loop>& loops, const LoopVisitor& visit);

/// The outputs of such loops, stacked.
Matrix outputs_of(const LoopModel& model, const LoopWiring& wiring, const std::vector<Loop>& loops);

/// A row for each loop, with its state and then its outputs after its last step; zero if it has no
/// step. Throws as `run_loops_or_throw` does.
Matrix ends_of(const LoopModel& model, const LoopWiring& wiring, const std::vector<Loop>& loops);

}}
