#pragma once

#include "reservoir/drivers/cell.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

template <class T>
class MRNNCell final : public Cell<T> {
 public:
  MRNNCell(const MRNN& options, const Layer& layer)
      : preactivation_(layer),
        activations_(options.activation_function.begin(), options.activation_function.end()),
        scales_(options.scaling_factor),
        kept_(1 - leaks_of(options.leaky_coefficient, layer.units).array()) {
    require(!activations_.empty() && activations_.size() == scales_.size(),
            "MRNN needs a scaling_factor for each activation_function, got ", scales_.size(),
            " for ", activations_.size());
    for (const double scale : scales_) {
      require(std::isfinite(scale), "scaling_factor must be finite, got ", scale);
    }
  }

  void advance(const Step<T>& step) const override {
    Block<T> x = step.state;
    const Block<T> a = step.scratch(0);
    const Block<T> term = step.scratch(1);
    preactivation_.compute(a, x, step);
    activations_[0].apply(term, a);
    flat(x) = (kept_.like(x) * flat(x)) + (T(scales_[0]) * flat(term));
    for (Index k = 1; k < size_of(activations_); ++k) {
      activations_[k].apply(term, a);
      flat(x) += T(scales_[k]) * flat(term);
    }
  }

  bool calls_python() const override {
    return std::any_of(activations_.begin(), activations_.end(),
                       std::mem_fn(&Activation::calls_python));
  }

 private:
  Preactivation<T> preactivation_;
  std::vector<ActivationKernel> activations_;
  std::vector<double> scales_;
  PerUnit<T> kept_;
};

template <class T>
std::unique_ptr<Cell<T>> make_cell(const MRNN& options, const Layer& layer) {
  return std::make_unique<MRNNCell<T>>(options, layer);
}

}}
