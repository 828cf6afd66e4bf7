#pragma once

#include "echogate/table/table_model.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The loss is always the cross entropy.
struct GRNClassifierOptions : TableOptions {
  std::vector<double> class_weight;  ///< One for each class, or none.
  bool balanced = false;             ///< Whether to give all classes the same total weight.

  template <class Visitor>
  void fields(Visitor& visit) {
    TableOptions::fields(visit);
    visit("class_weight", class_weight);
    visit("balanced", balanced);
  }
};

/// Classification of the rows of a table, or of a matrix.
class GRNClassifier : public TableModel, public Persistent<GRNClassifier> {
 public:
  /// What Python calls the classes. The numerics do not use it.
  Value labels;

  explicit GRNClassifier(GRNClassifierOptions options = {});

  /// Classes are numbered from 0. The other arguments are as in `GRNRegressor::fit`.
  GRNClassifier& fit(const Table& X, const std::vector<Index>& classes,
                     const std::optional<SeriesView>& context = {},
                     const nn::Progress& progress = {},
                     const std::optional<SeriesView>& sample_weight = {});

  /// A column for each class.
  Matrix predict_proba(const Table& X, const std::optional<SeriesView>& context = {}) const;

  /// Each row's most likely class.
  std::vector<Index> predict(const Table& X, const std::optional<SeriesView>& context = {}) const;

  const GRNClassifierOptions& options() const { return options_; }
  Index class_count() const;

  Value to_value() const;
  static GRNClassifier from_value(const Value& value);

 private:
  GRNClassifierOptions options_;
};

}}
