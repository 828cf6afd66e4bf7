#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "core/product.hpp"
#include "fitted_forecaster.hpp"
#include "local_clock.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr Index series_a_task = 64;

Matrix learned_distances(const FittedForecaster& model, const Cases& cases, const Matrix& statics) {
  Matrix sum = model.blend_outputs(cases);
  for (const Member& member : model.members) {
    const Matrix table = member.table(cases, statics);
    sum += member.outputs(table, cases) / size_of(model.members);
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

Matrix FittedForecaster::blend_outputs(const Cases& cases) const {
  Matrix outputs = Matrix::Zero(cases.size(), options.horizon);
  for (Index row = 0; row < cases.size() && blend.size() > 0; ++row) {
    const Matrix& paths = cases.alternatives[row];
    for (Index step = 0; step < std::min(paths.rows(), options.horizon); ++step) {
      outputs(row, step) = paths.row(step).dot(blend.row(step));
    }
  }
  return outputs;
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
        for (Index row = first; row < first + count; ++row) {
          if (is_sparse(cases.kinds[row])) outputs.row(row).setZero();
        }
      });
  return outputs;
}

Forecast continue_series(const FittedForecaster& model, const Panel& panel, const Batch& future) {
  const Index horizon = model.options.horizon;
  const Matrix statics = model.standardized(panel.statics);
  Forecast forecast;
  for (Matrix* part : {&forecast.mean, &forecast.centre, &forecast.spread}) {
    *part = large_matrix(panel.size(), horizon, "the forecast");
  }
  forecast.supports.resize(panel.size());
  forecast.calibrations = model.calibrations;

  const auto write_row = [&](Index index, const LocalSeries& local, const Origin& origin,
                             const Values& distances) {
    const auto kind = static_cast<Index>(origin.kind);
    const bool nonnegative = model.options.nonnegative && origin.nonnegative;
    const double floor = nonnegative ? 0 : -unbounded;
    const double widening = model.spread_model.factor(origin.shape, origin.kind);
    forecast.supports[index] = {kind, nonnegative, origin.counts};
    for (Index ahead = 0; ahead < horizon; ++ahead) {
      const Index step = local.local_step(ahead);
      const double distance = distances[std::min(step + origin.steps_unseen, horizon - 1)];
      const double centre =
          std::max(origin.base[step] + (origin.flat ? 0 : origin.scale[step] * distance), floor);
      const double spread = widening * origin.spread[step];
      if (!std::isfinite(origin.base[step]) || !std::isfinite(centre) || !std::isfinite(spread)) {
        fail<NumericalError>("the forecast of ", panel.label(index), " has overflowed");
      }
      forecast.centre(index, ahead) = centre;
      forecast.spread(index, ahead) = spread;
      forecast.mean(index, ahead) =
          std::max(centre + (spread * model.calibrations[kind].skew), floor);
    }
  };
  parallel_blocks(panel.size(), series_a_task, 1e5 * panel.size(), [&](Index first, Index count) {
    std::vector<LocalSeries> series;
    std::vector<Origin> origins;
    Cases cases;
    cases.resize(count);
    for (Index row = 0; row < count; ++row) {
      check_interrupt();
      const LocalSeries& local =
          series.emplace_back(SeriesData::of(panel, future, first + row), horizon, model.recipe);
      OriginReader reader(local.data(), model.recipe);
      origins.push_back(reader.at(local.data().values.rows(), local.steps_ahead()));
      cases.set(row, origins.back());
      cases.series[row] = first + row;
    }
    const Matrix distances = learned_distances(model, cases, statics);
    for (Index row = 0; row < count; ++row) {
      write_row(first + row, series[row], origins[row], distances.row(row).transpose());
    }
  });
  forecast.median = forecast.quantile(0.5);
  return forecast;
}

}}
