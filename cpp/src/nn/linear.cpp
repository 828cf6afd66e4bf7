// The steps that multiply by a matrix.

#include "echogate/core/product.hpp"
#include "echogate/nn/packets.hpp"
#include "echogate/nn/steps.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {
namespace {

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
    for (Index col = 0; col < cols; ++col)
      target[(col * rows) + first] = source[(first * cols) + col];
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
  std::optional<Index> bias;
};

template <class T>
Affine add_weights(Graph<T>& graph, const std::string& prefix, Index inputs, Index outputs,
                   bool bias) {
  const double spread = 1 / std::sqrt(static_cast<double>(inputs));
  Affine map{
      inputs, outputs, graph.add_entry({prefix + "weight", {outputs, inputs}, 0, spread}), {}};
  if (bias) map.bias = graph.add_entry({prefix + "bias", {outputs}, 0, spread});
  return map;
}

/// y = x W' + b, so dx = dy W, dW = dy' x, and db is the sum of dy's rows.
template <class T>
class LinearStep : public Step<T> {
 public:
  LinearStep(Graph<T>& graph, const Affine& map, Slot x, Slot y, Update y_update = Update::assign,
             Update dx_update = Update::assign)
      : map_(map),
        x_(x),
        y_(y),
        y_update_(y_update),
        dx_update_(dx_update),
        prepared_(graph.reserve_prepared((graph.width(x) + 1) * map.outputs)) {}

  /// The rows of W', then b.
  void prepare(const T* weights, T* prepared) const override {
    write_transposed(map_, weights, prepared + prepared_);
  }

  void forward(const Tile<T>& tile) const override {
    const auto x = matrix_at<const T>(tile.value(x_), tile.rows, tile.width(x_));
    const auto transposed = matrix_at(tile.prepared + prepared_, x.cols(), map_.outputs);
    auto y = matrix_at(tile.value(y_), tile.rows, map_.outputs);
    if (map_.bias) {
      multiply_and_shift<T>(y, x, transposed, transposed.data() + transposed.size());
    } else {
      multiply<T>(y, x, transposed, y_update_);
    }
  }

  void backward(const Tile<T>& tile) const override {
    const auto x = matrix_at<const T>(tile.value(x_), tile.rows, map_.inputs);
    const auto dy = matrix_at<const T>(tile.gradient(y_), tile.rows, map_.outputs);
    auto dw = matrix_at(tile.weight_gradients + map_.weight, map_.outputs, map_.inputs);
    multiply_transposed<T>(dw, dy, x, Update::add);
    if (map_.bias) {
      add_column_sums(dy.data(), tile.rows, map_.outputs, tile.weight_gradients + *map_.bias);
    }
    if (!tile.needs_input_gradients && (x_ == Slot::input || x_ == Slot::context)) return;
    auto dx = matrix_at(tile.gradient(x_), tile.rows, map_.inputs);
    multiply<T>(dx, dy, matrix_at(tile.weights + map_.weight, map_.outputs, map_.inputs),
                dx_update_);
  }

 protected:
  static void write_transposed(const Affine& map, const T* weights, T* target) {
    transpose(weights + map.weight, map.outputs, map.inputs, target);
    if (map.bias)
      std::copy_n(weights + *map.bias, map.outputs, target + (map.inputs * map.outputs));
  }

  Affine map_;
  Slot x_, y_;
  Update y_update_, dx_update_;
  Index prepared_;
};

/// Two maps as one, for inference: (x W1' + b1) W2' + b2 = x (W1' W2') + (b1 W2' + b2).
template <class T>
class FoldedStep : public LinearStep<T> {
 public:
  FoldedStep(Graph<T>& graph, const Affine& first, const Affine& second, Slot x, Slot y)
      : LinearStep<T>(graph, second, x, y), first_(first) {}

  void prepare(const T* weights, T* prepared) const override {
    const Affine& second = this->map_;
    MatrixOf<T> left(first_.inputs + 1, first_.outputs);
    MatrixOf<T> right(second.inputs + 1, second.outputs);
    this->write_transposed(first_, weights, left.data());
    this->write_transposed(second, weights, right.data());
    auto folded = matrix_at(prepared + this->prepared_, left.rows(), second.outputs);
    multiply<T>(folded, left, matrix_at<const T>(right.data(), second.inputs, second.outputs));
    for (Index col = 0; col < second.outputs; ++col) {
      folded(first_.inputs, col) += right(second.inputs, col);
    }
  }

 private:
  Affine first_;
};

template <class Kind, class T, class... Arguments>
std::shared_ptr<const Step<T>> make_step(Graph<T>& graph, Arguments... arguments) {
  return std::make_shared<Kind>(graph, arguments...);
}

}  // namespace

template <class T>
Slot linear(Graph<T>& graph, const std::string& prefix, Slot x, Index size, LinearForm form) {
  const Affine map = add_weights(graph, prefix, graph.width(x), size, form.bias);
  const Slot y = graph.add_slot(size);
  const Update dx_update = form.shares_input ? Update::add : Update::assign;
  graph.add_step(make_step<LinearStep<T>>(graph, map, x, y, Update::assign, dx_update));
  return y;
}

template <class T>
void add_context(Graph<T>& graph, const std::string& prefix, Slot sum) {
  const Affine map =
      add_weights(graph, prefix, graph.width(Slot::context), graph.width(sum), false);
  graph.add_step(
      make_step<LinearStep<T>>(graph, map, Slot::context, sum, Update::add, Update::add));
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
  if (inputs * size < (inputs + size) * middle_size) {
    graph.add_step(make_step<FoldedStep<T>>(graph, first_map, second_map, x, y), Mode::inference);
  } else {
    graph.add_step(first_step, Mode::inference);
    graph.add_step(second_step, Mode::inference);
  }
  return y;
}

template Slot linear(Graph<float>&, const std::string&, Slot, Index, LinearForm);
template Slot linear(Graph<double>&, const std::string&, Slot, Index, LinearForm);
template void add_context(Graph<float>&, const std::string&, Slot);
template void add_context(Graph<double>&, const std::string&, Slot);
template Slot linear_pair(Graph<float>&, const std::string&, const std::string&, Slot, Index,
                          double, Index);
template Slot linear_pair(Graph<double>&, const std::string&, const std::string&, Slot, Index,
                          double, Index);

}}}
