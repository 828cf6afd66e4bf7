#pragma once

#include <atomic>
#include <mutex>

#include "nn/graph.hpp"
#include "nn/temporal.hpp"

// Runs a graph over a batch, tile by tile, on the team's threads. The tiles and the order of sums
// follow from the batch's size alone. Shapes are taken on trust here; Layer checks them.

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {

/// A graph with one set of weights. It never changes, so threads and tapes share it freely.
template <class T>
class Network {
 public:
  Network(std::shared_ptr<const Graph<T>> graph, ArrayOf<T> weights)
      : graph_(std::move(graph)), weights_(std::move(weights)) {}

  const Graph<T>& graph() const { return *graph_; }
  const ArrayOf<T>& weights() const { return weights_; }

  /// The weights as the steps of `mode` read them, worked out on first use.
  const T* prepared(Mode mode) const;

 private:
  std::shared_ptr<const Graph<T>> graph_;
  ArrayOf<T> weights_;
  mutable std::mutex preparing_;
  mutable std::array<std::atomic<bool>, 2> ready_{};
  mutable std::array<ArrayOf<T>, 2> prepared_;
};

/// The contiguous rows of a batch.
template <class T>
struct Inputs {
  Index rows;
  const T* x;
  const T* context;
  /// For inference alone: row r has the context's row (context_phase + r) / context_repeats.
  Index context_repeats = 1, context_phase = 0;
};

/// What a forward pass keeps for the backward one.
template <class T>
struct Recording {
  Index rows = 0;
  bool training = true;
  std::uint64_t seed = 0;  ///< Dropout's masks are drawn again from it, not stored.
  MatrixOf<T> slots;
  ArrayOf<T> batch_statistics;
};

template <class T>
struct Tape<T>::Content {
  std::shared_ptr<const Network<T>> network;
  TimeFold fold;
  Recording<T> recording;
};

/// How many values of scratch `infer_tile` needs.
template <class T>
Index scratch_size(const Graph<T>& graph, Index rows);

/// Inference on a few rows. After a network's first use it allocates nothing, unless the layers
/// are wide enough to start threads.
template <class T>
void infer_tile(const Network<T>& network, const Inputs<T>& inputs, T* y, T* scratch);

/// Returns whether all of y is finite.
template <class T>
[[nodiscard]] bool infer(const Network<T>& network, const Inputs<T>& inputs, T* y);

/// Fills in `recording`, whose `training` and `seed` are set, and whose memory it uses again if it
/// is large enough. Returns whether all of y is finite.
template <class T>
[[nodiscard]] bool record(const Network<T>& network, const Inputs<T>& inputs, T* y,
                          Recording<T>& recording);

/// Moves the layer's running statistics, if it has any, towards those of a recorded training batch.
template <class T>
void track_statistics(Layer<T>& layer, const Recording<T>& recording);

/// Without `needs_input_gradients`, the gradients of x and the context mean nothing. A caller that
/// makes many passes can lend the same `scratch` to each.
template <class T>
Gradients<T> backpropagate(const Network<T>& network, const Recording<T>& recording, const T* dy,
                           bool needs_input_gradients, MatrixOf<T>* scratch = nullptr);

}}}
