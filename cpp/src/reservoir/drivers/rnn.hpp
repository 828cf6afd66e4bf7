#pragma once

#include "reservoir/drivers/cell.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

inline Several<double> given_leaks(const RNN& options) {
  Several<double> leaks;
  for (const auto& leak : options.leaky_coefficient)
    leaks.push_back(given(leak, "leaky_coefficient"));
  return leaks;
}

template <class T>
class RNNCell final : public Cell<T> {
 public:
  RNNCell(const RNN& options, const Layer& layer)
      : RNNCell(options, layer, leaks_of(given_leaks(options), layer.units)) {}

  void advance(const Step<T>& step) const override {
    Block<T> x = step.state;
    const Block<T> a = step.scratch(0);
    preactivation_.compute(a, x, step);
    activation_.apply(leaky_ ? a : x, a);
    if (leaky_) flat(x) += leak_.like(x) * (flat(a) - flat(x));
  }

  bool calls_python() const override { return activation_.calls_python(); }

 private:
  RNNCell(const RNN& options, const Layer& layer, const Vector& leaks)
      : preactivation_(layer),
        activation_(options.activation_function),
        leak_(leaks),
        leaky_(leaks.minCoeff() < 1) {}

  Preactivation<T> preactivation_;
  ActivationKernel activation_;
  PerUnit<T> leak_;
  bool leaky_;
};

template <class T>
std::unique_ptr<Cell<T>> make_cell(const RNN& options, const Layer& layer) {
  return std::make_unique<RNNCell<T>>(options, layer);
}

}}
