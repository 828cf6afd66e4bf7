#include "tiles/strips.hpp"

#include "core/memory.hpp"
#include "model/fit_plan.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

Patch Patch::scaled(const Scaler& scaler) const {
  Patch patch = *this;
  for (Matrix& record : patch.records) {
    record.rowwise() -= scaler.offset.transpose();
    record.array().rowwise() /= scaler.scale.transpose().array();
  }
  return patch;
}

Scaler scaler_of_columns(const Scaler& scaler, const std::vector<Index>& columns) {
  return {scaler.offset(columns), scaler.scale(columns)};
}

Strips::Strips(const Patch& scaled, const Tiling& tiling, const std::vector<Index>& tiles,
               Index stride, double share) {
  values_.reserve(tiles.size() * scaled.records.size());
  weights_.reserve(values_.capacity());
  for (const Index tile : tiles) {
    check_interrupt();
    std::vector<Index> sources = tiling.input_columns(tile);
    for (Index& col : sources) {
      if (col != Tiling::outside)
        col = std::lower_bound(scaled.columns.begin(), scaled.columns.end(), col) -
              scaled.columns.begin();
    }
    for (const Matrix& record : scaled.records) {
      const Index rows = record.rows() - 1;
      Matrix& values =
          values_.emplace_back(large_matrix(rows + 1, tiling.inputs(), "a tile's rows"));
      values = Matrix::NullaryExpr(values.rows(), values.cols(), [&](Index row, Index input) {
        return sources[input] == Tiling::outside ? 0 : record(row, sources[input]);
      });
      data_.inputs.emplace_back(values.topRows(rows));
      data_.targets.emplace_back(values.bottomLeftCorner(rows, tiling.outputs()));
      if (stride == 1 && share == 1) continue;
      Vector& weights = weights_.emplace_back(Vector::Zero(rows));
      const Index end = std::lround(share * static_cast<double>(rows));
      for (Index row = tile % stride; row < end; row += stride) weights[row] = 1;
      data_.weights.emplace_back(weights);
    }
  }
  data_.input_weights = data_.weights;
}

ESNOptions tile_options(const TiledOptions& options) {
  ESNOptions own;
  static_cast<ReservoirOptions&>(own) = static_cast<const ReservoirOptions&>(options);
  own.readout = options.readout;
  own.washout = options.washout;
  own.standardize = false;
  own.feedback.reset();
  own.tune = options.tune;
  own.sensitivity_penalty = options.sensitivity_penalty;
  own.guard = options.guard;
  return own;
}

FittedESN blank_tile(const ESNOptions& options, const Tiling& tiling, Index washout, Index seed) {
  // The field is scaled before it is cut, so the model is told of values of unit size.
  const auto unit = [](Index cols) {
    const Vector ones = Vector::Ones(cols);
    return Moments{ones, Vector::Zero(cols), ones, -ones, ones};
  };
  DataSummary summary{unit(tiling.inputs()), {}, unit(tiling.outputs())};
  summary.trend = {Vector::Zero(tiling.outputs()), Vector::Ones(tiling.outputs())};
  summary.shortest = tiling.inputs();
  FittedESN model = blank_model(options, summary, {}, seed);
  model.requested = options;
  model.washout = washout;
  add_member(model, draw_member(model, Random(seed).split()));
  return model;
}

}}
