#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "core/product.hpp"
#include "fitted_forecaster.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

Matrix learned_distances(const FittedForecaster& model, const Cases& cases, const Matrix& statics) {
  Matrix sum = Matrix::Zero(cases.size(), model.options.horizon);
  for (const Member& member : model.members) {
    const Matrix table = member.table(cases, statics);
    sum += member.outputs(table) / size_of(model.members);
    if (&member == model.members.data() && model.network.head) {
      sum += model.network_outputs(table, cases, statics);
    }
  }
  return sum;
}

}  // namespace

Matrix FittedForecaster::standardized(Matrix statics) const {
  constexpr double limit = 4;  // so that a rare category does not drown the other inputs
  for (Index row = 0; row < statics.rows(); ++row) {
    for (Index col = 0; col < statics.cols(); ++col) {
      statics(row, col) = std::clamp(static_scaler.apply(statics(row, col), col), -limit, limit);
    }
  }
  return statics;
}

Matrix FittedForecaster::network_outputs(const Matrix& table, const Cases& cases,
                                         const Matrix& statics) const {
  Matrix outputs(table.rows(), options.horizon);
  parallel_blocks(
      table.rows(), block_rows, 10.0 * table.rows() * network.linear.weights.size(),
      [&](Index first, Index count) {
        ReadoutBuffers buffers = network.buffers(count);
        for (Index row = 0; statics.cols() > 0 && row < count; ++row)
          buffers.context.row(row) = statics.row(cases.series[first + row]);
        network.apply(
            Matrix(
                members.front().columns().features_of(table).middleRows(first, count).transpose()),
            buffers);
        outputs.middleRows(first, count) = buffers.outputs.transpose() * network_scale.asDiagonal();
      });
  return outputs;
}

Forecast continue_series(const FittedForecaster& model, const Panel& panel, const Batch& future) {
  const Index horizon = model.options.horizon;
  const Matrix statics = model.standardized(panel.statics);
  Forecast forecast{large_matrix(panel.size(), horizon, "the forecast"),
                    large_matrix(panel.size(), horizon, "the forecast"), Vector(panel.size()),
                    model.calibration};
  parallel_blocks(panel.size(), block_rows, 1e5 * panel.size(), [&](Index first, Index count) {
    std::vector<Origin> origins;
    Cases cases;
    for (Index index = first; index < first + count; ++index) {
      check_interrupt();
      origins.emplace_back(
          panel.series[index], future.empty() ? SeriesView() : panel.covariates[index],
          future.empty() ? SeriesView() : future[index], horizon, model.season_length);
      cases.shapes.push_back(origins.back().shape);
      cases.series.push_back(index);
    }
    const Matrix distances = learned_distances(model, cases, statics);
    for (Index row = 0; row < count; ++row) {
      const Origin& origin = origins[row];
      const Index index = first + row;
      forecast.floor[index] = model.options.nonnegative && origin.nonnegative ? 0 : -unbounded;
      for (Index step = 0; step < horizon; ++step) {
        const Index readout = std::min(step + origin.steps_unseen, horizon - 1);
        const double mean =
            origin.base[step] + (origin.flat ? 0 : origin.scale[step] * distances(row, readout));
        if (!std::isfinite(mean) || !std::isfinite(origin.spread[step])) {
          fail<NumericalError>("the forecast of ", panel.label(index), " has overflowed");
        }
        forecast.mean(index, step) = std::max(mean, forecast.floor[index]);
        forecast.spread(index, step) = origin.spread[step];
      }
    }
  });
  return forecast;
}

}}
