#include "echogate/model/grn_classifier.hpp"

#include <algorithm>

#include "core/fields.hpp"
#include "table/fitted_table.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

struct SavedTableClassifier {
  static constexpr auto kind = "GRNClassifier";
  GRNClassifierOptions options;
  Value labels;
  SavedTable fit;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("options", options);
    visit("labels", labels);
    fit.fields(visit);
  }
};

/// Each row's weight times its class's.
Vector weights_with_classes(const GRNClassifierOptions& options, const std::vector<Index>& classes,
                            Index count, const std::optional<SeriesView>& sample_weight) {
  const std::vector<double>& given = options.class_weight;
  require(given.empty() || size_of(given) == count, "class_weight has ", given.size(),
          " entries, but there are ", count, " classes");
  for (const double weight : given) require_not_negative("class_weight", weight);
  Vector weights = Vector::Ones(size_of(classes));
  if (sample_weight) {
    check_batch({*sample_weight}, "sample_weight", 1);
    require(sample_weight->rows() == weights.size(), "y has ", weights.size(),
            " rows, but sample_weight has ", sample_weight->rows());
    weights = sample_weight->to_matrix();
  }
  std::vector<double> totals(count);
  for (Index row = 0; row < weights.size(); ++row) totals[classes[row]] += weights[row];
  for (Index row = 0; row < weights.size(); ++row) {
    if (!given.empty()) weights[row] *= given[classes[row]];
    if (options.balanced && weights[row] > 0) weights[row] /= totals[classes[row]];
  }
  return weights;
}

}  // namespace

GRNClassifier::GRNClassifier(GRNClassifierOptions options) : options_(std::move(options)) {
  options_.training.loss = {nn::LossKind::cross_entropy, {}};
}

GRNClassifier& GRNClassifier::fit(const Table& X, const std::vector<Index>& classes,
                                  const std::optional<SeriesView>& context,
                                  const nn::Progress& progress,
                                  const std::optional<SeriesView>& sample_weight) {
  check_table_options(options_);
  const Team team(options_.n_threads);
  Vector y(size_of(classes));
  Index count = 0;
  for (Index row = 0; row < y.size(); ++row) {
    constexpr Index most_classes = Index{1} << 24U;  // which float32 still counts exactly
    require(classes[row] >= 0 && classes[row] < most_classes, "classes are numbered from 0, got ",
            classes[row], " at row ", row);
    y[row] = static_cast<double>(classes[row]);
    count = std::max(count, classes[row] + 1);
  }
  const Vector weights = weights_with_classes(options_, classes, count, sample_weight);
  const TableRows set(X, y, context, SeriesView(weights));
  require(y[set.rows.front()] != y[set.rows.back()],
          "y has only one class with any weight; a classifier needs at least 2");
  adopt(FittedTable::train(set, Scaler::identity(1), count, options_, progress), X);
  return *this;
}

Matrix GRNClassifier::predict_proba(const Table& X,
                                    const std::optional<SeriesView>& context) const {
  return fitted().predict(ordered(X), context);
}

std::vector<Index> GRNClassifier::predict(const Table& X,
                                          const std::optional<SeriesView>& context) const {
  const Matrix probabilities = predict_proba(X, context);
  std::vector<Index> classes(probabilities.rows());
  for (Index row = 0; row < size_of(classes); ++row) probabilities.row(row).maxCoeff(&classes[row]);
  return classes;
}

Index GRNClassifier::class_count() const { return fitted().output_size(); }

Value GRNClassifier::to_value() const {
  return write_fields(SavedTableClassifier{options_, labels, SavedTable::of(fitted(), schema)});
}

GRNClassifier GRNClassifier::from_value(const Value& value) {
  const auto saved = echogate::from_value<SavedTableClassifier>(value);
  GRNClassifier model(saved.options);
  model.labels = saved.labels;
  model.restore_fit(saved.fit.restore(model.options_), saved.fit.schema);
  const std::vector<double>& weights = saved.options.class_weight;
  require(weights.empty() || size_of(weights) == model.class_count(),
          "class_weight does not fit the classes");
  return model;
}

}}
