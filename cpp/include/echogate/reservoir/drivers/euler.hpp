#pragma once

#include "echogate/reservoir/drivers/cell.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The Euler state network (Gallicchio), which neither forgets nor diverges quickly:
/// x <- x + step_size f((W - W' - diffusion I) x + W_in u + b).
struct EulerSN {
  static constexpr auto kind = "EulerSN";
  Activation activation_function = "tanh";
  double step_size = 0.01;
  double diffusion = 0.01;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("activation_function", activation_function);
    visit("step_size", step_size);
    visit("diffusion", diffusion);
  }

  void draw(Layer& /*layer*/, Random& /*random*/) const {}

  template <class T>
  std::unique_ptr<Cell<T>> cell(const Layer& layer) const;
};

template <class T>
class EulerCell final : public Cell<T> {
 public:
  EulerCell(const EulerSN& options, const Layer& layer)
      : preactivation_(antisymmetric(layer, options.diffusion)),
        activation_(options.activation_function),
        step_size_(options.step_size) {
    require(std::isfinite(step_size_) && step_size_ > 0, "step_size must be positive, got ",
            step_size_);
  }

  void advance(const Step<T>& step) const override {
    Block<T> x = step.state;
    const Block<T> a = step.scratch(0);
    preactivation_.compute(a, x, step);
    activation_.apply(a, a);
    flat(x) += step_size_ * flat(a);
  }

  bool runs_in_lanes() const override { return activation_.runs_in_lanes(); }

 private:
  static Layer antisymmetric(Layer layer, double diffusion) {
    require_not_negative("diffusion", diffusion);
    const SparseMatrix& drawn = layer.at("W", layer.units);
    Links links(layer.units, layer.units,
                static_cast<double>((2 * drawn.nonZeros()) + layer.units));
    for (Index unit = 0; unit < layer.units; ++unit) {
      for (SparseMatrix::InnerIterator link(drawn, unit); link; ++link) {
        links.add(unit, link.col(), link.value());
        links.add(link.col(), unit, -link.value());
      }
      links.add(unit, unit, -diffusion);
    }
    layer.weights["W"] = links.finish();
    return layer;
  }

  Preactivation<T> preactivation_;
  Activation activation_;
  T step_size_;
};

template <class T>
std::unique_ptr<Cell<T>> EulerSN::cell(const Layer& layer) const {
  return std::make_unique<EulerCell<T>>(*this, layer);
}

}}
