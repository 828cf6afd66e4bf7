#pragma once

#include "echogate/nn/trainer.hpp"
#include "echogate/table/table.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// What is left empty follows from the size of the table.
struct TableOptions {
  Index hidden_size = 32;  ///< Of the GRNs that follow the selection.
  Index n_blocks = 2;
  double dropout = 0;
  std::optional<nn::Norm> norm = nn::Norm::layer;
  nn::TrainingOptions training = {{}, /*max_epochs=*/{}, /*batch_size=*/{}};
  double validation_fraction = 0.1;  ///< Of the rows, which each network holds out.
  bool standardize = true;  ///< Inputs, context and targets, so that their units do not matter.
  Precision dtype = Precision::float32;
  std::optional<Index> n_threads;
  std::optional<Index> random_state;
  Index embedding_size = 16;  ///< The width of each column's vector, and of its own GRN.
  OrAuto<Index> n_bins;       ///< The most pieces in a number's piecewise-linear code.
  OrAuto<Index> n_networks;   ///< They hold out different rows, and their outputs are averaged.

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
    visit("embedding_size", embedding_size);
    visit("n_bins", n_bins);
    visit("n_networks", n_networks);
  }
};

struct FittedTable;

/// What GRNRegressor and GRNClassifier share. Each embeds a table's columns, weighs them by
/// variable selection, and passes their sum through stacked GRNs: see `nn::TableNetworkOptions`.
class TableModel {
 public:
  /// The form of the training data. A fit on named columns sets `input_names`.
  Schema schema;

  /// The share of each column in each row's selection. A row's sum to 1.
  Matrix selection_weights(const Table& X, const std::optional<SeriesView>& context = {}) const;

  /// How much the predictions depend on each column. They sum to 1, or are empty for a model that
  /// release 0.1 fitted.
  const Vector& feature_importances() const;

  /// Whether the fit had categories in this column, and not numbers.
  bool is_categorical(Index col) const;

  /// The losses, averaged over the networks. A regressor's are in standardised units.
  const nn::History& history() const;
  Index input_size() const;

 protected:
  const FittedTable& fitted() const;

  /// The columns of X in the order of the fit.
  Table ordered(const Table& X) const;

  /// Takes a new fit on X.
  void adopt(FittedTable fit, const Table& X);

  /// Takes a fit from a file, whose `schema` it checks.
  void restore_fit(FittedTable fit, Schema saved);

 private:
  std::shared_ptr<const FittedTable> fit_;
};

}}
