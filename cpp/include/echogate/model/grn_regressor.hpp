#pragma once

#include "echogate/table/table_model.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

using GRNRegressorOptions = TableOptions;

/// Regression on a table, or on a matrix, one row a sample.
class GRNRegressor : public TableModel, public Persistent<GRNRegressor> {
 public:
  explicit GRNRegressor(GRNRegressorOptions options = {}) : options_(std::move(options)) {}

  /// A `context` is numbers that steer the selection and every block. If it throws, an earlier fit
  /// is intact.
  GRNRegressor& fit(const Table& X, const SeriesView& y,
                    const std::optional<SeriesView>& context = {},
                    const nn::Progress& progress = {},
                    const std::optional<SeriesView>& sample_weight = {});

  /// With the quantile loss, each target has adjacent columns for its quantiles. They are
  /// calibrated on the held-out rows, and never cross.
  Matrix predict(const Table& X, const std::optional<SeriesView>& context = {}) const;

  const GRNRegressorOptions& options() const { return options_; }

  Value to_value() const;
  static GRNRegressor from_value(const Value& value);

 private:
  GRNRegressorOptions options_;
};

}}
