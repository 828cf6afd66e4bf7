#pragma once

#include "echogate/nn/layer.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {

struct AdamWOptions {
  double learning_rate = 1e-3;
  double weight_decay = 1e-2;
  /// Gradients are scaled down to this Euclidean norm, taken over all layers together.
  std::optional<double> max_grad_norm = std::nullopt;
  /// If given, the rate follows `one_cycle` over this many steps; else it is constant.
  std::optional<Index> total_steps = std::nullopt;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double eps = 1e-8;

  /// Throws std::invalid_argument if an option is out of range.
  void check() const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("learning_rate", learning_rate);
    visit("weight_decay", weight_decay);
    visit("max_grad_norm", max_grad_norm);
    visit("total_steps", total_steps);
    visit("beta1", beta1);
    visit("beta2", beta2);
    visit("eps", eps);
  }
};

/// The share of the full learning rate at `step`, counted from 0: it climbs in a line over the
/// first tenth of the steps, then falls along half a cosine to a thousandth, where it stays.
double one_cycle(Index step, Index total_steps);

/// Adam with decoupled weight decay (Loshchilov and Hutter 2019), as in PyTorch:
///
///   m = beta1 m + (1 - beta1) g,  v = beta2 v + (1 - beta2) g^2
///   w = (1 - rate decay) w - rate m' / (sqrt(v') + eps),  where ' divides by 1 - beta^steps
template <class T>
class AdamW {
 public:
  using Layers = std::vector<std::reference_wrapper<Layer<T>>>;
  using LayerGradients = std::vector<std::reference_wrapper<const ArrayOf<T>>>;

  /// The layers must outlive the optimiser.
  explicit AdamW(Layers layers, const AdamWOptions& options = {});

  /// Updates each layer from its `Gradients::parameters`, and returns their norm before clipping.
  /// `rate` replaces the options' learning rate and schedule for this step.
  /// Throws NumericalError, and changes nothing, if a gradient is not finite.
  double step(const LayerGradients& gradients, std::optional<double> rate = std::nullopt);

  const Layers& layers() const { return layers_; }

  /// The rate of the next step.
  double learning_rate() const;

  /// The step count and the moments, to resume training from.
  Value state() const;
  void set_state(const Value& value);

 private:
  struct State {
    Index steps = 0;
    std::vector<MatrixOf<T>> moments;  ///< For each layer, m above v.

    template <class Visitor>
    void fields(Visitor& visit) {
      visit("steps", steps);
      visit("moments", moments);
    }
  };

  Layers layers_;
  AdamWOptions options_;
  State state_;
};

}}}
