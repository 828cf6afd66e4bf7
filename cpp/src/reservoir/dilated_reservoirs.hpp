#pragma once

#include "echogate/core/options.hpp"
#include "echogate/core/random.hpp"
#include "reservoir/dilated_input.hpp"
#include "reservoir/threshold_pool.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// A small `Cycle` whose state at step t follows from that at t - d, where d is its dilation, and
/// from its view of some channels. It starts from zero.
struct DilatedReservoir {
  DilatedInput input;
  Matrix weights = {};     ///< A row for each unit: its bias, then its input weights.
  Matrix thresholds = {};  ///< A row for each unit.

  template <class Visitor>
  void fields(Visitor& visit) {
    input.fields(visit);
    visit("weights", weights);
    visit("thresholds", thresholds);
  }
};

/// Reservoirs of many dilations, which turn a sequence of any length into a row of features.
/// Sequences run in lanes, and their states are pooled as they are made. Immutable.
class DilatedReservoirs {
 public:
  /// Draws reservoirs of `units` in all, and as many again if `bidirectional`. Dilations follow the
  /// sequences' length; each reservoir takes its input scale and thresholds from a few of them.
  static std::vector<DilatedReservoir> draw(Index units, bool bidirectional, const Batch& sequences,
                                            const Scaler& scaler, Random random);

  /// Throws std::invalid_argument unless the reservoirs are sound, and fit this many channels.
  DilatedReservoirs(std::vector<DilatedReservoir> reservoirs, Index channels, Precision dtype);

  const std::vector<DilatedReservoir>& reservoirs() const { return reservoirs_; }
  Index feature_count() const { return features_per_unit * first_units_.back(); }

  /// Writes a row for each sequence: feature 0 of every unit, then feature 1, and so on.
  void pool(const std::vector<Sequence>& sequences, const Scaler& scaler,
            MatrixRef<double> features) const;

 private:
  template <class T>
  void pool_in(const std::vector<Sequence>& sequences, const Scaler& scaler,
               MatrixRef<double>& features) const;

  std::vector<DilatedReservoir> reservoirs_;
  std::vector<Index> first_units_{0};  ///< Of each reservoir, and past the last.
  Precision dtype_;
};

}}
