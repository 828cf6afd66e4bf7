#include "echogate/nn/trainer.hpp"

#include "echogate/core/errors.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace nn {

namespace {

/// With p = softmax(logits), a row's loss is -log p[class], and its gradient p - [k = class].
template <class T>
double cross_entropy(MatrixOf<T>& logits, const MatrixOf<T>& classes, const MatrixOf<T>& weights) {
  require(classes.rows() == logits.rows() && classes.cols() == 1, "expected a class for each of ",
          logits.rows(), " rows, got shape (", classes.rows(), ", ", classes.cols(), ")");
  const double share = 1 / static_cast<double>(logits.rows());
  double total = 0;
  for (Index row = 0; row < logits.rows(); ++row) {
    const T given = classes(row, 0);
    require(given >= 0 && given < static_cast<T>(logits.cols()) && given == std::floor(given),
            "a class must be a whole number below ", logits.cols(), ", got ", given);
    const auto label = static_cast<Index>(given);
    const double weight = weights.size() > 0 ? weights(row, 0) : 1;
    auto values = logits.row(row);
    const T largest = values.maxCoeff();
    const T own = values[label] - largest;
    T sum = 0;
    for (T& value : values) sum += value = std::exp(value - largest);
    total += weight * (std::log(sum) - own);
    values[label] -= sum;
    values *= static_cast<T>(weight * share / sum);
  }
  return total * share;
}

}  // namespace

void Loss::check() const {
  if (kind != LossKind::quantile) {
    require(quantiles.empty(), "quantiles are given, but the loss is not 'quantile'");
    return;
  }
  require(!quantiles.empty(), "the quantile loss needs quantiles, such as [0.1, 0.5, 0.9]");
  double previous = 0;
  for (const double quantile : quantiles) {
    require(quantile > previous && quantile < 1,
            "quantiles must increase, strictly between 0 and 1, got ", quantile);
    previous = quantile;
  }
}

template <class T>
double Loss::differentiate(MatrixOf<T>& predictions, const MatrixOf<T>& targets,
                           const MatrixOf<T>& weights) const {
  if (kind == LossKind::cross_entropy) return cross_entropy(predictions, targets, weights);
  const Index count = predictions_per_target();
  require(predictions.rows() == targets.rows() && predictions.cols() == targets.cols() * count,
          "expected predictions of shape (", targets.rows(), ", ", targets.cols() * count,
          "), got (", predictions.rows(), ", ", predictions.cols(), ")");
  const double share = 1 / static_cast<double>(predictions.size());
  double total = 0;
  for (Index row = 0; row < targets.rows(); ++row) {
    const double weight = weights.size() > 0 ? weights(row, 0) : 1;
    for (Index col = 0; col < targets.cols(); ++col) {
      for (Index level = 0; level < count; ++level) {
        T& prediction = predictions(row, (col * count) + level);
        const double error = static_cast<double>(prediction) - targets(row, col);
        // Each loss is the error times a slope; only the squared one's slope depends on its size.
        double slope = error;
        if (kind == LossKind::absolute) slope = error > 0 ? 1 : -1;
        if (kind == LossKind::quantile) slope = (error > 0 ? 1 : 0) - quantiles[level];
        total += weight * error * slope;
        prediction = static_cast<T>((kind == LossKind::squared ? 2 : 1) * weight * slope * share);
      }
    }
  }
  return total * share;
}

template double Loss::differentiate(MatrixOf<float>&, const MatrixOf<float>&,
                                    const MatrixOf<float>&) const;
template double Loss::differentiate(MatrixOf<double>&, const MatrixOf<double>&,
                                    const MatrixOf<double>&) const;

}}}
