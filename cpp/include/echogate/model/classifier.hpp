#pragma once

#include "echogate/reservoir/options.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// What stands for a sequence: its last step's features, or their mean over time.
enum class Pooling { mean, last };
constexpr std::array<const char*, 2> names_of(Pooling /*unused*/) { return {"mean", "last"}; }

struct ClassifierOptions : ReservoirOptions {
  ClassifierOptions() {
    reservoir_driver = RNN{"tanh", 0.5};
    input_layer = ScaledRand{0.35};
  }

  Pooling pooling = Pooling::mean;
  bool bidirectional = false;  ///< Also run each sequence backwards, which doubles the features.
  OrAuto<double> reg;
  bool standardize = true;  ///< To equal variances that add up to 1, however many inputs there are.
  std::optional<Index> n_threads;
  std::optional<Index> random_state;

  template <class Visitor>
  void fields(Visitor& visit) {
    ReservoirOptions::fields(visit);
    visit("pooling", pooling);
    visit("bidirectional", bidirectional);
    visit("reg", reg);
    visit("standardize", standardize);
    visit("n_threads", n_threads);
    visit("random_state", random_state);
  }
};

/// Classifies whole sequences of any lengths: ridge from their pooled features to one-hot classes.
///
/// Probabilities are a softmax of the scores, whose temperature is fitted to held-out scores.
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

  const Schema& schema() const;
  const Value& labels() const;
  Index inputs() const;

  Value to_value() const;
  static ESNClassifier from_value(const Value& value);

 private:
  struct Fitted;
  struct Saved;

  const Fitted& fitted() const;
  Index feature_count() const;

  ClassifierOptions options_;
  std::shared_ptr<const Fitted> fitted_;
};

}}
