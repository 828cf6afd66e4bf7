#pragma once

#include "echogate/readout/readout.hpp"
#include "echogate/reservoir/reservoir.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

struct ESNOptions : ReservoirOptions {
  Readout readout = StandardRidge();

  /// Leading rows of each series that drive the reservoir but are not fitted. Empty: a fifth of
  /// one series, up to 100; for many series 100, or none if one has fewer than 500 rows.
  OrAuto<Index> washout;

  /// Centre and scale the inputs by their training statistics.
  bool standardize = true;

  /// W_fb, through which each layer hears the previous output: the true one while training.
  std::optional<Several<Initializer>> feedback;

  /// The amplitude of uniform noise on the states while training.
  double noise = 0;

  /// How many independently drawn networks are fitted and averaged.
  Index ensemble = 1;

  /// An imperfect model from rows of inputs to rows of predictions, which join the inputs
  /// (Pathak et al. 2018). Each row of its result must depend on that row alone.
  MatrixFunction physical_model;

  /// Whether a long series may be cut into lanes, which changes states by rounding only.
  bool time_parallel = true;

  std::optional<Index> n_threads;
  std::optional<Index> random_state;

  template <class Visitor>
  void fields(Visitor& visit) {
    ReservoirOptions::fields(visit);
    visit("readout", readout);
    visit("washout", washout);
    visit("standardize", standardize);
    visit("feedback", feedback);
    visit("noise", noise);
    visit("ensemble", ensemble);
    visit("physical_model", physical_model);
    visit("time_parallel", time_parallel);
    visit("n_threads", n_threads);
    visit("random_state", random_state);
  }
};

extern template Value to_value(const ESNOptions&);
extern template ESNOptions from_value(const Value&);

}}
