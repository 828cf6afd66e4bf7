#pragma once

#include "echogate/core/archive.hpp"
#include "echogate/model/stream.hpp"
#include "echogate/model/training.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// How a call starts its series.
struct Start {
  Matrix initial_state = {};  ///< Empty for the model's; else one row for all, or one for each.
  Matrix context = {};        ///< A row for each series, for a readout that takes one.
};

struct Generation {
  /// Series to run over first, from zero. Without any, the last training target is fed first.
  Batch prime = {};

  /// For each series, the inputs that are known instead of fed back: the columns of X after those
  /// of y, for the rows that follow the training data or the prime.
  Batch exogenous = {};

  Start start = {};
};

/// An echo state network: a fixed random reservoir, and a readout trained on its states.
///
/// Rows are time steps. Const calls never change the model and are safe from several threads.
/// Copies are cheap and independent, and a fit that throws leaves the earlier one intact.
class ESN : public Persistent<ESN> {
 public:
  explicit ESN(ESNOptions options = {}) : options_(std::move(options)) {}
  explicit ESN(Index res_size, ESNOptions options = {});
  explicit ESN(FittedESN fitted);

  /// What the next `fit` will use.
  ESNOptions& options() { return options_; }
  const ESNOptions& options() const { return options_; }

  /// Throws NotFittedError before the first fit.
  const FittedESN& fitted() const;

  /// Learns to predict the next row of X.
  ESN& fit(const SeriesView& X) { return fit(TrainingData{{X}}); }
  ESN& fit(const SeriesView& X, const SeriesView& y) { return fit(TrainingData{{X}, {y}}); }
  ESN& fit(const TrainingData& data);

  /// Learns from more data, under the options, scaling and washout of the first call. If
  /// `continues`, the one series goes on where training ended; otherwise each starts from zero.
  ESN& partial_fit(const TrainingData& data, bool continues);
  ESN& partial_fit(const SeriesView& X, const SeriesView& y) {
    return partial_fit(TrainingData{{X}, {y}}, true);
  }

  /// A copy whose ridge readout is solved again for another penalty, without the data.
  ESN with_penalty(double reg) const;

  /// The outputs for these inputs. Those of a batch come stacked, one series after another.
  Matrix predict(const Batch& X, const Start& start = {}) const;
  Matrix predict(const SeriesView& X, const Start& start = {}) const {
    return predict(Batch{X}, start);
  }

  /// The states, or all that the readout sees, a row for each step. T is double or float.
  template <class T = double>
  MatrixOf<T> transform(const Batch& X, const Start& start = {},
                        Signal signal = Signal::states) const;
  Matrix transform(const SeriesView& X, const Start& start = {}) const {
    return transform(Batch{X}, start);
  }

  /// Runs in closed loop: each output is the next input. With several primes, their results
  /// come stacked. Throws NumericalError, with the step, if the loop blows up.
  Matrix generate(Index steps, const Generation& generation = {}) const;
  Matrix generate(Index steps, const SeriesView& prime) const {
    return generate(steps, Generation{{prime}});
  }

  Stream stream(const Matrix& context = {}) const;

  /// Gives a loaded hybrid model its physical model back.
  void set_physical_model(const MatrixFunction& physical_model);

  Value to_value() const { return fitted().to_value(); }
  static ESN from_value(const Value& value) { return ESN(FittedESN::from_value(value)); }

 private:
  /// Calls `run(series, stream)` for `count` series, on the team's threads.
  void for_each_stream(Index count, Index steps, const Start& start,
                       const std::function<void(Index, Stream&)>& run) const;

  ESNOptions options_;
  std::shared_ptr<const FittedESN> fitted_;
};

}}
