#pragma once

#include "reservoir/drivers/cell.hpp"
#include "reservoir/initializers/sampling.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The layer with W - W' - diffusion I in the place of its W.
inline Layer antisymmetric(Layer layer, double diffusion) {
  require_not_negative("diffusion", diffusion);
  const SparseMatrix& drawn = layer.at("W", layer.units);
  Links links(layer.units, layer.units, static_cast<double>((2 * drawn.nonZeros()) + layer.units));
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

  bool calls_python() const override { return activation_.calls_python(); }

 private:
  Preactivation<T> preactivation_;
  ActivationKernel activation_;
  T step_size_;
};

template <class T>
std::unique_ptr<Cell<T>> make_cell(const EulerSN& options, const Layer& layer) {
  return std::make_unique<EulerCell<T>>(options, layer);
}

}}
