#include "echogate/model/classifier.hpp"

#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "core/series.hpp"
#include "model/fitted_classifier.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// The sequences with a row a step and no padding, once they have been checked. A negative count of
/// `channels` stands for that of the first.
Batch checked_sequences(Batch sequences, bool channels_first, Index channels) {
  if (channels_first) {
    for (SeriesView& sequence : sequences) sequence = sequence.transposed();
  }
  const auto seems_transposed = [&](const SeriesView& sequence) {
    if (channels < 0) return sequence.rows() == 1 && sequence.cols() > 1;
    return sequence.rows() == channels && sequence.cols() != channels;
  };
  if (!sequences.empty() && std::all_of(sequences.begin(), sequences.end(), seems_transposed)) {
    fail<std::invalid_argument>(
        "X reads as sequences of ", sequences[0].rows(), " step(s) and ", sequences[0].cols(),
        " channels", channels < 0 ? "" : join(", but the model has ", channels, " channel(s)"),
        channels_first
            ? ". If its layout is (sequences, steps, channels), transpose it or fit with "
              "channels_first=False"
            : ". If its layout is (sequences, channels, steps), as in aeon and sktime, transpose "
              "it or fit with channels_first=True");
  }
  check_batch(sequences, "X", channels, Gaps::allowed);
  return without_padding(std::move(sequences));
}

void check_class_weight(const ClassifierOptions& options, Index classes) {
  require(options.class_weight.empty() || size_of(options.class_weight) == classes,
          "class_weight has ", options.class_weight.size(), " entries, but there are ", classes,
          " classes");
  for (const double weight : options.class_weight) require_not_negative("class_weight", weight);
}

/// Each sequence's own weight times its class's.
Vector combined_weights(const ClassifierOptions& options, const LabelledSequences& data) {
  const Index count = size_of(data.classes);
  Vector weights = data.weights.size() > 0 ? data.weights : Vector::Ones(count);
  require(weights.size() == count && weights.allFinite() && weights.minCoeff() >= 0 &&
              weights.sum() > 0,
          "sample_weight needs a finite weight for each of the ", count,
          " sequences, none negative and not all zero");
  check_class_weight(options, data.class_count);

  Vector totals = Vector::Zero(data.class_count);
  for (Index index = 0; index < count; ++index) totals[data.classes[index]] += weights[index];
  const double even_share = totals.sum() / static_cast<double>((totals.array() > 0).count());
  for (Index index = 0; index < count; ++index) {
    const Index its_class = data.classes[index];
    if (options.balanced && weights[index] > 0) weights[index] *= even_share / totals[its_class];
    if (!options.class_weight.empty()) weights[index] *= options.class_weight[its_class];
  }
  require(weights.sum() > 0, "class_weight leaves no sequence with a weight");
  return weights;
}

struct SavedClassifier {
  static constexpr auto kind = "ESNClassifier";
  ClassifierOptions& options;
  FittedClassifier& fit;
  Reservoir::Weights layers = {};
  std::optional<std::vector<DilatedReservoir>> dilated = {};  ///< Release 0.1's files lack it.
  Index classes = 0;
  Value readout = {};

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("options", options);
    visit("schema", fit.schema);
    visit("labels", fit.labels);
    visit("scaler", fit.features.scaler);
    visit("layers", layers);
    visit("dilated", dilated);
    visit("feature_scaler", fit.features.feature_scaler);
    visit("classes", classes);
    visit("readout", readout);
    visit("sharpness", fit.sharpness);
    visit("regions", fit.regions);
  }
};

}  // namespace

const FittedClassifier& ESNClassifier::fitted() const {
  if (!fitted_) throw NotFittedError("this ESNClassifier is not fitted yet: call fit first");
  return *fitted_;
}

const Schema& ESNClassifier::schema() const { return fitted().schema; }
const Value& ESNClassifier::labels() const { return fitted().labels; }
Index ESNClassifier::inputs() const { return fitted().features.scaler.cols(); }

ESNClassifier& ESNClassifier::fit(const Batch& sequences, const std::vector<Index>& classes,
                                  const Vector& weights, const Schema& schema,
                                  const Value& labels) {
  const Team team(options_.n_threads);
  traits_of(StandardRidge(options_.reg));
  LabelledSequences data{checked_sequences(sequences, options_.channels_first, -1), classes,
                         weights};
  require(classes.size() == sequences.size(), "X has ", sequences.size(), " sequences, but y has ",
          classes.size(), " labels");
  const auto [lowest, highest] = std::minmax_element(classes.begin(), classes.end());
  require(*lowest >= 0 && *highest < size_of(classes), "classes must be numbered from 0");
  require(*lowest < *highest, "y holds only one class; a classifier needs at least two");
  data.class_count = *highest + 1;
  data.weights = combined_weights(options_, data);

  FittedClassifier fit = train_classifier(options_, data);
  fit.schema = schema;
  fit.labels = labels;
  fitted_ = std::make_shared<const FittedClassifier>(std::move(fit));
  return *this;
}

Matrix ESNClassifier::map_features(const Batch& sequences, Index cols, const RowMap& map) const {
  const Team team(options_.n_threads);
  const SequenceFeatures& features = fitted().features;
  const Batch all = checked_sequences(sequences, options_.channels_first, inputs());
  Matrix results = large_matrix(size_of(all), cols, "the results");
  Matrix window = large_matrix(std::min(size_of(all), features.window_rows()), features.count(),
                               "the pooled features");
  for (Index first = 0; first < size_of(all); first += window.rows()) {
    const Index count = std::min(window.rows(), size_of(all) - first);
    features.write({all.begin() + first, all.begin() + first + count}, window.topRows(count));
    results.middleRows(first, count) = map(window.topRows(count));
  }
  require<NumericalError>(results.allFinite(), diverged_message);
  return results;
}

Matrix ESNClassifier::transform(const Batch& sequences) const {
  return map_features(sequences, fitted().features.count(), [](const auto& rows) { return rows; });
}

Matrix ESNClassifier::decision_function(const Batch& sequences) const {
  const FittedReadout& readout = fitted().readout;
  return map_features(sequences, readout.outputs(),
                      [&](const auto& rows) { return class_scores(rows, readout.linear); });
}

Matrix ESNClassifier::predict_proba(const Batch& sequences) const {
  const FittedClassifier& fit = fitted();
  const Index classes = fit.readout.outputs();
  return map_features(sequences, classes, [&](const auto& rows) {
    Matrix probabilities = softmax(class_scores(rows, fit.readout.linear), fit.sharpness);
    for (Index row = 0; row < rows.rows(); ++row) {
      auto values = flat(probabilities.row(row));
      Index chosen = 0;
      values.maxCoeff(&chosen);
      const double trust = fit.regions.trust(rows.row(row), chosen);
      values = (trust * values) + ((1 - trust) / static_cast<double>(classes));
    }
    return probabilities;
  });
}

std::vector<Index> ESNClassifier::predict(const Batch& sequences) const {
  const Matrix scores = decision_function(sequences);
  std::vector<Index> classes(scores.rows());
  for (Index row = 0; row < scores.rows(); ++row) scores.row(row).maxCoeff(&classes[row]);
  return classes;
}

Value ESNClassifier::to_value() const {
  const SequenceFeatures& features = fitted().features;
  return echogate::to_value(SavedClassifier{
      const_cast<ClassifierOptions&>(options_), const_cast<FittedClassifier&>(fitted()),
      features.plain ? features.plain->weights() : Reservoir::Weights(),
      features.dilated ? features.dilated->reservoirs() : std::vector<DilatedReservoir>(),
      fitted().readout.outputs(), save_readout(fitted().readout)});
}

ESNClassifier ESNClassifier::from_value(const Value& value) {
  ClassifierOptions options;
  FittedClassifier fit;
  SavedClassifier saved{options, fit};
  read_fields(value, saved);
  // In release 0.1, no stages meant the states alone.
  if (!saved.dilated && options.states_type.empty()) options.states_type = StandardStates{};

  SequenceFeatures& features = fit.features;
  const Index inputs = features.scaler.cols();
  features.scaler.check(inputs);
  fit.schema.check(inputs, saved.classes);
  features.pooling = pooling_of(options);
  features.bidirectional = options.bidirectional;
  if (features.pooling == Pooling::thresholds) {
    if (!saved.dilated || saved.dilated->empty()) {
      fail<std::invalid_argument>("the dilated reservoirs are missing");
    }
    features.dilated.emplace(std::move(*saved.dilated), inputs,
                             options.dtype.value_or(Precision::float32));
    features.feature_scaler.check(features.count());
  } else {
    features.plain.emplace(plain_reservoir_of(options, inputs), inputs, std::move(saved.layers));
  }
  const Columns columns{features.count(), saved.classes};
  fit.readout = load_readout(saved.readout, StandardRidge(), columns);
  require(fit.readout.trained() && std::isfinite(fit.sharpness) && fit.sharpness > 0,
          "the readout is missing");
  fit.regions.check(columns);
  check_class_weight(options, saved.classes);

  ESNClassifier model(std::move(options));
  model.fitted_ = std::make_shared<const FittedClassifier>(std::move(fit));
  return model;
}

}}
