#include "echogate/model/grn_regressor.hpp"

#include "core/fields.hpp"
#include "core/outliers.hpp"
#include "table/fitted_table.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

struct SavedRegressor {
  static constexpr auto kind = "GRNRegressor";
  GRNRegressorOptions options;
  SavedTable fit;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("options", options);
    fit.fields(visit);
  }
};

void check_regression_loss(const nn::Loss& loss) {
  require(loss.kind != nn::LossKind::cross_entropy,
          "loss must be 'squared', 'absolute' or 'quantile'; GRNClassifier learns classes");
}

/// A target that leaps far out is refused, unless one of X's columns leaps with it.
Scaler target_scaler(const TableRows& set) {
  const Batch weights = set.given_weights();
  const Matrix cells = cells_of(set.X);
  refuse_outliers(Extremes::of({set.y}, weights), "y", Extremes::of({cells}, weights));
  Matrix counted(set.size(), set.y.cols());
  for (Index row = 0; row < counted.rows(); ++row) {
    for (Index col = 0; col < counted.cols(); ++col) counted(row, col) = set.y(set.rows[row], col);
  }
  return Scaler::standardizing(Batch{counted});
}

}  // namespace

GRNRegressor& GRNRegressor::fit(const Table& X, const SeriesView& y,
                                const std::optional<SeriesView>& context,
                                const nn::Progress& progress,
                                const std::optional<SeriesView>& sample_weight) {
  const nn::Loss& loss = options_.training.loss;
  check_regression_loss(loss);
  check_table_options(options_);
  const Team team(options_.n_threads);
  const TableRows set(X, y, context, sample_weight);
  const Scaler targets = options_.standardize ? target_scaler(set) : Scaler::identity(y.cols());
  adopt(FittedTable::train(set, targets, y.cols() * loss.predictions_per_target(), options_,
                           progress),
        X);
  return *this;
}

Matrix GRNRegressor::predict(const Table& X, const std::optional<SeriesView>& context) const {
  return fitted().predict(ordered(X), context);
}

Value GRNRegressor::to_value() const {
  return write_fields(SavedRegressor{options_, SavedTable::of(fitted(), schema)});
}

GRNRegressor GRNRegressor::from_value(const Value& value) {
  const auto saved = echogate::from_value<SavedRegressor>(value);
  check_regression_loss(saved.options.training.loss);
  GRNRegressor model(saved.options);
  model.restore_fit(saved.fit.restore(saved.options), saved.fit.schema);
  return model;
}

}}
