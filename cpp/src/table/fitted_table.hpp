#pragma once

#include "core/scaler.hpp"
#include "echogate/table/table_model.hpp"
#include "table/encoding.hpp"
#include "table/table_rows.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Throws std::invalid_argument if an option is out of range.
void check_table_options(const TableOptions& options);

/// All that a GRNRegressor or a GRNClassifier has learned.
struct FittedTable {
  template <class T>
  using Networks = std::vector<nn::Layer<T>>;

  /// A model of release 0.1 has no `columns`: its one network is a plain stack, on scaled `inputs`.
  std::vector<ColumnEncoding> columns;
  Scaler inputs, context;
  Scaler targets;  ///< A classifier's leaves its one column of classes as it is.
  std::variant<Networks<float>, Networks<double>> networks;
  Vector offsets;  ///< What calibration adds to each output; empty for nothing.
  Vector importances;
  nn::History history;
  TableOptions options;

  /// Trains networks of `outputs` columns on `set`, whose targets `targets` scales.
  static FittedTable train(const TableRows& set, Scaler targets, Index outputs,
                           const TableOptions& options, const nn::Progress& progress);

  Index input_size() const { return columns.empty() ? inputs.cols() : size_of(columns); }
  Index output_size() const;

  /// Probabilities of the classes, or targets in their own units. X is in the order of the fit.
  Matrix predict(const Table& X, const std::optional<SeriesView>& given_context) const;

  Matrix selection_weights(const Table& X, const std::optional<SeriesView>& given_context) const;

  /// The mean output of the networks on coded rows: probabilities, or targets in the model's units.
  template <class T>
  Matrix outputs(const nn::Examples<T>& rows) const;
};

/// The given rows of `data` in the model's units. Throws std::invalid_argument if one is too large.
template <class T>
MatrixOf<T> scaled_rows(const SeriesView& data, const char* name, const Scaler& scaler,
                        const std::vector<Index>& rows);

/// A fit as its file holds it, beside its model's options.
struct SavedTable {
  Schema schema;
  std::vector<ColumnEncoding> columns;
  Scaler inputs, context, targets;
  std::vector<Value> networks;
  Vector offsets, importances;
  nn::History history;

  static SavedTable of(const FittedTable& fit, const Schema& schema);

  /// Throws std::invalid_argument unless the parts fit each other and the options.
  FittedTable restore(const TableOptions& options) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("schema", schema);
    visit("columns", columns);
    visit("inputs", inputs);
    visit("context", context);
    visit("targets", targets);
    visit("network", networks);
    visit("offsets", offsets);
    visit("importances", importances);
    visit("history", history);
  }
};

}}
