// The steps that turn a table's codes into learned vectors. `TableNetworkOptions` has the
// equations.

#include "echogate/core/errors.hpp"
#include "nn/packets.hpp"
#include "nn/steps.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {
namespace {

/// What both embeddings share: a column's codes, and a bias.
template <class T>
class EmbeddingStep : public Step<T> {
 protected:
  EmbeddingStep(Graph<T>& graph, const std::string& prefix, Index column, Slot y)
      : Step<T>({}),
        y_(y),
        width_(graph.width(y)),
        bias_(graph.add_entry({prefix + "bias", {width_}, 0, 1})),
        column_(column) {}

  /// Calls `body(row, value, position)` on the tile's rows. Positions must be in [start, end).
  template <class Body>
  void for_each_code(const Tile<T>& tile, T start, T end, const Body& body) const {
    const Index rows = tile.rows;
    const Index stride = tile.width(Slot::input);
    const T* codes = tile.value(Slot::input) + (2 * column_);
    for (Index row = 0; row < rows; ++row, codes += stride) {
      if (!(codes[1] >= start && codes[1] < end)) refuse(codes[1]);
      body(row, codes[0], codes[1]);
    }
  }

  Slot y_;
  Index width_, bias_;

 private:
  [[noreturn]] EIGEN_DONT_INLINE void refuse(T position) const {
    fail<std::invalid_argument>("column ", column_, " has no position ", position);
  }

  Index column_;
};

template <class T>
class CategoryStep : public EmbeddingStep<T> {
 public:
  CategoryStep(Graph<T>& graph, const std::string& prefix, Index column, Index categories, Slot y)
      : EmbeddingStep<T>(graph, prefix, column, y),
        categories_(static_cast<T>(categories)),
        table_(graph.add_entry({prefix + "weight", {categories, this->width_}, 0, 0.1})) {}

  ECHOGATE_KERNEL void forward(const Tile<T>& tile) const override {
    const Index width = this->width_;
    const T* const table = tile.weights + table_;
    T* const y = tile.value(this->y_);
    for_each_packet<T>(width, [&](Lanes<T> at) {
      const Packet<T> bias = at.load(tile.weights + this->bias_);
      this->for_each_code(tile, 0, categories_, [&](Index row, T value, T position) {
        at.store(y + (row * width),
                 bias + (value * at.load(table + (static_cast<Index>(position) * width))));
      });
    });
  }

  ECHOGATE_KERNEL void backward(const Tile<T>& tile) const override {
    const Index width = this->width_;
    const T* const dy = tile.gradient(this->y_);
    T* const dtable = tile.weight_gradients + table_;
    for_each_packet<T>(width, [&](Lanes<T> at) {
      Packet<T> dbias = Packet<T>::Zero();
      this->for_each_code(tile, 0, categories_, [&](Index row, T value, T position) {
        const Packet<T> d = at.load(dy + (row * width));
        dbias += d;
        at.update(dtable + (static_cast<Index>(position) * width), value * d, true);
      });
      at.update(tile.weight_gradients + this->bias_, dbias, true);
    });
  }

 private:
  T categories_;
  Index table_;
};

/// The weights are the rises from one knot to the next, so that what a row teaches is shared with
/// all rows beyond it. Their running sums are prepared once, and a row only interpolates two.
template <class T>
class NumberStep : public EmbeddingStep<T> {
 public:
  NumberStep(Graph<T>& graph, const std::string& prefix, Index column, Index bins, Slot y)
      : EmbeddingStep<T>(graph, prefix, column, y),
        bins_(bins),
        gain_(static_cast<T>(1 / std::sqrt(static_cast<double>(bins)))),
        slope_(graph.add_entry({prefix + "slope", {this->width_}, 0, 0.5})),
        steps_(graph.add_entry({prefix + "steps", {bins, this->width_}})),
        gap_(graph.add_entry({prefix + "gap", {this->width_}})),
        knots_(graph.reserve_prepared((bins + 1) * this->width_)) {}

  ECHOGATE_KERNEL void prepare(const T* weights, T* prepared) const override {
    const Index width = this->width_;
    const Index middle = bins_ / 2;
    T* const knots = prepared + knots_;
    for_each_packet<T>(width, [&](Lanes<T> at) {
      const auto rise = [&](Index bin) -> Packet<T> {
        return gain_ * at.load(weights + steps_ + (bin * width));
      };
      Packet<T> above = at.load(weights + this->bias_);
      Packet<T> below = above;
      at.store(knots + (middle * width), above);
      for (Index bin = middle; bin < bins_; ++bin)
        at.store(knots + ((bin + 1) * width), above += rise(bin));
      for (Index bin = middle - 1; bin >= 0; --bin)
        at.store(knots + (bin * width), below -= rise(bin));
    });
  }

  ECHOGATE_KERNEL void forward(const Tile<T>& tile) const override {
    const Index width = this->width_;
    const T* const knots = tile.prepared + knots_;
    T* const y = tile.value(this->y_);
    for_each_packet<T>(width, [&](Lanes<T> at) {
      const Packet<T> slope = at.load(tile.weights + slope_);
      const Packet<T> gap = at.load(tile.weights + this->bias_) + at.load(tile.weights + gap_);
      for_each_bin(tile, [&](Index row, T value, Index bin, T share) {
        Packet<T> level = gap;
        if (bin >= 0) {
          const Packet<T> low = at.load(knots + (bin * width));
          level = low + (share * (at.load(knots + ((bin + 1) * width)) - low));
        }
        at.store(y + (row * width), level + (value * slope));
      });
    });
  }

  ECHOGATE_KERNEL void backward(const Tile<T>& tile) const override {
    const Index width = this->width_;
    const Index middle = bins_ / 2;
    const T* const dy = tile.gradient(this->y_);
    T* const dsteps = tile.weight_gradients + steps_;
    MatrixOf<T> dknots = MatrixOf<T>::Zero(bins_ + 1, width);
    for_each_packet<T>(width, [&](Lanes<T> at) {
      Packet<T> dbias = Packet<T>::Zero();
      Packet<T> dslope = Packet<T>::Zero();
      for_each_bin(tile, [&](Index row, T value, Index bin, T share) {
        const Packet<T> d = at.load(dy + (row * width));
        dbias += d;
        dslope += value * d;
        if (bin < 0) return at.update(tile.weight_gradients + gap_, d, true);
        at.update(&dknots(bin, 0), (1 - share) * d, true);
        at.update(&dknots(bin + 1, 0), share * d, true);
      });
      at.update(tile.weight_gradients + this->bias_, dbias, true);
      at.update(tile.weight_gradients + slope_, dslope, true);

      Packet<T> above = Packet<T>::Zero();
      Packet<T> below = Packet<T>::Zero();
      for (Index bin = bins_ - 1; bin >= middle; --bin) {
        above += at.load(&dknots(bin + 1, 0));
        at.update(dsteps + (bin * width), gain_ * above, true);
      }
      for (Index bin = 0; bin < middle; ++bin) {
        below -= at.load(&dknots(bin, 0));
        at.update(dsteps + (bin * width), gain_ * below, true);
      }
    });
  }

 private:
  /// Calls `body(row, value, bin, share)`: the row is `share` of the way through its bin. A gap's
  /// bin is -1.
  template <class Body>
  void for_each_bin(const Tile<T>& tile, const Body& body) const {
    const Index bins = bins_;
    this->for_each_code(tile, -1, static_cast<T>(bins + 1), [&](Index row, T value, T position) {
      const Index bin = position < 0 ? -1 : std::min(static_cast<Index>(position), bins - 1);
      body(row, value, bin, position - static_cast<T>(bin));
    });
  }

  Index bins_;
  T gain_;
  Index slope_, steps_, gap_, knots_;
};

}  // namespace

template <class T>
Slot category_embedding(Graph<T>& graph, const std::string& prefix, Index column, Index categories,
                        Index size) {
  const Slot y = graph.add_slot(size);
  graph.add_step(std::make_shared<CategoryStep<T>>(graph, prefix, column, categories, y));
  return y;
}

template <class T>
Slot number_embedding(Graph<T>& graph, const std::string& prefix, Index column, Index bins,
                      Index size) {
  const Slot y = graph.add_slot(size);
  graph.add_step(std::make_shared<NumberStep<T>>(graph, prefix, column, bins, y));
  return y;
}

template Slot category_embedding(Graph<float>&, const std::string&, Index, Index, Index);
template Slot category_embedding(Graph<double>&, const std::string&, Index, Index, Index);
template Slot number_embedding(Graph<float>&, const std::string&, Index, Index, Index);
template Slot number_embedding(Graph<double>&, const std::string&, Index, Index, Index);

}}}
