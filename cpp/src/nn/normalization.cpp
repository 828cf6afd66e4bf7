// Layer and batch normalisation. Both compute, over a row or over a column,
//
//   z = (x - mean) r,  r = 1 / sqrt(variance + eps),  y = weight z + bias,
//
// and with dz = weight dy, both have the gradient
//
//   dx = r (dz - mean(dz) - z mean(dz z)),  dweight = sum(dy z),  dbias = sum(dy).

#include "core/parallel.hpp"
#include "echogate/core/errors.hpp"
#include "nn/packets.hpp"
#include "nn/steps.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {
namespace {

/// 1 / sqrt(variance + eps). A variance that overflowed gives NaN, where 0 would hide it.
template <class T>
Packet<T> inverse_deviation(const Packet<T>& variance, T eps) {
  return (variance + eps).sqrt().inverse() + (variance * T{0});
}

template <class T>
class NormStep : public Step<T> {
 protected:
  NormStep(Graph<T>& graph, const std::string& prefix, Slot x, Slot y, double eps)
      : Step<T>({x}),
        x_(x),
        y_(y),
        width_(graph.width(x)),
        weight_(graph.add_entry({prefix + "weight", {width_}, 1})),
        bias_(graph.add_entry({prefix + "bias", {width_}, 0})),
        eps_(static_cast<T>(eps)) {}

  Slot x_, y_;
  Index width_, weight_, bias_;
  T eps_;
};

/// Each stage is a loop of its own over the rows, so that their horizontal sums overlap.
template <class T>
class LayerNormStep : public NormStep<T> {
 public:
  LayerNormStep(Graph<T>& graph, const std::string& prefix, Slot x, Slot y, double eps)
      : NormStep<T>(graph, prefix, x, y, eps), mean_(graph.add_slot(1)), r_(graph.add_slot(1)) {}

  ECHOGATE_KERNEL void forward(const Tile<T>& tile) const override {
    const Index rows = tile.rows;
    const Index width = this->width_;
    const T share = T{1} / static_cast<T>(width);
    const T* const x = tile.value(this->x_);
    T* const mean = tile.value(mean_);
    T* const r = tile.value(r_);
    for (Index row = 0; row < rows; ++row) {
      Packet<T> sum = Packet<T>::Zero();
      for_each_packet<T>(width, [&](Lanes<T> at) { sum += at.load(x + (row * width)); });
      mean[row] = sum.sum() * share;
    }
    for (Index row = 0; row < rows; ++row) {
      const T center = mean[row];
      Packet<T> sum = Packet<T>::Zero();
      for_each_packet<T>(width, [&](Lanes<T> at) {
        sum += (at.load(x + (row * width), center) - center).square();
      });
      r[row] = sum.sum() * share;
    }
    for_each_packet<T>(
        rows, [&](Lanes<T> at) { at.store(r, inverse_deviation<T>(at.load(r), this->eps_)); });

    T* const y = tile.value(this->y_);
    for_each_packet<T>(width, [&](Lanes<T> at) {
      const Packet<T> weight = at.load(tile.weights + this->weight_);
      const Packet<T> bias = at.load(tile.weights + this->bias_);
      for (Index row = 0; row < rows; ++row) {
        const Packet<T> z = (at.load(x + (row * width)) - mean[row]) * r[row];
        at.store(y + (row * width), (weight * z) + bias);
      }
    });
  }

  ECHOGATE_KERNEL void backward(const Tile<T>& tile) const override {
    const Index rows = tile.rows;
    const Index width = this->width_;
    const T share = T{1} / static_cast<T>(width);
    const T* const x = tile.value(this->x_);
    const T* const dy = tile.gradient(this->y_);
    const T* const mean = tile.value(mean_);
    const T* const r = tile.value(r_);
    const T* const weights = tile.weights + this->weight_;
    const auto z_at = [&](Lanes<T> at, Index row) -> Packet<T> {
      return (at.load(x + (row * width)) - mean[row]) * r[row];
    };

    T* const mean_dz = tile.gradient(mean_);
    T* const mean_dz_z = tile.gradient(r_);
    for (Index row = 0; row < rows; ++row) {
      Packet<T> sum = Packet<T>::Zero();
      Packet<T> products = Packet<T>::Zero();
      for_each_packet<T>(width, [&](Lanes<T> at) {
        const Packet<T> dz = at.load(dy + (row * width)) * at.load(weights);
        sum += dz;
        products += dz * z_at(at, row);
      });
      mean_dz[row] = sum.sum() * share;
      mean_dz_z[row] = products.sum() * share;
    }

    const InputGradient<T> dx = this->input_gradient(tile, this->x_);
    T* const dweights = tile.weight_gradients + this->weight_;
    T* const dbiases = tile.weight_gradients + this->bias_;
    for_each_packet<T>(width, [&](Lanes<T> at) {
      const Packet<T> weight = at.load(weights);
      Packet<T> dweight = Packet<T>::Zero();
      Packet<T> dbias = Packet<T>::Zero();
      for (Index row = 0; row < rows; ++row) {
        const Packet<T> z = z_at(at, row);
        const Packet<T> d = at.load(dy + (row * width));
        at.update(dx.data + (row * width),
                  ((weight * d) - mean_dz[row] - (z * mean_dz_z[row])) * r[row], dx.adds());
        dweight += d * z;
        dbias += d;
      }
      at.store(dweights, at.load(dweights) + dweight);
      at.store(dbiases, at.load(dbiases) + dbias);
    });
  }

 private:
  Slot mean_, r_;
};

/// Outside training the moments are constants, and dx is just r dz.
template <class T>
class BatchNormStep : public NormStep<T> {
 public:
  BatchNormStep(Graph<T>& graph, const std::string& prefix, Slot x, Slot y, double eps,
                double momentum)
      : NormStep<T>(graph, prefix, x, y, eps),
        mean_(graph.add_entry({prefix + "running_mean", {this->width_}, 0, 0, false})),
        variance_(graph.add_entry({prefix + "running_var", {this->width_}, 1, 0, false})),
        momentum_(momentum) {}

  bool spans_batch() const override { return true; }

  void forward(const Tile<T>& tile) const override {
    if (!tile.training) return normalize(tile, 0, tile.rows);
    require(tile.rows > 1, "batch norm needs at least 2 rows to train on, got ", tile.rows,
            ": use larger batches, or layer norm");
    const Index width = this->width_;
    const T* const x = tile.value(this->x_);
    T* const mean = tile.batch_statistics + mean_;
    average(tile, mean, [=](Lanes<T> at, Index row) { return at.load(x + (row * width)); });
    average(tile, tile.batch_statistics + variance_, [=](Lanes<T> at, Index row) -> Packet<T> {
      return (at.load(x + (row * width)) - at.load(mean)).square();
    });
    for_each_block(tile, [&](Index first, Index end) { normalize(tile, first, end); });
  }

  void backward(const Tile<T>& tile) const override {
    const Index width = this->width_;
    const T* const x = tile.value(this->x_);
    const T* const dy = tile.gradient(this->y_);
    const T* const mean = moments(tile) + mean_;
    ArrayOf<T> mean_dy(width);
    ArrayOf<T> mean_dy_z(width);
    average(tile, mean_dy.data(),
            [=](Lanes<T> at, Index row) { return at.load(dy + (row * width)); });
    average(tile, mean_dy_z.data(), [=](Lanes<T> at, Index row) -> Packet<T> {
      return at.load(dy + (row * width)) * (at.load(x + (row * width)) - at.load(mean));
    });
    for (Index col = 0; col < width; ++col) {
      mean_dy_z[col] /= std::sqrt(moments(tile)[variance_ + col] + this->eps_);
      tile.weight_gradients[this->weight_ + col] += mean_dy_z[col] * static_cast<T>(tile.rows);
      tile.weight_gradients[this->bias_ + col] += mean_dy[col] * static_cast<T>(tile.rows);
      if (!tile.training) mean_dy[col] = mean_dy_z[col] = 0;
    }
    for_each_block(tile, [&](Index first, Index end) {
      pass_back(tile, first, end, mean_dy.data(), mean_dy_z.data());
    });
  }

  /// As in PyTorch, the running variance is the unbiased one.
  void track(const T* batch, Index rows, T* weights) const override {
    const double unbiased = static_cast<double>(rows) / static_cast<double>(rows - 1);
    for (Index col = 0; col < this->width_; ++col) {
      T& mean = weights[mean_ + col];
      T& variance = weights[variance_ + col];
      mean = ((1 - momentum_) * mean) + (momentum_ * batch[mean_ + col]);
      variance = ((1 - momentum_) * variance) + (momentum_ * unbiased * batch[variance_ + col]);
    }
  }

 private:
  static constexpr Index block_rows = 64;

  const T* moments(const Tile<T>& tile) const {
    return tile.training ? tile.batch_statistics : tile.weights;
  }

  void for_each_block(const Tile<T>& tile, const std::function<void(Index, Index)>& body) const {
    constexpr Index blocks_a_task = 16;
    constexpr double work_a_value = 20;  // it waits for memory, not for arithmetic
    parallel_blocks(tile.rows, block_rows * blocks_a_task, work_a_value * tile.size(this->x_),
                    [&](Index start, Index count) {
                      for (Index first = start; first < start + count; first += block_rows) {
                        body(first, std::min(start + count, first + block_rows));
                      }
                    });
  }

  /// The mean over all rows of `term(lanes, row)`. The blocks' sums are added in double, in order.
  template <class Term>
  void average(const Tile<T>& tile, T* result, const Term& term) const {
    MatrixOf<T> sums(divide_up(tile.rows, block_rows), this->width_);
    for_each_block(tile, [&](Index first, Index end) {
      sum_rows(term, first, end, &sums(first / block_rows, 0));
    });
    for (Index col = 0; col < sums.cols(); ++col) {
      double total = 0;
      for (Index block = 0; block < sums.rows(); ++block) total += sums(block, col);
      result[col] = static_cast<T>(total / static_cast<double>(tile.rows));
    }
  }

  template <class Term>
  ECHOGATE_KERNEL void sum_rows(const Term& term, Index first, Index end, T* sums) const {
    for_each_packet<T>(this->width_, [&](Lanes<T> at) {
      Packet<T> sum = Packet<T>::Zero();
      for (Index row = first; row < end; ++row) sum += term(at, row);
      at.store(sums, sum);
    });
  }

  ECHOGATE_KERNEL void normalize(const Tile<T>& tile, Index first, Index end) const {
    const Index width = this->width_;
    const T* const x = tile.value(this->x_);
    T* const y = tile.value(this->y_);
    for_each_packet<T>(width, [&](Lanes<T> at) {
      const Packet<T> mean = at.load(moments(tile) + mean_);
      const Packet<T> gain = at.load(tile.weights + this->weight_) *
                             inverse_deviation<T>(at.load(moments(tile) + variance_), this->eps_);
      const Packet<T> bias = at.load(tile.weights + this->bias_);
      for (Index row = first; row < end; ++row) {
        at.store(y + (row * width), ((at.load(x + (row * width)) - mean) * gain) + bias);
      }
    });
  }

  ECHOGATE_KERNEL void pass_back(const Tile<T>& tile, Index first, Index end, const T* mean_dy,
                                 const T* mean_dy_z) const {
    const Index width = this->width_;
    const T* const x = tile.value(this->x_);
    const T* const dy = tile.gradient(this->y_);
    const InputGradient<T> dx = this->input_gradient(tile, this->x_);
    for_each_packet<T>(width, [&](Lanes<T> at) {
      const Packet<T> mean = at.load(moments(tile) + mean_);
      const Packet<T> r = inverse_deviation<T>(at.load(moments(tile) + variance_), this->eps_);
      const Packet<T> gain = at.load(tile.weights + this->weight_) * r;
      const Packet<T> level = at.load(mean_dy);
      const Packet<T> slope = at.load(mean_dy_z) * r;
      for (Index row = first; row < end; ++row) {
        const Packet<T> centered = at.load(x + (row * width)) - mean;
        at.update(dx.data + (row * width),
                  (at.load(dy + (row * width)) - level - (centered * slope)) * gain, dx.adds());
      }
    });
  }

  Index mean_, variance_;
  double momentum_;
};

}  // namespace

template <class T>
Slot layer_norm(Graph<T>& graph, const std::string& prefix, Slot x, double eps) {
  const Slot y = graph.add_slot(graph.width(x));
  graph.add_step(std::make_shared<LayerNormStep<T>>(graph, prefix, x, y, eps));
  return y;
}

template <class T>
Slot batch_norm(Graph<T>& graph, const std::string& prefix, Slot x, double eps, double momentum) {
  const Slot y = graph.add_slot(graph.width(x));
  graph.add_step(std::make_shared<BatchNormStep<T>>(graph, prefix, x, y, eps, momentum));
  return y;
}

template Slot layer_norm(Graph<float>&, const std::string&, Slot, double);
template Slot layer_norm(Graph<double>&, const std::string&, Slot, double);
template Slot batch_norm(Graph<float>&, const std::string&, Slot, double, double);
template Slot batch_norm(Graph<double>&, const std::string&, Slot, double, double);

}}}
