#pragma once

#include "model/training_rows.hpp"

// The stages of fitting an ESN, in their order: check, scale, choose, accumulate, solve and guard.
// `fit`, `partial_fit` and a distributed fit all run these.

namespace echogate { inline namespace ECHOGATE_ABI {

/// Check and scale: the summary of all the data, with outliers refused.
DataSummary screened_summary(const ESNOptions& options, const CheckedData& data);

/// Choose and draw: a model with its scaling and its weights, which has learned nothing yet.
FittedESN prepare(const ESNOptions& options, const DataSummary& summary, const CheckedData& sample,
                  Index seed);

/// A model with its scaling, which is yet to get its members. `options` have their settings.
FittedESN blank_model(const ESNOptions& options, const DataSummary& summary, const Schema& schema,
                      Index seed);

/// Draws one member's weights.
Reservoir::Weights draw_member(const FittedESN& model, Random random);

/// Gives a blank model its next member, at rest.
void add_member(FittedESN& model, Reservoir::Weights weights);

/// The scaling of a model's drive that suits this data.
Scaler drive_scaler_for(const FittedESN& model, const DataSummary& summary);

/// Throws std::invalid_argument if the washout leaves a series with no rows.
void check_washout(const FittedESN& model, const DataSummary& summary);

/// Accumulate, solve and guard, on data that is at hand. If `continues`, the one series goes on
/// from the model's state; otherwise each starts from zero.
void learn(FittedESN& model, const CheckedData& data, bool continues);

/// All the stages.
FittedESN fit_model(const ESNOptions& options, const TrainingData& data);

/// Learns more data, after a model that is null at first. See ESN::partial_fit.
FittedESN fit_further(const ESNOptions& options, const FittedESN* before, const TrainingData& data,
                      bool continues);

/// Solves the summaries again for a given ridge, without the data.
void solve_again(FittedESN& model, const StandardRidge& ridge);

// The stages of `learn` for data in parts. `first_series` is a part's place among all the series.

/// Adds a part to the ridge summaries, without solving.
void accumulate_part(FittedESN& model, const CheckedData& part, Index first_series);

/// Adds what a copy of the model has accumulated from later series.
void merge_accumulated(FittedESN& model, const FittedESN& later);

/// Solves the merged summaries, and tries the closed loop on the `sample`.
void solve_parts(FittedESN& model, const CheckedData& sample);

/// Each member's most novel rows in a part.
std::vector<Matrix> witnesses_in_part(const FittedESN& model, const CheckedData& part,
                                      Index first_series);

/// Calibrates the guards on the witnesses of all the parts.
void calibrate_on_parts(FittedESN& model, const std::vector<std::vector<Matrix>>& parts);

}}
