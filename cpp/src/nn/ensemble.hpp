#pragma once

#include "echogate/nn/trainer.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {

/// One layer to train, and its share of the examples.
template <class T>
struct Member {
  Layer<T>* layer;
  std::vector<Index> rows;      ///< Of the examples: those that it trains on.
  const Examples<T>* held_out;  ///< Without rows if there are none.
  Random random;
  /// If positive, what is judged and kept is a running mean of the weights, over about this share
  /// of the steps so far. It has less of the noise of the last few batches.
  double averaging = 0;
};

/// `train` for several layers side by side. All keep the weights of the one epoch with the best
/// held-out loss over all of them, which on few rows is a far steadier choice than each one's own.
template <class T>
History train_together(const std::vector<Member<T>>& members, const Examples<T>& examples,
                       const TrainingOptions& options, const Progress& progress);

}}}
