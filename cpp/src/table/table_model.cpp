#include "echogate/table/table_model.hpp"

#include <algorithm>

#include "table/fitted_table.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

Matrix TableModel::selection_weights(const Table& X,
                                     const std::optional<SeriesView>& context) const {
  return fitted().selection_weights(ordered(X), context);
}

const Vector& TableModel::feature_importances() const { return fitted().importances; }

bool TableModel::is_categorical(Index col) const {
  require(col >= 0 && col < input_size(), "there is no column ", col, " among ", input_size());
  return !fitted().columns.empty() && fitted().columns[col].is_categorical();
}

const nn::History& TableModel::history() const { return fitted().history; }

Index TableModel::input_size() const { return fitted().input_size(); }

const FittedTable& TableModel::fitted() const {
  if (!fit_) fail<NotFittedError>("this model is not fitted yet: call fit first");
  return *fit_;
}

Table TableModel::ordered(const Table& X) const {
  const std::vector<std::string> given = X.names();
  const std::vector<std::string>& expected = schema.input_names;
  if (given.empty() || expected.empty() || given == expected) return X;
  require(given.size() == expected.size(), "X has ", given.size(),
          " columns, but the model was fitted on ", expected.size());
  Table table;
  for (const std::string& name : expected) {
    require(std::count(given.begin(), given.end(), name) == 1 &&
                std::count(expected.begin(), expected.end(), name) == 1,
            "X must have one column named '", name, "', as it had in fit");
    table.add(X[std::find(given.begin(), given.end(), name) - given.begin()]);
  }
  return table;
}

void TableModel::adopt(FittedTable fit, const Table& X) {
  std::vector<std::string> names = X.names();
  if (!names.empty() || size_of(schema.input_names) != X.cols())
    schema.input_names = std::move(names);
  fit_ = std::make_shared<const FittedTable>(std::move(fit));
}

void TableModel::restore_fit(FittedTable fit, Schema saved) {
  saved.check(fit.input_size(), fit.targets.cols());
  require(saved.context_names.empty() || size_of(saved.context_names) == fit.context.cols(),
          "the column names do not fit the context");
  schema = std::move(saved);
  fit_ = std::make_shared<const FittedTable>(std::move(fit));
}

}}
