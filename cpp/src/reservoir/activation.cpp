#include "reservoir/activation.hpp"

#include <array>

#include "core/fields.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

constexpr std::array<const char*, 9> names_of(Activation::Name /*unused*/) {
  return {"tanh",     "sigmoid",   "identity",    "relu", "elu",
          "softsign", "half_tanh", "scaled_atan", "isru"};
}

namespace {

/// Applies `formula` to whole packets only. Eigen would finish a tail with scalar functions,
/// which are slower and round differently, so that a unit's value would depend on its place.
template <class T, class Formula>
ECHOGATE_KERNEL void map_packets(T* out, const T* in, Index count, const Formula& formula) {
  constexpr int size = packet_size<T>;
  Index done = 0;
  for (; done + size <= count; done += size) {
    packet_at<size>(out + done) = formula(Packet<T>(packet_at<size>(in + done)));
  }
  if (done == count) return;
  Packet<T> tail = Packet<T>::Zero();
  std::copy(in + done, in + count, tail.data());
  tail = formula(tail);
  std::copy_n(tail.data(), count - done, out + done);
}

template <class T>
void apply_named(Activation::Name name, T* out, const T* in, Index count) {
  using Name = Activation::Name;
  using P = Packet<T>;
  constexpr T half = 0.5;
  constexpr T half_pi = EIGEN_PI / 2;
  constexpr T huge = 1e15;  // isru is 1 long before here, and the square still fits a float
  const auto map = [&](const auto& formula) { map_packets(out, in, count, formula); };
  switch (name) {
    case Name::tanh:
      return map([](const P& x) -> P { return x.tanh(); });
    case Name::sigmoid:
      return map([=](const P& x) -> P { return (half * (half * x).tanh()) + half; });
    case Name::identity:
      return map([](const P& x) -> P { return x; });
    case Name::relu:
      return map([](const P& x) -> P { return x.max(T(0)); });
    case Name::elu:
      return map([](const P& x) -> P { return x.max(T(0)) + (x.min(T(0)).exp() - T(1)); });
    case Name::softsign:
      return map([](const P& x) -> P { return x / (x.abs() + T(1)); });
    case Name::half_tanh:
      return map([=](const P& x) -> P { return half * (half * x).tanh(); });
    case Name::scaled_atan:
      return map([=](const P& x) -> P { return (half_pi * x).atan() * (1 / half_pi); });
    case Name::isru:
      return map([=](const P& x) -> P {
        const P bounded = x.min(huge).max(-huge);
        return bounded / (bounded.square() + T(1)).sqrt();
      });
  }
}

}  // namespace

Activation::Activation(const char* name)
    : name_(echogate::from_value<Name>(Value::of(std::string(name)))) {}

template <class T>
void ActivationKernel::apply(Block<T> out, const Block<T>& in) const {
  if (on_value_) {
    std::transform(in.data(), in.data() + in.size(), out.data(), std::cref(on_value_));
  } else if (on_state_) {
    const Matrix result = on_state_(in.transpose().template cast<double>());
    require(result.size() == in.size(), "activation_function returned ", result.size(),
            " values for ", in.size(), " units");
    flat(out) = flat(result).template cast<T>();
  } else {
    apply_named(name_, out.data(), in.data(), in.size());
  }
}

template void ActivationKernel::apply(Block<float>, const Block<float>&) const;
template void ActivationKernel::apply(Block<double>, const Block<double>&) const;

Value Activation::to_value() const {
  if (on_value_) {
    return MatrixFunction(
               [f = on_value_](const Matrix& state) -> Matrix { return state.unaryExpr(f); })
        .to_value();
  }
  return on_state_ ? on_state_.to_value() : echogate::to_value(name_);
}

Activation Activation::from_value(const Value& value) {
  Activation activation;
  if (value.type() == Value::Type::function) {
    activation.on_state_ = MatrixFunction::from_value(value);
  } else {
    activation.name_ = echogate::from_value<Name>(value);
  }
  return activation;
}

}}
