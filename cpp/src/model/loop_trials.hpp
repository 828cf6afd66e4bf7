#pragma once

#include "model/closed_loop.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The wiring under which the targets are the next inputs, if they are.
std::optional<LoopWiring> next_row_wiring(const FittedESN& model, const CheckedData& data);

/// A place in the data.
struct Place {
  Index series;
  Index row;
};

/// `count` places that are spread evenly over all those with `length` rows from there on.
std::vector<Place> spread_places(const Batch& batch, Index count, Index length);

/// Closed loops from places all over the data, to see whether a model holds.
class LoopTrial {
 public:
  /// `units` are those of the outputs. Empty if the data is too short.
  static std::optional<LoopTrial> on(const Scaler& units, const LoopWiring& wiring,
                                     const CheckedData& data, Index starts = 16);

  /// The share of the loops that are sound: they stay near the data, and do not come to rest where
  /// the data keeps moving.
  double sound_share(const LoopModel& model) const;

 private:
  LoopWiring wiring_;
  std::vector<Loop> loops_;
  std::vector<Matrix> known_;
  std::vector<double> movement_;  ///< Of the data, near each loop's start.
};

/// For each member, rows whose squared error is what noise of one deviation on the looped values
/// adds to a training row's: the differences between the features of a clean run and a disturbed
/// twin. Penalising them acts as such noise would, without its randomness (Wikner et al. 2024).
/// The wiring may feed more inputs than the model has outputs, if other models predict them.
std::vector<LeastSquares> sensitivity_of(const FittedESN& model, const LoopWiring& wiring,
                                         const CheckedData& data);

}}
