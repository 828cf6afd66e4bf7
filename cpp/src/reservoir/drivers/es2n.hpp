#pragma once

#include "reservoir/drivers/cell.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

inline void draw_own_weights(const ES2N& options, Layer& layer, Random& random) {
  layer.weights["O"] = draw_weights(options.orthogonal, "ES2N's orthogonal", layer.units,
                                    layer.units, random.split());
}

template <class T>
class ES2NCell final : public Cell<T> {
 public:
  ES2NCell(const ES2N& options, const Layer& layer)
      : preactivation_(layer),
        rotation_(layer.at("O", layer.units)),
        activation_(options.activation_function),
        proximity_(options.proximity) {
    require(proximity_ > 0 && proximity_ <= 1, "proximity must be in (0, 1], got ", proximity_);
  }

  void advance(const Step<T>& step) const override {
    Block<T> x = step.state;
    const Block<T> a = step.scratch(0);
    Block<T> rotated = step.scratch(1);
    preactivation_.compute(a, x, step);
    activation_.apply(a, a);
    flat(rotated).setZero();
    rotation_.add_product(rotated, x);
    flat(x) = flat(rotated) + (proximity_ * (flat(a) - flat(rotated)));
  }

  bool calls_python() const override { return activation_.calls_python(); }

 private:
  Preactivation<T> preactivation_;
  LinearMap<T> rotation_;
  ActivationKernel activation_;
  T proximity_;
};

template <class T>
std::unique_ptr<Cell<T>> make_cell(const ES2N& options, const Layer& layer) {
  return std::make_unique<ES2NCell<T>>(options, layer);
}

}}
