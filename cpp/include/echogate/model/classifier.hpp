#pragma once

#include "echogate/reservoir/options.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// How the states of a whole sequence are reduced to one row of features.
enum class Pooling {
  mean,        ///< One reservoir's features, averaged over time.
  last,        ///< Its features at the last step.
  thresholds,  ///< How often and where each unit of many small reservoirs passes a threshold.
  automatic    ///< `mean` if the options describe a reservoir, and else `thresholds`.
};
constexpr std::array<const char*, 4> names_of(Pooling /*unused*/) {
  return {"mean", "last", "thresholds", "auto"};
}

/// The reservoir's options are those of `ReservoirOptions`; an empty one is left to the library.
struct ClassifierOptions {
  Several<Index> res_size;
  Several<Driver> reservoir_driver;
  Several<Initializer> reservoir;
  Several<Initializer> input_layer;
  Several<Initializer> bias;
  Several<FeatureStage> states_type;
  Wiring wiring = Wiring::deep;
  std::optional<Precision> dtype;  ///< Empty: float32 under threshold pooling, and else float64.

  Pooling pooling = Pooling::automatic;
  bool bidirectional = false;  ///< Also run each sequence backwards, which doubles the features.
  OrAuto<double> reg;
  std::vector<double> class_weight;  ///< Empty, or a factor on the weights of each class.
  bool balanced = false;        ///< Give every class the same total weight, before that factor.
  bool channels_first = false;  ///< Whether each sequence is (channels, steps).
  bool standardize = true;      ///< Centre the channels, and give them a total variance of 1.
  std::optional<Index> n_threads;
  std::optional<Index> random_state;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("res_size", res_size);
    visit("reservoir_driver", reservoir_driver);
    visit("reservoir", reservoir);
    visit("input_layer", input_layer);
    visit("bias", bias);
    visit("states_type", states_type);
    visit("wiring", wiring);
    visit("dtype", dtype);
    visit("pooling", pooling);
    visit("bidirectional", bidirectional);
    visit("reg", reg);
    visit("class_weight", class_weight);
    visit("balanced", balanced);
    visit("channels_first", channels_first);
    visit("standardize", standardize);
    visit("n_threads", n_threads);
    visit("random_state", random_state);
  }
};

struct FittedClassifier;

/// Classifies whole sequences of any lengths: ridge from their pooled features to one-hot classes.
///
/// Rows of NaN at a sequence's ends are padding, and any other NaN is a gap. Probabilities are a
/// softmax of the scores, whose temperature is fitted to held-out scores. Under threshold pooling
/// with an automatic penalty, they fade to even odds on sequences unlike the training ones.
class ESNClassifier : public Persistent<ESNClassifier> {
 public:
  explicit ESNClassifier(ClassifierOptions options = {}) : options_(std::move(options)) {}

  /// Classes are numbered from 0. `weights` is empty or has one for each sequence. `labels` is
  /// kept for the caller, such as the classes' names.
  ESNClassifier& fit(const Batch& sequences, const std::vector<Index>& classes,
                     const Vector& weights = {}, const Schema& schema = {},
                     const Value& labels = {});

  /// A row for each sequence.
  Matrix transform(const Batch& sequences) const;
  Matrix decision_function(const Batch& sequences) const;
  Matrix predict_proba(const Batch& sequences) const;
  std::vector<Index> predict(const Batch& sequences) const;

  const ClassifierOptions& options() const { return options_; }
  const Schema& schema() const;
  const Value& labels() const;
  Index inputs() const;

  Value to_value() const;
  static ESNClassifier from_value(const Value& value);

 private:
  using RowMap = std::function<Matrix(const ConstMatrixRef<double>&)>;

  const FittedClassifier& fitted() const;

  /// Pools the sequences a window at a time, and maps each row of features to `cols` results.
  Matrix map_features(const Batch& sequences, Index cols, const RowMap& map) const;

  ClassifierOptions options_;
  std::shared_ptr<const FittedClassifier> fitted_;
};

}}
