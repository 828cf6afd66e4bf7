#pragma once

#include "echogate/nn/trainer.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

struct GRNRegressorOptions {
  Index hidden_size = 32;
  Index n_blocks = 2;
  double dropout = 0;
  std::optional<nn::Norm> norm = nn::Norm::layer;
  nn::TrainingOptions training;
  double validation_fraction = 0.1;  ///< Of the rows, drawn at random and rounded down.
  bool standardize = true;  ///< Inputs, context and targets, so that their units do not matter.
  Precision dtype = Precision::float32;
  std::optional<Index> n_threads;
  std::optional<Index> random_state;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("hidden_size", hidden_size);
    visit("n_blocks", n_blocks);
    visit("dropout", dropout);
    visit("norm", norm);
    training.fields(visit);
    visit("validation_fraction", validation_fraction);
    visit("standardize", standardize);
    visit("dtype", dtype);
    visit("n_threads", n_threads);
    visit("random_state", random_state);
  }
};

/// Regression by stacked gated residual networks and a linear head, one row a sample.
class GRNRegressor : public Persistent<GRNRegressor> {
 public:
  /// What Python knows of the training data's form. The numerics do not use it.
  Schema schema;

  explicit GRNRegressor(GRNRegressorOptions options = {}) : options_(std::move(options)) {}

  /// If it throws, an earlier fit is intact. The history's losses are in standardised units.
  GRNRegressor& fit(const SeriesView& X, const SeriesView& y,
                    const std::optional<SeriesView>& context = {},
                    const nn::Progress& progress = {});

  /// With the quantile loss, each target has adjacent columns for its quantiles, which never cross.
  Matrix predict(const SeriesView& X, const std::optional<SeriesView>& context = {}) const;

  const GRNRegressorOptions& options() const { return options_; }
  const nn::History& history() const;
  Index input_size() const;

  Value to_value() const;
  static GRNRegressor from_value(const Value& value);

 private:
  struct Fit;

  const Fit& fitted() const;

  template <class T>
  void train_network(Fit& fit, const SeriesView& X, const SeriesView& y, const SeriesView& context,
                     const nn::Progress& progress) const;

  template <class T>
  void load_network(Fit& fit, const Value& value) const;

  GRNRegressorOptions options_;
  std::shared_ptr<const Fit> fit_;
};

}}
