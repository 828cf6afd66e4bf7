#pragma once

#include "echogate/reservoir/drivers/cell.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The edge-of-stability network (Ceni and Gallicchio), which has a long memory:
/// x <- proximity f(a) + (1 - proximity) O x, with an orthogonal O.
struct ES2N {
  static constexpr auto kind = "ES2N";
  Activation activation_function = "tanh";
  double proximity = 0.1;
  Initializer orthogonal = Orthogonal{1.0};

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("activation_function", activation_function);
    visit("proximity", proximity);
    visit("orthogonal", orthogonal);
  }

  void draw(Layer& layer, Random& random) const {
    layer.weights["O"] =
        draw_weights(orthogonal, "ES2N's orthogonal", layer.units, layer.units, random.split());
  }

  template <class T>
  std::unique_ptr<Cell<T>> cell(const Layer& layer) const;
};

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

  bool runs_in_lanes() const override { return activation_.runs_in_lanes(); }

 private:
  Preactivation<T> preactivation_;
  LinearMap<T> rotation_;
  Activation activation_;
  T proximity_;
};

template <class T>
std::unique_ptr<Cell<T>> ES2N::cell(const Layer& layer) const {
  return std::make_unique<ES2NCell<T>>(*this, layer);
}

}}
