#pragma once

#include "echogate/readout/readout.hpp"
#include "echogate/reservoir/reservoir.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The defaults were chosen on windows cut from the training parts of M1, M3 and Tourism.
struct ForecasterOptions : ReservoirOptions {
  ForecasterOptions();

  Index horizon = 1;

  /// The steps in one cycle, or 1 for none. Empty: found from the series.
  std::optional<Index> season_length;

  /// How many reservoirs are averaged. Every second one sees falling series upside down, so that
  /// it cannot learn that everything rises.
  Index ensemble = 2;

  /// The penalty of the ridge readouts, which pulls the forecast towards the base path.
  double reg = 50;

  /// Learns what the ridge readouts leave, with the static covariates as its context. Left to
  /// itself, there is one if at least 20 series have static covariates.
  OrAuto<std::optional<GRNReadout>> readout;

  /// Whether a series with no negative value in its window is forecast to stay so.
  bool nonnegative = true;

  std::optional<Index> n_threads;
  std::optional<Index> random_state;

  /// Throws std::invalid_argument if an option is out of range.
  void check() const;

  template <class Visitor>
  void fields(Visitor& visit) {
    ReservoirOptions::fields(visit);
    visit("horizon", horizon);
    visit("season_length", season_length);
    visit("ensemble", ensemble);
    visit("reg", reg);
    visit("readout", readout);
    visit("nonnegative", nonnegative);
    visit("n_threads", n_threads);
    visit("random_state", random_state);
  }
};

extern template Value to_value(const ForecasterOptions&);
extern template ForecasterOptions from_value(const Value&);

}}
