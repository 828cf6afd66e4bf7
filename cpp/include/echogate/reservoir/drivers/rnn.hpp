#pragma once

#include "echogate/reservoir/drivers/cell.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The leaky integrator: x <- (1 - leak) x + leak f(a).
struct RNN {
  static constexpr auto kind = "RNN";
  Activation activation_function = "tanh";
  Several<double> leaky_coefficient = 1.0;  ///< One, or one for each unit.

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("activation_function", activation_function);
    visit("leaky_coefficient", leaky_coefficient);
  }

  void draw(Layer& /*layer*/, Random& /*random*/) const {}

  template <class T>
  std::unique_ptr<Cell<T>> cell(const Layer& layer) const;
};

template <class T>
class RNNCell final : public Cell<T> {
 public:
  RNNCell(const RNN& options, const Layer& layer)
      : RNNCell(options, layer, leaks_of(options.leaky_coefficient, layer.units)) {}

  void advance(const Step<T>& step) const override {
    Block<T> x = step.state;
    const Block<T> a = step.scratch(0);
    preactivation_.compute(a, x, step);
    activation_.apply(leaky_ ? a : x, a);
    if (leaky_) flat(x) += leak_.like(x) * (flat(a) - flat(x));
  }

  bool runs_in_lanes() const override { return activation_.runs_in_lanes(); }

 private:
  RNNCell(const RNN& options, const Layer& layer, const Vector& leaks)
      : preactivation_(layer),
        activation_(options.activation_function),
        leak_(leaks),
        leaky_(leaks.minCoeff() < 1) {}

  Preactivation<T> preactivation_;
  Activation activation_;
  PerUnit<T> leak_;
  bool leaky_;
};

template <class T>
std::unique_ptr<Cell<T>> RNN::cell(const Layer& layer) const {
  return std::make_unique<RNNCell<T>>(*this, layer);
}

}}
