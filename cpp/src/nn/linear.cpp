// The steps that multiply by a matrix.

#include "core/parallel.hpp"
#include "core/product.hpp"
#include "nn/packets.hpp"
#include "nn/steps.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {
namespace {

/// Calls `body(first, count)` on runs of about 64 of `size` columns, on the team's threads if the
/// batch's rows are not already keeping them busy.
template <class Body>
void for_each_panel(Index size, double work, const Body& body) {
  constexpr Index width = 64;
  const Index panels = size / width;
  if (panels <= 1) return body(0, size);
  const auto run = [&](Index panel) {
    body(panel * width, panel + 1 < panels ? width : size - (panel * width));
  };
  parallel_for(panels, work, std::cref(run));
}

/// target (cols x rows) = source' (rows x cols), in blocks that stay within a few cache lines.
template <class T>
void transpose(const T* source, Index rows, Index cols, T* target) {
  constexpr Index block = 8;
  Index first = 0;
  for (; first + block <= rows; first += block) {
    for (Index col = 0; col < cols; ++col) {
      std::array<T, block> column;
      for (Index row = 0; row < block; ++row) column[row] = source[((first + row) * cols) + col];
      std::copy(column.begin(), column.end(), target + (col * rows) + first);
    }
  }
  for (; first < rows; ++first) {
    for (Index col = 0; col < cols; ++col) {
      target[(col * rows) + first] = source[(first * cols) + col];
    }
  }
}

template <class T>
ECHOGATE_KERNEL void add_column_sums(const T* matrix, Index rows, Index cols, T* sums) {
  for_each_packet<T>(cols, [&](Lanes<T> at) {
    Packet<T> sum = Packet<T>::Zero();
    for (Index row = 0; row < rows; ++row) sum += at.load(matrix + (row * cols));
    at.store(sums, at.load(sums) + sum);
  });
}

/// Where a map's weights lie: W is (outputs, inputs), as in PyTorch.
struct Affine {
  Index inputs, outputs;
  Index weight;
  bool has_bias;
  Index bias = 0;
};

template <class T>
Affine add_weights(Graph<T>& graph, const std::string& prefix, Index inputs, Index outputs,
                   bool bias) {
  const double spread = 1 / std::sqrt(static_cast<double>(inputs));
  Affine map{inputs, outputs, graph.add_entry({prefix + "weight", {outputs, inputs}, 0, spread}),
             bias};
  if (bias) map.bias = graph.add_entry({prefix + "bias", {outputs}, 0, spread});
  return map;
}

/// y = x W' + b, so dx = dy W, dW = dy' x, and db is the sum of dy's rows.
template <class T>
class LinearStep : public Step<T> {
 public:
  LinearStep(Graph<T>& graph, const Affine& map, Slot x, Slot y, Update y_update = Update::assign)
      : Step<T>({x}, y_update == Update::add ? std::optional(y) : std::nullopt),
        map_(map),
        x_(x),
        y_(y),
        y_update_(y_update),
        prepared_(graph.reserve_prepared((map.inputs + 1) * map.outputs)) {}

  void prepare(const T* weights, T* prepared) const override {
    write_panels(weights + map_.weight, map_.has_bias ? weights + map_.bias : nullptr, prepared);
  }

  void forward(const Tile<T>& tile) const override { apply(tile, tile.rows, y_, y_update_); }

  void backward(const Tile<T>& tile) const override {
    const auto x = matrix_at<const T>(tile.value(x_), tile.rows, map_.inputs);
    const auto dy = matrix_at<const T>(tile.gradient(y_), tile.rows, map_.outputs);
    const auto w = matrix_at(tile.weights + map_.weight, map_.outputs, map_.inputs);
    const InputGradient<T> target = this->input_gradient(tile, x_);
    auto dx = matrix_at(target.data, tile.rows, map_.inputs);
    auto dw = matrix_at(tile.weight_gradients + map_.weight, map_.outputs, map_.inputs);
    T* const db = tile.weight_gradients + map_.bias;
    if (map_.has_bias) add_column_sums(dy.data(), tile.rows, map_.outputs, db);
    for_each_panel(map_.outputs, work(tile.rows), [&](Index first, Index count) {
      multiply_transposed<T>(dw.middleRows(first, count), dy.middleCols(first, count), x,
                             Update::add);
    });
    if (!tile.needs_input_gradients && (x_ == Slot::input || x_ == Slot::context)) return;
    for_each_panel(map_.inputs, work(tile.rows), [&](Index first, Index count) {
      // At W's stride, a cache may hold only so many of its rows.
      constexpr Index slice = 128;
      for (Index top = 0; top < map_.outputs; top += slice) {
        const Index depth = std::min(slice, map_.outputs - top);
        multiply<T>(dx.middleCols(first, count), dy.middleCols(top, depth),
                    w.block(top, first, depth, count), top == 0 ? target.update : Update::add);
      }
    });
  }

 protected:
  /// Maps the first `rows` rows of x into the slot `result`.
  void apply(const Tile<T>& tile, Index rows, Slot result, Update update) const {
    const auto x = matrix_at<const T>(tile.value(x_), rows, map_.inputs);
    auto y = matrix_at(tile.value(result), rows, map_.outputs);
    for_each_panel(map_.outputs, work(rows), [&](Index first, Index count) {
      const auto panel = matrix_at(tile.prepared + panel_offset(first), map_.inputs, count);
      if (map_.has_bias) {
        multiply_and_shift<T>(y.middleCols(first, count), x, panel, panel.data() + panel.size());
      } else {
        multiply<T>(y.middleCols(first, count), x, panel, update);
      }
    });
  }

  /// Each panel of outputs gets its columns of W', then its part of b, in a block of its own.
  void write_panels(const T* weight, const T* bias, T* prepared) const {
    constexpr Index rows_of_equal_work = 16;
    for_each_panel(map_.outputs, work(rows_of_equal_work), [&](Index first, Index count) {
      T* const panel = prepared + panel_offset(first);
      transpose(weight + (first * map_.inputs), count, map_.inputs, panel);
      if (bias != nullptr) std::copy_n(bias + first, count, panel + (count * map_.inputs));
    });
  }

 private:
  Index panel_offset(Index first) const { return prepared_ + (first * (map_.inputs + 1)); }
  double work(Index rows) const { return static_cast<double>(rows) * map_.inputs * map_.outputs; }

  Affine map_;
  Slot x_, y_;
  Update y_update_;
  Index prepared_;
};

/// sum += context W'. A context that is static over time takes one product for each series.
template <class T>
class ContextStep : public LinearStep<T> {
 public:
  ContextStep(Graph<T>& graph, const Affine& map, Slot sum)
      : LinearStep<T>(graph, map, Slot::context, sum, Update::add),
        sum_(sum),
        terms_(graph.add_slot(map.outputs)) {}

  void forward(const Tile<T>& tile) const override {
    if (tile.context_repeats == 1) return LinearStep<T>::forward(tile);
    const Index series = divide_up(tile.context_phase + tile.rows, tile.context_repeats);
    this->apply(tile, series, terms_, Update::assign);
    for (Index index = 0; index < series; ++index) add_term(tile, index);
  }

 private:
  ECHOGATE_KERNEL void add_term(const Tile<T>& tile, Index series) const {
    const Index width = tile.width(sum_);
    const Index start = (series * tile.context_repeats) - tile.context_phase;
    const Index end = std::min(tile.rows, start + tile.context_repeats);
    T* const sums = tile.value(sum_);
    for_each_packet<T>(width, [&](Lanes<T> at) {
      const Packet<T> term = at.load(tile.value(terms_) + (series * width));
      for (Index row = std::max<Index>(start, 0); row < end; ++row) {
        at.update(sums + (row * width), term, /*adds=*/true);
      }
    });
  }

  Slot sum_, terms_;
};

/// Two maps as one, for inference: W = W2 W1, and b = W2 b1 + b2.
template <class T>
class FoldedStep : public LinearStep<T> {
 public:
  FoldedStep(Graph<T>& graph, const Affine& first, const Affine& second, Slot x, Slot y)
      : LinearStep<T>(graph, {first.inputs, second.outputs, /*weight=*/0, true}, x, y),
        first_(first),
        second_(second) {}

  void prepare(const T* weights, T* prepared) const override {
    const auto outer = matrix_at(weights + second_.weight, second_.outputs, second_.inputs);
    MatrixOf<T> weight(second_.outputs, first_.inputs);
    multiply<T>(weight, outer, matrix_at(weights + first_.weight, first_.outputs, first_.inputs));
    MatrixOf<T> bias = matrix_at(weights + second_.bias, second_.outputs, 1);
    multiply<T>(bias, outer, matrix_at(weights + first_.bias, first_.outputs, 1), Update::add);
    this->write_panels(weight.data(), bias.data(), prepared);
  }

 private:
  Affine first_, second_;
};

template <class Kind, class T, class... Arguments>
std::shared_ptr<const Step<T>> make_step(Graph<T>& graph, Arguments... arguments) {
  return std::make_shared<Kind>(graph, arguments...);
}

}  // namespace

template <class T>
Slot linear(Graph<T>& graph, const std::string& prefix, Slot x, Index size, bool bias) {
  const Affine map = add_weights(graph, prefix, graph.width(x), size, bias);
  const Slot y = graph.add_slot(size);
  graph.add_step(make_step<LinearStep<T>>(graph, map, x, y));
  return y;
}

template <class T>
void add_context(Graph<T>& graph, const std::string& prefix, Slot sum) {
  const Affine map =
      add_weights(graph, prefix, graph.width(Slot::context), graph.width(sum), false);
  graph.add_step(make_step<ContextStep<T>>(graph, map, sum));
}

template <class T>
Slot linear_pair(Graph<T>& graph, const std::string& first, const std::string& second, Slot x,
                 Index middle_size, double dropout_rate, Index size) {
  const Index inputs = graph.width(x);
  const Affine first_map = add_weights(graph, first, inputs, middle_size, true);
  const Affine second_map = add_weights(graph, second, middle_size, size, true);
  const Slot middle = graph.add_slot(middle_size);
  const Slot y = graph.add_slot(size);
  const auto first_step = make_step<LinearStep<T>>(graph, first_map, x, middle);
  const auto second_step = make_step<LinearStep<T>>(graph, second_map, middle, y);

  graph.add_step(first_step, Mode::taped);
  dropout(graph, middle, dropout_rate);
  graph.add_step(second_step, Mode::taped);
  constexpr double largest_fold = 3e9;  // multiply-adds, which Ctrl-C has to wait for
  if (inputs * size < (inputs + size) * middle_size &&
      static_cast<double>(inputs * size) * middle_size < largest_fold) {
    graph.add_step(make_step<FoldedStep<T>>(graph, first_map, second_map, x, y), Mode::inference);
  } else {
    graph.add_step(first_step, Mode::inference);
    graph.add_step(second_step, Mode::inference);
  }
  return y;
}

template Slot linear(Graph<float>&, const std::string&, Slot, Index, bool);
template Slot linear(Graph<double>&, const std::string&, Slot, Index, bool);
template void add_context(Graph<float>&, const std::string&, Slot);
template void add_context(Graph<double>&, const std::string&, Slot);
template Slot linear_pair(Graph<float>&, const std::string&, const std::string&, Slot, Index,
                          double, Index);
template Slot linear_pair(Graph<double>&, const std::string&, const std::string&, Slot, Index,
                          double, Index);

}}}
