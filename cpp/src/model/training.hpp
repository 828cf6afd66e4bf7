#pragma once

#include "model/fitted_esn.hpp"

// The stages of fitting an ESN. `ESN::fit` runs them in turn; a distributed fit runs `summarize`
// and `accumulate` on each part of the data, and merges the results.

namespace echogate { inline namespace ECHOGATE_ABI {

/// What a model must know of all its data before it sees any.
struct DataSummary {
  Moments inputs;
  Moments physical;
  Moments targets;
  Index series = 0;
  Index shortest = 0;

  void merge(const DataSummary& other);

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("inputs", inputs);
    visit("physical", physical);
    visit("targets", targets);
    visit("series", series);
    visit("shortest", shortest);
  }
};

/// Checks the data, and spells out the targets if they are the next rows. With a `model`, the
/// columns must be those that it knows.
TrainingData checked(TrainingData data, const FittedESN* model = nullptr);

/// The functions below take checked data.
DataSummary summarize(const ESNOptions& options, const TrainingData& data);

/// A model with its scaling and its weights, which has learned nothing yet.
FittedESN prepare(const ESNOptions& options, const DataSummary& summary, const Schema& schema);

/// Throws std::invalid_argument if the washout leaves a series with no rows.
void check_washout(const FittedESN& model, const DataSummary& summary);

/// Trains the readouts further. If `continues`, the one series goes on from the model's state;
/// otherwise each starts from zero.
void learn(FittedESN& model, const TrainingData& data, bool continues);

/// After an automatic, standardised fit of next rows: if the closed loop blows up on the first
/// series, damps the readout until it does not.
void stabilize(FittedESN& model, const TrainingData& data);

/// Adds series to a ridge readout's summaries without solving. `first_series` is their place
/// among all the series.
void accumulate(FittedESN& model, const TrainingData& data, Index first_series);

/// Adds what a copy of the model has accumulated from later series.
void merge(FittedESN& model, const FittedESN& later);

/// Solves each member's ridge problem from its summaries.
void solve(FittedESN& model, const StandardRidge& ridge);

}}
