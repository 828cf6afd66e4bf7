#include "echogate/model/classifier.hpp"

#include "core/memory.hpp"
#include "core/outliers.hpp"
#include "core/parallel.hpp"
#include "core/product.hpp"
#include "readout/ridge.hpp"
#include "reservoir/runner.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// A classifier's file holds no state, so nothing in it pays for the memory of a long delay.
Layout bounded_layout(const ClassifierOptions& options, Index inputs) {
  constexpr Index most_remembered = 1'000'000;
  Layout layout(options, inputs);
  require(layout.units.first <= most_remembered, "a classifier's Delays may remember at most ",
          most_remembered, " values, got ", layout.units.first, ": lower the count or the stride");
  return layout;
}

Matrix scores_of(const ConstMatrixRef<double>& features, const LinearModel& model) {
  Matrix scores = model.intercept.transpose().replicate(features.rows(), 1);
  multiply<double>(scores, features, Matrix(model.weights.transpose()), Update::add);
  return scores;
}

Matrix softmax(Matrix scores, double sharpness) {
  for (Index row = 0; row < scores.rows(); ++row) {
    auto values = flat(scores.row(row));
    values = (sharpness * (values - values.maxCoeff())).exp();
    values /= values.sum();
  }
  return scores;
}

/// The sharpness with the least log loss on held-out scores. One sample's worth of doubt is
/// spread over the classes, as in Platt scaling, so that separable data gives a finite answer.
double calibrated_sharpness(const Matrix& scores, const Samples& samples) {
  const double doubt = 1 / static_cast<double>(samples.entries.size() + 2);
  double low = 1e-2;
  double high = 1e4;
  for (int round = 0; round < 16; ++round) {  // the loss is convex, so bisect on its slope
    check_interrupt();
    const double middle = std::sqrt(low * high);
    const Matrix probabilities = softmax(scores, middle);
    double slope = 0;
    for (const Samples::Entry& entry : samples.entries) {
      const auto row = scores.row(entry.row);
      const double wanted = ((1 - doubt) * row.dot(samples.targets(entry))) + (doubt * row.mean());
      slope += entry.weight * (row.dot(probabilities.row(entry.row)) - wanted);
    }
    (slope > 0 ? high : low) = middle;
  }
  return std::sqrt(low * high);
}

/// Each sequence's scores from the half of the data that it is not in.
Matrix held_out_scores(const FittedReadout& readout, const Samples& samples) {
  std::array<Matrix, 2> by_half;
  const auto features = samples.table.middleCols(1, samples.columns.features);
  parallel_for(2, std::pow(static_cast<double>(features.cols()), 3), [&](Index half) {
    FittedReadout part{{}, nullptr, {readout.summaries[half]}};
    solve(StandardRidge(readout.penalty.value_or(0)), part);
    by_half[half] = scores_of(features, part.linear);
  });
  for (const Samples::Entry& entry : samples.entries) {
    if (entry.fold() == 0) by_half[0].row(entry.row) = by_half[1].row(entry.row);
  }
  return by_half[0];
}

}  // namespace

struct ESNClassifier::Fitted {
  std::optional<Reservoir> reservoir;
  Schema schema;
  Value labels;
  Scaler scaler;
  FittedReadout readout;
  double sharpness = 1;
};

struct ESNClassifier::Saved {
  static constexpr auto kind = "ESNClassifier";
  ClassifierOptions& options;
  Fitted& fit;
  Reservoir::Weights layers = {};
  Index classes = 0;
  Value readout = {};

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("options", options);
    visit("schema", fit.schema);
    visit("labels", fit.labels);
    visit("scaler", fit.scaler);
    visit("layers", layers);
    visit("classes", classes);
    visit("readout", readout);
    visit("sharpness", fit.sharpness);
  }
};

const ESNClassifier::Fitted& ESNClassifier::fitted() const {
  if (!fitted_) throw NotFittedError("this ESNClassifier is not fitted yet: call fit first");
  return *fitted_;
}

const Schema& ESNClassifier::schema() const { return fitted().schema; }
const Value& ESNClassifier::labels() const { return fitted().labels; }
Index ESNClassifier::inputs() const { return fitted().scaler.cols(); }

Index ESNClassifier::feature_count() const {
  return fitted().reservoir->size(Signal::features) * (options_.bidirectional ? 2 : 1);
}

ESNClassifier& ESNClassifier::fit(const Batch& sequences, const std::vector<Index>& classes,
                                  const Vector& weights, const Schema& schema,
                                  const Value& labels) {
  const Team team(options_.n_threads);
  const StandardRidge ridge(options_.reg);
  traits_of(ridge);
  refuse_unused_options(options_, ClassifierOptions{});
  check_batch(sequences, "X");
  const Index count = size_of(sequences);
  require(size_of(classes) == count, "X has ", count, " sequences, but y has ", classes.size(),
          " labels");
  require(weights.size() == 0 || (weights.size() == count && weights.allFinite() &&
                                  weights.minCoeff() >= 0 && weights.sum() > 0),
          "sample_weight needs a finite weight for each of the ", count,
          " sequences, none negative and not all zero");
  const auto [lowest, highest] = std::minmax_element(classes.begin(), classes.end());
  require(*lowest >= 0 && *highest < count, "classes must be numbered from 0");
  require(*lowest < *highest, "y holds only one class; a classifier needs at least two");

  ESNClassifier model(options_);
  const auto fit = std::make_shared<Fitted>();
  model.fitted_ = fit;
  const Index inputs = sequences.front().cols();
  fit->schema = schema;
  fit->labels = labels;
  fit->scaler = Scaler::identity(inputs);
  if (options_.standardize) {
    const Moments moments = Moments::of(sequences);
    refuse_outliers(Extremes::of(sequences), "X");
    fit->scaler = Scaler::for_inputs(moments);
    fit->scaler.scale *= std::sqrt(static_cast<double>(inputs));
  }
  const Columns columns{
      bounded_layout(options_, inputs).features.count * (options_.bidirectional ? 2 : 1),
      *highest + 1};
  require_room_to_solve(columns, 1, "");
  fit->reservoir.emplace(
      options_, inputs,
      Reservoir::draw(options_, inputs, Random(resolve_seed(options_.random_state))));

  Matrix table = large_zeros(count, columns.padded(), "the pooled features");
  table.middleCols(1, columns.features) = model.transform(sequences);
  Samples samples{columns, table, {}};
  std::vector<Index> seen(columns.targets, 0);
  for (Index row = 0; row < count; ++row) {
    table(row, 0) = table(row, columns.unknowns() + classes[row]) = 1;
    const double weight = weights.size() > 0 ? weights[row] : 1;
    // Numbering sequences within their class puts half of each class in each fold.
    if (weight > 0) samples.entries.push_back({row, weight, seen[classes[row]]++, 0});
  }
  fit->readout.summaries.assign(2, LeastSquares(columns));
  train(ridge, fit->readout,
        {columns, size_of(samples.entries), [&](const auto& visit) { visit(samples); }});
  require_finite(fit->readout);
  fit->sharpness = calibrated_sharpness(held_out_scores(fit->readout, samples), samples);
  fit->readout.summaries.clear();
  return *this = std::move(model);
}

Matrix ESNClassifier::transform(const Batch& sequences) const {
  const Team team(options_.n_threads);
  Matrix pooled = large_matrix(size_of(sequences), feature_count(), "the pooled features");
  check_batch(sequences, "X", inputs());
  // A row of `pooled` is the forward features, then the backward ones: two rows of half the width.
  std::vector<Piece> pieces;
  for (const SeriesView& sequence : sequences) {
    pieces.push_back({sequence, size_of(pieces)});
    if (options_.bidirectional) pieces.push_back({sequence.reversed(), size_of(pieces)});
  }
  Destination destination{pooled.data(), fitted().reservoir->size(Signal::features)};
  destination.rows_kept = options_.pooling == Pooling::mean ? RowsKept::mean : RowsKept::last;
  run(*fitted().reservoir, fitted().scaler, pieces, destination, {0, false});
  require<NumericalError>(pooled.allFinite(), diverged_message);
  return pooled;
}

Matrix ESNClassifier::decision_function(const Batch& sequences) const {
  return scores_of(transform(sequences), fitted().readout.linear);
}

Matrix ESNClassifier::predict_proba(const Batch& sequences) const {
  return softmax(decision_function(sequences), fitted().sharpness);
}

std::vector<Index> ESNClassifier::predict(const Batch& sequences) const {
  const Matrix scores = decision_function(sequences);
  std::vector<Index> classes(scores.rows());
  for (Index row = 0; row < scores.rows(); ++row) scores.row(row).maxCoeff(&classes[row]);
  return classes;
}

Value ESNClassifier::to_value() const {
  return echogate::to_value(Saved{const_cast<ClassifierOptions&>(options_),
                                  const_cast<Fitted&>(fitted()), fitted().reservoir->weights(),
                                  fitted().readout.outputs(), save_readout(fitted().readout)});
}

ESNClassifier ESNClassifier::from_value(const Value& value) {
  ESNClassifier model;
  const auto fit = std::make_shared<Fitted>();
  model.fitted_ = fit;
  Saved saved{model.options_, *fit};
  read_fields(value, saved);
  fit->scaler.check(model.inputs());
  fit->schema.check(model.inputs(), saved.classes);
  bounded_layout(model.options_, model.inputs());
  fit->reservoir.emplace(model.options_, model.inputs(), std::move(saved.layers));
  fit->readout =
      load_readout(saved.readout, StandardRidge(), {model.feature_count(), saved.classes});
  require(fit->readout.trained() && std::isfinite(fit->sharpness) && fit->sharpness > 0,
          "the readout is missing");
  return model;
}

}}
