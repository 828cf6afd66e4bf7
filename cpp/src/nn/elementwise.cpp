// The steps that treat each value alike, and have no weights.

#include "echogate/core/random.hpp"
#include "nn/packets.hpp"
#include "nn/steps.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {
namespace {

/// y = max(x, 0) + exp(min(x, 0)) - 1, whose slope is min(y, 0) + 1.
template <class T>
class EluStep : public Step<T> {
 public:
  explicit EluStep(Slot slot) : Step<T>({}, slot), slot_(slot) {}

  ECHOGATE_KERNEL void forward(const Tile<T>& tile) const override {
    T* const values = tile.value(slot_);
    for_each_packet<T>(tile.size(slot_), [&](Lanes<T> at) {
      const Packet<T> x = at.load(values);
      at.store(values,
               x.max(T{0}) + (bounded_exp(Packet<T>(x.min(T{0}).max(-exp_limit<T>))) - T{1}));
    });
  }

  ECHOGATE_KERNEL void backward(const Tile<T>& tile) const override {
    const T* const y = tile.value(slot_);
    T* const gradients = tile.gradient(slot_);
    for_each_packet<T>(tile.size(slot_), [&](Lanes<T> at) {
      at.store(gradients, at.load(gradients) * (at.load(y).min(T{0}) + T{1}));
    });
  }

 private:
  Slot slot_;
};

/// The mask is a hash of the seed and the position, so the backward pass draws it again.
template <class T>
class DropoutStep : public Step<T> {
 public:
  DropoutStep(Slot slot, double rate)
      : Step<T>({}, slot),
        slot_(slot),
        threshold_(static_cast<std::uint32_t>(rate * 0x1p32)),
        scale_(static_cast<T>(1 / (1 - rate))) {}

  void forward(const Tile<T>& tile) const override { mask(tile, tile.value(slot_)); }
  void backward(const Tile<T>& tile) const override { mask(tile, tile.gradient(slot_)); }

 private:
  ECHOGATE_KERNEL void mask(const Tile<T>& tile, T* values) const {
    if (!tile.training) return;
    const std::uint64_t key = Random(tile.seed).bits() + Random(static_cast<int>(slot_)).bits();
    auto position = static_cast<std::uint32_t>(key + (tile.first_row * tile.width(slot_)));
    const std::uint32_t threshold = threshold_;
    const T scale = scale_;
    const Index count = tile.size(slot_);
    for (Index index = 0; index < count; ++index) {
      values[index] *= scramble(position++) < threshold ? T{0} : scale;
    }
  }

  Slot slot_;
  std::uint32_t threshold_;
  T scale_;
};

/// With s = sigmoid(g) and y = skip + v s: dv = dy s, dg = dy v s (1 - s), and dskip = dy.
/// The forward pass leaves s where g was.
template <class T>
class GateStep : public Step<T> {
 public:
  GateStep(Slot halves, std::optional<Slot> skip, Slot y)
      : Step<T>(skip ? std::vector{halves, *skip} : std::vector{halves}, halves),
        halves_(halves),
        skip_(skip),
        y_(y) {}

  ECHOGATE_KERNEL void forward(const Tile<T>& tile) const override {
    const Index rows = tile.rows;
    const Index width = tile.width(y_);
    T* const halves = tile.value(halves_);
    T* const y = tile.value(y_);
    const T* const skip = skip_ ? tile.value(*skip_) : nullptr;
    // In two loops, as a processor overlaps short chains of operations better than one long one.
    for_each_packet<T>(width, [&](Lanes<T> at) {
      for (Index row = 0; row < rows; ++row) {
        T* const g = halves + (((2 * row) + 1) * width);
        at.store(g, bounded_exp(Packet<T>(-at.load(g).min(exp_limit<T>).max(-exp_limit<T>))));
      }
      for (Index row = 0; row < rows; ++row) {
        T* const v = halves + (2 * row * width);
        const Packet<T> s = T{1} / (at.load(v + width) + T{1});
        Packet<T> result = at.load(v) * s;
        if (skip != nullptr) result += at.load(skip + (row * width));
        at.store(v + width, s);
        at.store(y + (row * width), result);
      }
    });
  }

  ECHOGATE_KERNEL void backward(const Tile<T>& tile) const override {
    const Index width = tile.width(y_);
    const T* v = tile.value(halves_);
    const T* dy = tile.gradient(y_);
    T* dv = tile.gradient(halves_);
    if (skip_) {
      const InputGradient<T> dskip = this->input_gradient(tile, *skip_);
      for_each_packet<T>(tile.size(y_),
                         [&](Lanes<T> at) { at.update(dskip.data, at.load(dy), dskip.adds()); });
    }
    for (Index row = 0; row < tile.rows; ++row, v += 2 * width, dv += 2 * width, dy += width) {
      for_each_packet<T>(width, [&](Lanes<T> at) {
        const Packet<T> s = at.load(v + width);
        const Packet<T> through = at.load(dy) * s;
        at.store(dv + width, through * at.load(v) * (T{1} - s));
        at.store(dv, through);
      });
    }
  }

 private:
  Slot halves_;
  std::optional<Slot> skip_;
  Slot y_;
};

}  // namespace

template <class T>
Slot elu(Graph<T>& graph, Slot x) {
  graph.add_step(std::make_shared<EluStep<T>>(x));
  return x;
}

template <class T>
Slot dropout(Graph<T>& graph, Slot x, double rate) {
  if (rate > 0) graph.add_step(std::make_shared<DropoutStep<T>>(x, rate), Mode::taped);
  return x;
}

template <class T>
Slot gate(Graph<T>& graph, Slot x, std::optional<Slot> skip) {
  const Slot y = graph.add_slot(graph.width(x) / 2);
  graph.add_step(std::make_shared<GateStep<T>>(x, skip, y));
  return y;
}

template Slot elu(Graph<float>&, Slot);
template Slot elu(Graph<double>&, Slot);
template Slot dropout(Graph<float>&, Slot, double);
template Slot dropout(Graph<double>&, Slot, double);
template Slot gate(Graph<float>&, Slot, std::optional<Slot>);
template Slot gate(Graph<double>&, Slot, std::optional<Slot>);

}}}
