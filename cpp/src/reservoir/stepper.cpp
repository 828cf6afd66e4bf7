#include "reservoir/stepper.hpp"

#include "parts.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// Copies each lane to its row, through square tiles that are transposed in registers.
template <class T, class Out>
ECHOGATE_KERNEL void write_lanes(const T* block, Index count, const PerLane<Out*> rows) {
  constexpr int lanes = line_size<T>;
  constexpr int side = packet_size<T>;
  Index unit = 0;
  for (; unit + side <= count; unit += side) {
    for (int first = 0; first < lanes; first += side) {
      Eigen::Array<T, side, side> tile;
      ECHOGATE_UNROLL
      for (int k = 0; k < side; ++k)
        tile.col(k) = packet_at<side>(block + ((unit + k) * lanes) + first);
      tile.transposeInPlace();
      ECHOGATE_UNROLL
      for (int k = 0; k < side; ++k) {
        if (Out* const row = rows[first + k])
          packet_at<side>(row + unit) = tile.col(k).template cast<Out>();
      }
    }
  }
  for (int lane = 0; lane < lanes; ++lane) {
    if (rows[lane] == nullptr) continue;
    for (Index rest = unit; rest < count; ++rest) {
      rows[lane][rest] = static_cast<Out>(block[(rest * lanes) + lane]);
    }
  }
}

template <class T>
void add_noise(Block<T> state, Index first_unit, const Noise& noise) {
  with_lanes(state, [&](auto lanes) {
    const auto scale = static_cast<T>(noise.amplitude * 0x1p-31);
    const PerLane<std::uint32_t> keys = noise.keys;
    T* const values = state.data();
    for (Index unit = 0; unit < state.rows(); ++unit) {
      const auto salt = static_cast<std::uint32_t>(first_unit + unit) * 0x9e3779b9U;
      for (int lane = 0; lane < lanes; ++lane) {
        const auto draw = static_cast<std::int32_t>(scramble(keys[lane] ^ salt));
        values[(unit * lanes) + lane] += scale * static_cast<T>(draw);
      }
    }
  });
}

template <class T>
class TypedStepper final : public Stepper {
 public:
  TypedStepper(std::shared_ptr<const Reservoir::Parts> parts, Index lanes)
      : parts_(std::move(parts)),
        layout_(parts_->layout),
        drive_{layout_.size, layout_.inputs + parts_->feedback_size},
        workspace_{drive_.first + drive_.count, Step<T>::scratch_blocks * layout_.units.count},
        storage_(MatrixOf<T>::Zero(workspace_.first + workspace_.count, lanes)),
        values_(storage_.data(), storage_.rows(), lanes),
        widened_(std::is_same_v<T, float> ? layout_.features.count : 0, lanes) {}

  std::unique_ptr<Stepper> clone() const override {
    auto copy = std::make_unique<TypedStepper>(parts_, values_.cols());
    flat(copy->values_) = flat(values_);
    return copy;
  }

  void set_state(Index lane, const double* state) override {
    for (Index row = 0; row < layout_.state_size(); ++row) {
      values_(row, lane) = state != nullptr ? static_cast<T>(state[row]) : 0;
    }
  }

  void get_state(Index lane, double* state) const override {
    for (Index row = 0; row < layout_.state_size(); ++row) state[row] = values_(row, lane);
  }

  void step(const Matrix& drive, const Noise& noise) override {
    flat(block(drive_)) = flat(drive).cast<T>();
    const Block<T> input = block({drive_.first, layout_.inputs});
    const Block<T> feedback = block({drive_.first + layout_.inputs, parts_->feedback_size});
    const auto& cells = std::get<Reservoir::Parts::Cells<T>>(parts_->cells);

    Layout::Range previous{layout_.units.first, 0};
    for (Index index = 0; index < size_of(cells); ++index) {
      const Layout::Range units{previous.first + previous.count, layout_.layer_sizes[index]};
      const bool stacked = parts_->wiring == Wiring::deep && index > 0;
      cells[index]->advance(
          {block(units), stacked ? block(previous) : input, feedback, block(workspace_)});
      if (noise.amplitude > 0) add_noise(block(units), units.first, noise);
      previous = units;
    }
    for (Index index = 0; index < size_of(layout_.stages); ++index) {
      const Layout::Stage& at = layout_.stages[index];
      const StageStep<T> blocks{block(at.features), input, block(at.made), block(at.memory)};
      std::visit([&](const auto& stage) { apply_stage(stage, blocks); }, parts_->stages[index]);
    }
  }

  void write(Signal signal, const PerLane<double*>& rows) const override { write_as(signal, rows); }
  void write(Signal signal, const PerLane<float*>& rows) const override { write_as(signal, rows); }

  Block<double> features() override { return features_in_double(); }

  void add_features_to(Matrix& sums) override { flat(sums) += flat(features_in_double()); }

 private:
  Block<T> block(Layout::Range range) const { return rows_of(values_, range.first, range.count); }

  Block<double> features_in_double() {
    if constexpr (std::is_same_v<T, double>) {
      return block(layout_.features);
    } else {
      flat(widened_) = flat(block(layout_.features)).template cast<double>();
      return {widened_.data(), widened_.rows(), widened_.cols()};
    }
  }

  template <class Out>
  void write_as(Signal signal, const PerLane<Out*>& rows) const {
    const Block<T> source = block(signal == Signal::states ? layout_.units : layout_.features);
    if (source.cols() > 1) {
      write_lanes(source.data(), source.rows(), rows);
    } else if (rows[0] != nullptr) {
      std::copy_n(source.data(), source.size(), rows[0]);
    }
  }

  std::shared_ptr<const Reservoir::Parts> parts_;
  const Layout& layout_;
  Layout::Range drive_;
  Layout::Range workspace_;
  MatrixOf<T> storage_;
  Block<T> values_;
  Matrix widened_;
};

}  // namespace

std::unique_ptr<Stepper> Reservoir::stepper(Index lanes) const {
  if (parts_->precision == Precision::float32)
    return std::make_unique<TypedStepper<float>>(parts_, lanes);
  return std::make_unique<TypedStepper<double>>(parts_, lanes);
}

}}
