// The steps that take columns apart, put them together, and weigh them.

#include "nn/packets.hpp"
#include "nn/steps.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {
namespace {

/// Copies or adds `cols` values of each row, between matrices whose rows have the given strides.
template <class T>
ECHOGATE_KERNEL void move_columns(const T* source, Index source_stride, T* target,
                                  Index target_stride, Index rows, Index cols, bool adds) {
  for_each_packet<T>(cols, [&](Lanes<T> at) {
    for (Index row = 0; row < rows; ++row) {
      at.update(target + (row * target_stride), at.load(source + (row * source_stride)), adds);
    }
  });
}

template <class T>
class SliceStep : public Step<T> {
 public:
  SliceStep(Slot x, Index first, Slot y) : Step<T>({x}), x_(x), y_(y), first_(first) {}

  void forward(const Tile<T>& tile) const override {
    const Index width = tile.width(y_);
    move_columns<T>(tile.value(x_) + first_, tile.width(x_), tile.value(y_), width, tile.rows,
                    width, false);
  }

  void backward(const Tile<T>& tile) const override {
    const Index width = tile.width(y_);
    const InputGradient<T> dx = this->input_gradient(tile, x_);
    if (!dx.adds()) std::fill_n(dx.data, tile.size(x_), T{0});
    move_columns<T>(tile.gradient(y_), width, dx.data + first_, tile.width(x_), tile.rows, width,
                    true);
  }

 private:
  Slot x_, y_;
  Index first_;
};

template <class T>
class ConcatenateStep : public Step<T> {
 public:
  ConcatenateStep(const std::vector<Slot>& parts, Slot y) : Step<T>(parts), y_(y) {}

  void forward(const Tile<T>& tile) const override {
    T* y = tile.value(y_);
    for (const Slot part : this->reads()) {
      const Index width = tile.width(part);
      move_columns<T>(tile.value(part), width, y, tile.width(y_), tile.rows, width, false);
      y += width;
    }
  }

  void backward(const Tile<T>& tile) const override {
    const T* dy = tile.gradient(y_);
    for (const Slot part : this->reads()) {
      const Index width = tile.width(part);
      const InputGradient<T> dx = this->input_gradient(tile, part);
      move_columns<T>(dy, tile.width(y_), dx.data, width, tile.rows, width, dx.adds());
      dy += width;
    }
  }

 private:
  Slot y_;
};

/// The inner product of two rows.
template <class T>
T dot_rows(const T* a, const T* b, Index width) {
  Packet<T> sum = Packet<T>::Zero();
  for_each_packet<T>(width, [&](Lanes<T> at) { sum += at.load(a) * at.load(b); });
  return sum.sum();
}

/// With s = exp(x - max x) / sum(exp(x - max x)) over n columns, y = (1 - even) s + even / n.
/// So dx = (1 - even) s (dy - sum(s dy)).
template <class T>
class SoftmaxStep : public Step<T> {
 public:
  SoftmaxStep(Slot x, Slot y, Index width, double even)
      : Step<T>({x}),
        x_(x),
        y_(y),
        least_(static_cast<T>(even / static_cast<double>(width))),
        rest_(static_cast<T>(1 - even)) {}

  ECHOGATE_KERNEL void forward(const Tile<T>& tile) const override {
    const Index width = tile.width(x_);
    auto y = matrix_at(tile.value(y_), tile.rows, width);
    const T* x = tile.value(x_);
    for (Index row = 0; row < tile.rows; ++row, x += width) {
      const T largest = *std::max_element(x, x + width);
      for_each_packet<T>(width, [&](Lanes<T> at) { at.store(&y(row, 0), at.load(x) - largest); });
    }
    for_each_packet<T>(y.size(), [&](Lanes<T> at) {
      const Packet<T> shifted = at.load(y.data());
      // The second term keeps a NaN, which the bound may drop.
      at.store(y.data(), bounded_exp(Packet<T>(shifted.max(-exp_limit<T>))) + (shifted * T{0}));
    });
    for (Index row = 0; row < tile.rows; ++row) {
      T* const values = &y(row, 0);
      Packet<T> sum = Packet<T>::Zero();
      for_each_packet<T>(width, [&](Lanes<T> at) { sum += at.load(values); });
      const T share = rest_ / sum.sum();
      for_each_packet<T>(
          width, [&](Lanes<T> at) { at.store(values, (at.load(values) * share) + least_); });
    }
  }

  ECHOGATE_KERNEL void backward(const Tile<T>& tile) const override {
    const Index width = tile.width(x_);
    const InputGradient<T> dx = this->input_gradient(tile, x_);
    const T* y = tile.value(y_);
    const T* dy = tile.gradient(y_);
    for (Index row = 0; row < tile.rows; ++row, y += width, dy += width) {
      Packet<T> sum = Packet<T>::Zero();
      for_each_packet<T>(width, [&](Lanes<T> at) { sum += (at.load(y) - least_) * at.load(dy); });
      const T mean = sum.sum() / rest_;
      for_each_packet<T>(width, [&](Lanes<T> at) {
        at.update(dx.data + (row * width), (at.load(y) - least_) * (at.load(dy) - mean), dx.adds());
      });
    }
  }

 private:
  Slot x_, y_;
  T least_, rest_;
};

/// y = sum of w[j] x[j], so dx[j] = w[j] dy, and dw[j] = sum(x[j] dy). It reads the weights last.
template <class T>
class WeightedSumStep : public Step<T> {
 public:
  WeightedSumStep(const std::vector<Slot>& reads, Slot y)
      : Step<T>(reads), weights_(reads.back()), y_(y) {}

  ECHOGATE_KERNEL void forward(const Tile<T>& tile) const override {
    const Index rows = tile.rows;
    const Index width = tile.width(y_);
    const Index parts = tile.width(weights_);
    T* const y = tile.value(y_);
    for (Index part = 0; part < parts; ++part) {
      const T* const x = tile.value(this->reads()[part]);
      const T* const weights = tile.value(weights_) + part;
      for_each_packet<T>(width, [&](Lanes<T> at) {
        for (Index row = 0; row < rows; ++row) {
          at.update(y + (row * width), at.load(x + (row * width)) * weights[row * parts], part > 0);
        }
      });
    }
  }

  ECHOGATE_KERNEL void backward(const Tile<T>& tile) const override {
    const Index rows = tile.rows;
    const Index width = tile.width(y_);
    const Index parts = tile.width(weights_);
    const T* const dy = tile.gradient(y_);
    const InputGradient<T> dweights = this->input_gradient(tile, weights_);
    if (!dweights.adds()) std::fill_n(dweights.data, tile.size(weights_), T{0});
    for (Index part = 0; part < parts; ++part) {
      const T* const x = tile.value(this->reads()[part]);
      const T* const weights = tile.value(weights_) + part;
      const InputGradient<T> dx = this->input_gradient(tile, this->reads()[part]);
      for (Index row = 0; row < rows; ++row) {
        dweights.data[(row * parts) + part] +=
            dot_rows(x + (row * width), dy + (row * width), width);
      }
      for_each_packet<T>(width, [&](Lanes<T> at) {
        for (Index row = 0; row < rows; ++row) {
          at.update(dx.data + (row * width), at.load(dy + (row * width)) * weights[row * parts],
                    dx.adds());
        }
      });
    }
  }

 private:
  Slot weights_, y_;
};

}  // namespace

template <class T>
Slot slice(Graph<T>& graph, Slot x, Index first, Index size) {
  const Slot y = graph.add_slot(size);
  graph.add_step(std::make_shared<SliceStep<T>>(x, first, y));
  return y;
}

template <class T>
Slot concatenate(Graph<T>& graph, const std::vector<Slot>& parts) {
  Index width = 0;
  for (const Slot part : parts) width += graph.width(part);
  const Slot y = graph.add_slot(width);
  graph.add_step(std::make_shared<ConcatenateStep<T>>(parts, y));
  return y;
}

template <class T>
Slot softmax(Graph<T>& graph, Slot x, double even) {
  const Slot y = graph.add_slot(graph.width(x));
  graph.add_step(std::make_shared<SoftmaxStep<T>>(x, y, graph.width(x), even));
  return y;
}

template <class T>
Slot weighted_sum(Graph<T>& graph, const std::vector<Slot>& parts, Slot weights) {
  std::vector<Slot> reads = parts;
  reads.push_back(weights);
  const Slot y = graph.add_slot(graph.width(parts.front()));
  graph.add_step(std::make_shared<WeightedSumStep<T>>(reads, y));
  return y;
}

template Slot slice(Graph<float>&, Slot, Index, Index);
template Slot slice(Graph<double>&, Slot, Index, Index);
template Slot concatenate(Graph<float>&, const std::vector<Slot>&);
template Slot concatenate(Graph<double>&, const std::vector<Slot>&);
template Slot softmax(Graph<float>&, Slot, double);
template Slot softmax(Graph<double>&, Slot, double);
template Slot weighted_sum(Graph<float>&, const std::vector<Slot>&, Slot);
template Slot weighted_sum(Graph<double>&, const std::vector<Slot>&, Slot);

}}}
