#include "model/relevance.hpp"
#include "core/product.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

Vector relevance_gains(const FittedESN& model, const CheckedData& sample) {
  constexpr Index lags = 16;
  const Index inputs = model.inputs;
  const Index rows = total_rows(sample.inputs);
  Matrix signals(rows, 2 * inputs);
  Matrix targets(rows, model.outputs);
  for (Index series = 0, row = 0; series < size_of(sample.inputs);
       row += sample.inputs[series++].rows()) {
    signals.block(row, 0, sample.inputs[series].rows(), inputs) = sample.inputs[series].to_matrix();
    targets.middleRows(row, sample.inputs[series].rows()) = sample.targets[series].to_matrix();
  }
  const auto standardize = [](auto&& values) {
    const Scaler scaler = Scaler::for_inputs(Moments::of({values}));
    for (Index row = 0; row < values.rows(); ++row) {
      for (Index col = 0; col < values.cols(); ++col)
        values(row, col) = std::isnan(values(row, col)) ? 0 : scaler.apply(values(row, col), col);
    }
  };
  standardize(targets);
  standardize(signals.leftCols(inputs));
  signals.rightCols(inputs) = signals.leftCols(inputs).cwiseAbs2();
  standardize(signals.rightCols(inputs));

  // Each input is judged by the target that it explains best, against that target's best input.
  Matrix explained = Matrix::Zero(model.outputs, inputs);
  Matrix products(model.outputs, 2 * inputs);
  for (Index lag = 0; lag < std::min(lags, rows); ++lag) {
    check_interrupt();
    multiply_transposed<double>(products, targets.bottomRows(rows - lag),
                                signals.topRows(rows - lag));
    explained +=
        products.leftCols(inputs).cwiseAbs2().cwiseMax(products.rightCols(inputs).cwiseAbs2());
  }
  Vector gains = Vector::Constant(inputs, 0.003);
  for (Index k = 0; k < model.outputs; ++k) {
    const double best = explained.row(k).maxCoeff();
    if (best > 0)
      gains = gains.cwiseMax((5 / best * explained.row(k).transpose()).cwiseMin(1.0).cwiseAbs2());
  }
  return gains;
}

}}
