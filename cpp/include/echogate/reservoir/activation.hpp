#pragma once

#include "echogate/core/matrix_function.hpp"
#include "echogate/reservoir/lanes.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// A unit's nonlinearity: a built-in one by name, which runs vectorised, or a callable.
///
/// The names are tanh, sigmoid, identity, relu, elu, softsign, half_tanh, scaled_atan and isru.
class Activation {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Activation(const char* name = "tanh");

  /// From `double f(double)`. Several threads may call it at once.
  template <class F, class = std::enable_if_t<std::is_invocable_r_v<double, F, double>>>
  Activation(F function) : on_value_(function) {}
  // NOLINTEND(google-explicit-constructor)

  /// False for a Python callable: it may mix units, so it gets one whole state at a time.
  bool runs_in_lanes() const { return !on_state_; }

  /// out = f(in). The two may be the same block.
  template <class T>
  void apply(Block<T> out, const Block<T>& in) const;

  Value to_value() const;
  static Activation from_value(const Value& value);

  enum class Name { tanh, sigmoid, identity, relu, elu, softsign, half_tanh, scaled_atan, isru };

 private:
  Name name_ = Name::tanh;
  std::function<double(double)> on_value_;
  MatrixFunction on_state_;
};

}}
