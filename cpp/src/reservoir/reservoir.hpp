#pragma once

#include "core/fields.hpp"
#include "reservoir/lanes.hpp"
#include "reservoir/stepper.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// With no units, throws std::invalid_argument if an option of the layers, which nothing would use,
/// is not the model's `usual` one.
void refuse_unused_options(const ReservoirOptions& options, const ReservoirOptions& usual);

extern template Value to_value(const Driver&);
extern template Driver from_value(const Value&);
extern template Value to_value(const FeatureStage&);
extern template FeatureStage from_value(const Value&);

/// Where everything lies in a stepper's one block of values: first the state, which is the
/// stages' memories and then the layers' units; after it, what the stages make.
struct Layout {
  struct Range {
    Index first = 0;
    Index count = 0;
  };
  struct Stage {
    Range features, made, memory;
  };

  /// Throws std::invalid_argument for options that cannot work, and MemoryError for huge ones.
  Layout(const ReservoirOptions& options, Index input_count);

  Index state_size() const { return units.first + units.count; }

  Index inputs;
  std::vector<Index> layer_sizes;
  Range units;
  Range features;
  std::vector<Stage> stages;
  Index size = 0;

  /// The features that are the current inputs, as they are.
  std::vector<Index> plain_inputs;
};

/// Layers with their weights, and the chain of features after them. Immutable and cheap to copy.
class Reservoir {
 public:
  using Weights = std::vector<std::map<std::string, SparseMatrix>>;

  /// Draws each layer's weights; with `feedback_size` outputs fed back, through `feedback` too.
  static Weights draw(const ReservoirOptions& options, Index inputs, Random random,
                      const Several<Initializer>& feedback = {}, Index feedback_size = 0);

  /// Throws std::invalid_argument if the options are out of range or the weights do not fit.
  Reservoir(const ReservoirOptions& options, Index inputs, Weights weights,
            Index feedback_size = 0);

  const Weights& weights() const;
  Index state_size() const;
  Index size(Signal signal) const;

  /// Whether a step calls Python, which holds the GIL and takes one state at a time.
  bool calls_python() const;

  /// How many lanes a wide stepper has.
  Index lanes() const;

  /// How many lanes to use for this many series: 1 if a few are faster singly, on their own
  /// threads.
  Index lanes_for(Index series) const { return series < (2 * wide_step_cost) - 1 ? 1 : lanes(); }

  /// Roughly the arithmetic of one step in one lane.
  double step_work() const;

  /// A stepper with 1 or `lanes()` lanes, at the zero state.
  std::unique_ptr<Stepper> stepper(Index lanes) const;

  struct Parts;

 private:
  std::shared_ptr<const Parts> parts_;
};

}}
