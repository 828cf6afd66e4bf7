#pragma once

#include "echogate/model/esn.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The shape of a field at one step. A row of data holds its values in C order, as NumPy does.
struct Grid {
  Several<Index> sizes = {};            ///< The points along each axis. Empty: a row is one axis.
  std::optional<Index> variables = {};  ///< At each point. Empty: one, with no axis of its own.

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("sizes", sizes);
    visit("variables", variables);
  }
};

/// `tile`, `halo` and `periodic` take one value for every axis, or one for each. The fit chooses
/// whatever is left empty. Options that are not explained here are those of an ESN.
struct TiledOptions : ReservoirOptions {
  /// 1,000 units. The radius, the scalings of input and bias, and the leak start empty.
  TiledOptions();

  Several<OrAuto<Index>> tile = OrAuto<Index>();  ///< The points that one tile predicts.
  Several<OrAuto<Index>> halo =
      OrAuto<Index>();  ///< The further points that it reads on each side.
  Several<OrAuto<bool>> periodic = OrAuto<bool>();  ///< Whether opposite edges are neighbours.

  /// Whether the tiles share one readout, which needs the same law to hold all over the field.
  /// Tiles whose halo crosses an edge share only with those that lie as they do.
  OrAuto<bool> shared;

  /// How Python reads an array's shape; see its manual. In C++ the `Grid` says that.
  OrAuto<Index> grid_ndim;

  /// Each tile's rows are fitted at every `stride`th step, and neighbours take turns. Empty: up to
  /// 8 where that leaves 60 rows for each feature, but 1 under a given penalty.
  OrAuto<Index> stride;

  StandardRidge readout;
  OrAuto<Index> washout;
  OrAuto<bool> tune;
  OrAuto<double> sensitivity_penalty;
  OrAuto<bool> guard;
  std::optional<Index> n_threads;
  std::optional<Index> random_state;

  template <class Visitor>
  void fields(Visitor& visit) {
    ReservoirOptions::fields(visit);
    visit("tile", tile);
    visit("halo", halo);
    visit("periodic", periodic);
    visit("shared", shared);
    visit("grid_ndim", grid_ndim);
    visit("stride", stride);
    visit("readout", readout);
    visit("washout", washout);
    visit("tune", tune);
    visit("sensitivity_penalty", sensitivity_penalty);
    visit("guard", guard);
    visit("n_threads", n_threads);
    visit("random_state", random_state);
  }
};

/// How a fit cut the field, with an entry for each axis.
struct TileLayout {
  Grid grid;
  std::vector<Index> tile = {};
  std::vector<Index> halo = {};
  std::vector<bool> periodic = {};
  bool shared = true;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("grid", grid);
    visit("tile", tile);
    visit("halo", halo);
    visit("periodic", periodic);
    visit("shared", shared);
  }
};

struct FittedTiles;

/// An echo state network for a field that is too large for one reservoir (Pathak et al. 2018).
///
/// The field is cut into tiles. Each has a state of its own, reads its points and a halo around
/// them, and predicts its points at the next step. All tiles have the same reservoir weights.
///
/// Rows are time steps. Const calls never change the model and are safe from several threads.
class TiledESN : public Persistent<TiledESN> {
 public:
  explicit TiledESN(TiledOptions options = {}) : options_(std::move(options)) {}
  explicit TiledESN(Index res_size, TiledOptions options = {});
  explicit TiledESN(FittedTiles fitted);

  /// What the next `fit` will use.
  TiledOptions& options() { return options_; }
  const TiledOptions& options() const { return options_; }

  /// These three throw NotFittedError before the first fit.
  const FittedTiles& fitted() const;
  const TileLayout& layout() const;
  const FitReport& report() const;

  /// Learns to predict the next row, from one record of the field or from several.
  TiledESN& fit(const Batch& fields, const Grid& grid = {});
  TiledESN& fit(const SeriesView& field, const Grid& grid = {}) { return fit(Batch{field}, grid); }

  /// For each row, the prediction of the next. Each record starts where training ended or, if
  /// `from_zero`, at rest. Those of a batch come stacked.
  Matrix predict(const Batch& fields, bool from_zero = false) const;
  Matrix predict(const SeriesView& field, bool from_zero = false) const {
    return predict(Batch{field}, from_zero);
  }

  /// Runs in closed loop, after each prime or else after the training data. With several primes,
  /// their results come stacked. Throws NumericalError, with the step, if the loop blows up.
  Matrix generate(Index steps, const Batch& primes = {}) const;
  Matrix generate(Index steps, const SeriesView& prime) const {
    return generate(steps, Batch{prime});
  }

  /// The largest Lyapunov exponents of the closed loop. See ESN::lyapunov_spectrum.
  Vector lyapunov_spectrum(const SpectrumOptions& options = {}, const Batch& prime = {}) const;

  Value to_value() const;
  static TiledESN from_value(const Value& value);

 private:
  TiledOptions options_;
  std::shared_ptr<const FittedTiles> fitted_;
};

}}
