#include "echogate/nn/optimizer.hpp"

#include <algorithm>
#include <numeric>

#include "core/fields.hpp"
#include "nn/packets.hpp"
#include "nn/passes.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {
namespace {

template <class T>
ECHOGATE_KERNEL T sum_of_squares(const T* values, Index count) {
  Packet<T> sums = Packet<T>::Zero();
  for_each_packet<T>(count, [&](Lanes<T> at) { sums += at.load(values).square(); });
  return sums.sum();
}

template <class T>
double squared_norm(const ArrayOf<T>& values) {
  std::vector<double> sums(divide_up(values.size(), piece_size));
  for_each_piece(values.size(), values.size(), [&](Index first, Index count) {
    sums[first / piece_size] = sum_of_squares(&values[first], count);
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

/// Calls `body(start, size)` on each run of consecutive trained entries. The padding between them
/// is zero, as is its gradient, so it stays zero.
template <class Body>
void for_each_trained_run(const std::vector<Entry>& entries, const Body& body) {
  const auto is_trained = [](const Entry& entry) { return entry.trained; };
  auto first = std::find_if(entries.begin(), entries.end(), is_trained);
  while (first != entries.end()) {
    const auto end = std::find_if_not(first, entries.end(), is_trained);
    body(first->offset, end[-1].offset + end[-1].size() - first->offset);
    first = std::find_if(end, entries.end(), is_trained);
  }
}

/// One step's constants.
template <class T>
struct Factors {
  T clip, beta1, beta2, rest1, rest2, keep, rate, unbias2, eps;
};

template <class T>
ECHOGATE_KERNEL void descend(Factors<T> by, Index count, const T* gradients, T* means, T* squares,
                             T* weights) {
  for_each_packet<T>(count, [&](Lanes<T> at) {
    const Packet<T> g = at.load(gradients) * by.clip;
    const Packet<T> m = (by.beta1 * at.load(means)) + (by.rest1 * g);
    const Packet<T> v = (by.beta2 * at.load(squares)) + (by.rest2 * g * g);
    at.store(means, m);
    at.store(squares, v);
    at.store(weights,
             (by.keep * at.load(weights)) - (by.rate * m / ((v.sqrt() * by.unbias2) + by.eps)));
  });
}

}  // namespace

void AdamWOptions::check() const {
  require_not_negative("learning_rate", learning_rate);
  require_not_negative("weight_decay", weight_decay);
  require(max_grad_norm.value_or(1) > 0, "max_grad_norm must be positive, or None, got ",
          max_grad_norm.value_or(1));
  require(total_steps.value_or(1) >= 1, "total_steps must be at least 1, or None, got ",
          total_steps.value_or(1));
  for (const double beta : {beta1, beta2}) {
    require(beta >= 0 && beta < 1, "beta1 and beta2 must be at least 0 and below 1, got ", beta);
  }
  require(eps > 0, "eps must be positive, got ", eps);
}

double one_cycle(Index step, Index total_steps) {
  constexpr double floor = 1e-3;
  const Index rising = total_steps / 10;
  if (step < rising) return static_cast<double>(step + 1) / static_cast<double>(rising);
  const double done =
      static_cast<double>(step - rising) / static_cast<double>(total_steps - rising);
  return floor +
         ((1 - floor) * (1 + std::cos(static_cast<double>(EIGEN_PI) * std::min(done, 1.0))) / 2);
}

template <class T>
AdamW<T>::AdamW(Layers layers, const AdamWOptions& options)
    : layers_(std::move(layers)), options_(options) {
  options.check();
  for (const Layer<T>& layer : layers_) {
    for (Index earlier = 0; earlier < size_of(state_.moments); ++earlier) {
      require(&layers_[earlier].get().graph() != &layer.graph(),
              "a layer is listed twice: list it once, and add up its gradients");
    }
    state_.moments.emplace_back(MatrixOf<T>::Zero(2, layer.graph().weight_count()));
  }
}

template <class T>
double AdamW<T>::learning_rate() const {
  const auto& total = options_.total_steps;
  return options_.learning_rate * (total ? one_cycle(state_.steps, *total) : 1);
}

template <class T>
double AdamW<T>::step(const LayerGradients& gradients, std::optional<double> rate) {
  require(gradients.size() == layers_.size(), "expected gradients for ", size_of(layers_),
          " layers, got ", size_of(gradients));
  const Team team;
  double squares = 0;
  for (Index index = 0; index < size_of(layers_); ++index) {
    const ArrayOf<T>& gradient = gradients[index];
    require(gradient.size() == state_.moments[index].cols(), "expected ",
            state_.moments[index].cols(), " gradients for a layer, got ", gradient.size());
    squares += squared_norm(gradient);
  }
  const double norm = std::sqrt(squares);
  const double clip = std::min(1.0, options_.max_grad_norm.value_or(HUGE_VAL) / norm);
  require<NumericalError>(std::isfinite(norm), "the gradients' norm is ", norm,
                          ": training has diverged");
  const double step_rate = rate ? *rate : learning_rate();
  require_not_negative("learning_rate", step_rate);

  const auto steps = static_cast<double>(++state_.steps);
  const Factors<T> factors{T(clip),
                           T(options_.beta1),
                           T(options_.beta2),
                           T(1 - options_.beta1),
                           T(1 - options_.beta2),
                           T(1 - (step_rate * options_.weight_decay)),
                           T(step_rate / (1 - std::pow(options_.beta1, steps))),
                           T(1 / std::sqrt(1 - std::pow(options_.beta2, steps))),
                           T(options_.eps)};
  for (Index index = 0; index < size_of(layers_); ++index) {
    Layer<T>& layer = layers_[index];
    MatrixOf<T>& moments = state_.moments[index];
    layer.update([&](ArrayOf<T>& weights) {
      for_each_trained_run(layer.entries(), [&](Index start, Index size) {
        for_each_piece(size, 4 * size, [&](Index first, Index count) {
          const Index at = start + first;
          descend(factors, count, &gradients[index].get()[at], &moments(0, at), &moments(1, at),
                  &weights[at]);
        });
      });
    });
  }
  return norm;
}

template <class T>
Value AdamW<T>::state() const {
  return to_value(state_);
}

template <class T>
void AdamW<T>::set_state(const Value& value) {
  auto state = from_value<State>(value);
  const auto same_shape = [](const MatrixOf<T>& a, const MatrixOf<T>& b) {
    return a.rows() == b.rows() && a.cols() == b.cols();
  };
  require(state.steps >= 0 && std::equal(state.moments.begin(), state.moments.end(),
                                         state_.moments.begin(), state_.moments.end(), same_shape),
          "the state is that of an optimiser of other layers");
  state_ = std::move(state);
}

template class AdamW<float>;
template class AdamW<double>;

}}}
