#pragma once

#include "echogate/core/random.hpp"
#include "echogate/nn/layer.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {

enum class LossKind { squared, absolute, quantile, cross_entropy };
constexpr std::array<const char*, 4> names_of(LossKind /*unused*/) {
  return {"squared", "absolute", "quantile", "cross_entropy"};
}

/// The mean, over all predictions, of a function of the error e = prediction - target:
/// e^2, |e|, or for the quantile q, max(-q e, (1 - q) e).
///
/// Or the mean cross entropy of the rows: a row predicts a logit for each class, and its one target
/// is the number of its class.
struct Loss {
  LossKind kind = LossKind::squared;
  std::vector<double> quantiles;  ///< Increasing; for the quantile loss alone.

  /// Each target has this many adjacent columns of predictions.
  Index predictions_per_target() const { return std::max<Index>(1, size_of(quantiles)); }

  /// Throws std::invalid_argument if the quantiles do not suit the kind.
  void check() const;

  /// Returns the loss, and overwrites `predictions` with its gradient. `weights`, unless it is
  /// empty, has one for each row.
  template <class T>
  double differentiate(MatrixOf<T>& predictions, const MatrixOf<T>& targets,
                       const MatrixOf<T>& weights = {}) const;
};

struct TrainingOptions {
  Loss loss;
  OrAuto<Index> max_epochs = 200;  ///< If empty, it follows from the number of rows.
  OrAuto<Index> batch_size = 64;   ///< The same.
  double learning_rate = 1e-2;     ///< The peak of a one-cycle schedule over `max_epochs`.
  double weight_decay = 1e-2;
  std::optional<double> max_grad_norm = 1.0;
  /// After this many epochs without a better held-out loss, the rate is brought down over a
  /// quarter as many more, and training stops.
  std::optional<Index> patience = 40;

  /// Throws std::invalid_argument if an option is out of range.
  void check() const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("loss", loss.kind);
    visit("quantiles", loss.quantiles);
    visit("max_epochs", max_epochs);
    visit("batch_size", batch_size);
    visit("learning_rate", learning_rate);
    visit("weight_decay", weight_decay);
    visit("max_grad_norm", max_grad_norm);
    visit("patience", patience);
  }
};

/// Inputs with their targets, one row each.
template <class T>
struct Examples {
  MatrixOf<T> x;
  MatrixOf<T> y;
  MatrixOf<T> context = {};  ///< Without columns if there is none.
  MatrixOf<T> weights = {};  ///< One column that scales each row's loss, or none.

  Index rows() const { return x.rows(); }
  TensorView<T> context_view() const { return context.cols() > 0 ? context : TensorView<T>(); }

  /// The `count` rows that `positions` lists.
  Examples select(const Index* positions, Index count) const;
};

/// The mean loss of each epoch.
struct History {
  std::vector<double> loss;
  std::vector<double> validation_loss;  ///< Empty if nothing was held out.
  Index best_epoch = 0;                 ///< The one whose weights were kept, from 0.

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("loss", loss);
    visit("validation_loss", validation_loss);
    visit("best_epoch", best_epoch);
  }
};

/// Called after each epoch. To stop training, throw from it.
using Progress = std::function<void(const History&)>;

/// Trains a layer by AdamW on shuffled batches, and leaves it with the weights that did best on
/// `held_out`, or with the last if that has no rows.
///
/// Throws NumericalError if training diverges. After any exception the layer is as it was.
template <class T>
History train(Layer<T>& layer, const Examples<T>& examples, const Examples<T>& held_out,
              const TrainingOptions& options, Random random, const Progress& progress = {});

}}}
