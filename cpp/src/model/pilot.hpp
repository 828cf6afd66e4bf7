#pragma once

#include <limits>

#include "model/training_rows.hpp"
#include "model/validation.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// How well some settings did, at their best penalty on sensitivity.
struct Outcome {
  Settings settings;
  double loss = std::numeric_limits<double>::infinity();  ///< On a logarithmic scale.
  double sensitivity_penalty = 0;
  Scores scores = {};
  bool is_sound = true;  ///< False if some of its long closed loops were not.
  double one_step_error = 1;
};

/// Fits and validates a linear, single-member stand-in for a model, under any settings.
///
/// The last fifth of the sample is held out or, if that is short, several parts in turn. The
/// weights are drawn once, at unit scale, so that a candidate costs no spectral radius.
class Pilot {
 public:
  struct Effort {
    Index units;    ///< At most, in all layers together.
    Index starts;   ///< Of the held-out runs.
    Index horizon;  ///< Of the closed loops.
    bool is_final;  ///< Whether its closed loops are also tried for soundness.
  };

  /// `blank` is the model under the untuned settings. The sample must outlive the pilot.
  Pilot(const ESNOptions& requested, const FittedESN& blank, const CheckedData& sample,
        std::optional<LoopWiring> wiring, Effort effort);

  Pilot(const Pilot&) = delete;
  Pilot& operator=(const Pilot&) = delete;

  /// Whether there are rows enough to tell settings apart.
  bool can_validate() const;

  /// Several threads may call it at once. Settings that diverge get an infinite loss. A
  /// `noise` is the one penalty on sensitivity to try.
  Outcome evaluate(const Settings& settings, std::optional<double> noise = {}) const;

  /// Roughly the arithmetic of one evaluation; 0 if it calls Python, and so gains nothing from
  /// threads.
  double work() const;

  Index units() const;

 private:
  struct Trained;

  FittedESN model_for(const Settings& settings) const;
  Index fold_of(const Samples::Entry& entry) const;
  void train(Trained& trained) const;
  void solve(Trained& trained, Index fold, double noise, bool guarded) const;
  void validate(Trained& trained, Outcome& outcome) const;

  ESNOptions options_;
  const FittedESN& blank_;
  CheckedData sample_;
  std::optional<LoopWiring> wiring_;
  Effort effort_;
  Reservoir::Weights unit_weights_;
  std::vector<double> fold_starts_;      ///< As shares of each series.
  std::vector<Validation> validations_;  ///< Of each fold but the first.
  std::optional<LoopTrial> trial_;
};

}}
