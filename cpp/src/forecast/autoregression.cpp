#include "autoregression.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "core/product.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

Autoregression::Autoregression(const Values& values, const Values& known, std::vector<Index> lags)
    : lags_(std::move(lags)) {
  const Index terms = size_of(lags_);
  const Index rows = values.size() - lags_.back();
  Matrix table = Matrix::Zero(rows, round_up(terms + 1, 8));
  for (Index row = 0; row < rows; ++row) {
    const Index step = lags_.back() + row;
    if (std::isnan(known[step])) continue;
    for (Index term = 0; term < terms; ++term) table(row, term) = values[step - lags_[term]];
    table(row, terms) = values[step];
  }
  Matrix weighted = table;
  Matrix gram(table.cols(), table.cols());
  for (int pass = 0; pass < 2; ++pass) {
    multiply_transposed<double>(gram, weighted, table);
    Eigen::MatrixXd normal = gram.topLeftCorner(terms, terms);
    normal.diagonal().array() += (1e-6 * normal.trace() / terms) + 1e-100;
    weights_ = normal.llt().solve(Vector(gram.col(terms).head(terms)));
    const Values errors = ((table.leftCols(terms) * weights_) - table.col(terms)).array().abs();
    sigma_ = std::sqrt(errors.square().mean());
    const double least = (errors.mean() / 2) + 1e-100;
    if (pass == 0) weighted = (least / errors.max(least)).matrix().asDiagonal() * table;
  }
}

void Autoregression::extend(Values& path, Index steps, double limit) const {
  for (Index step = path.size() - steps; step < path.size(); ++step) {
    double sum = 0;
    for (Index term = 0; term < size_of(lags_) && lags_[term] <= step; ++term) {
      sum += weights_[term] * path[step - lags_[term]];
    }
    path[step] = std::clamp(sum, -limit, limit);
  }
}

Values Autoregression::continuation(const Values& values, Index steps) const {
  Values path(values.size() + steps);
  path.head(values.size()) = values;
  extend(path, steps, 1.5 * values.abs().maxCoeff());
  return path.tail(steps);
}

Values Autoregression::spread(Index steps) const {
  Values response = Values::Ones(steps);  // to one error at the first step
  extend(response, steps - 1, 10);
  double variance = 0;
  for (double& value : response) value = std::sqrt(variance += value * value);
  return sigma_ * response;
}

std::vector<Index> seasonal_lags(Index main, Index cycles, Index longer, Index count) {
  std::vector<Index> lags{1, 2, 3, main - 1, main + 2};
  for (Index k = 1; k <= cycles; ++k) lags.insert(lags.end(), {k * main, (k * main) + 1});
  if (longer > 0) {
    lags.insert(lags.end(),
                {longer - 1, longer, longer + 1, longer + 2, longer + main, longer + main + 1});
  }
  std::sort(lags.begin(), lags.end());
  lags.erase(std::unique(lags.begin(), lags.end()), lags.end());
  lags.erase(std::upper_bound(lags.begin(), lags.end(), 2 * count / 5), lags.end());
  return lags;
}

}}
