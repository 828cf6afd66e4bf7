#include "cross_validation.hpp"

#include <array>

#include "core/parallel.hpp"
#include "core/product.hpp"
#include "readout/row_space.hpp"
#include "ridge_path.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// The squared error on `held_out` of each of `weights`' columns, which were fitted on `fitted`.
ArrayOf<double> held_out_errors(const Matrix& weights, const LeastSquares& fitted,
                                const LeastSquares& held_out) {
  const Columns columns = fitted.columns();
  const Matrix& factor = held_out.factor();
  ArrayOf<double> errors = ArrayOf<double>::Zero(weights.cols());
  for (Index top = 0; top < columns.unknowns(); top += 48) {
    check_interrupt();
    const Index rows = std::min<Index>(48, columns.unknowns() - top);
    const Index depth = columns.unknowns() - std::max<Index>(top, 1);
    Matrix predicted(rows, weights.cols());
    multiply<double>(predicted, factor.block(top, columns.unknowns() - depth, rows, depth),
                     weights.bottomRows(depth));
    for (Index col = 0; col < weights.cols(); ++col) {
      const Index target = col % columns.targets;
      if (top == 0) predicted(0, col) += factor(0, 0) * fitted.intercept(weights.col(col), target);
      errors[col] +=
          (predicted.col(col) - factor.col(columns.unknowns() + target).segment(top, rows))
              .squaredNorm();
    }
  }
  return errors;
}

}  // namespace

ValidatedPenalty cross_validate(const LeastSquares& first, const LeastSquares& second) {
  if (const auto dual = in_row_space(first, second)) return cross_validate((*dual)[0], (*dual)[1]);
  const std::array<const LeastSquares*, 2> halves{&first, &second};
  const Columns columns = first.columns();
  double energy = 0;
  ArrayOf<double> variances = ArrayOf<double>::Constant(columns.targets, 1e-20);
  for (const LeastSquares* half : halves) {
    const auto centred = half->factor().bottomRows(columns.padded() - 1);
    energy += centred.middleCols(1, columns.features).squaredNorm();
    for (Index k = 0; k < columns.targets; ++k)
      variances[k] += centred.col(columns.unknowns() + k).squaredNorm();
  }
  require<NumericalError>(std::isfinite(energy), diverged_message);
  if (energy < 1e-200) return {1, 1};

  std::array<std::optional<RidgePath>, 2> paths;
  // A row for each exponent, and a column for each half that predicts the other.
  const auto scores_of = [&](const Vector& exponents) {
    std::vector<double> penalties;
    for (const double exponent : exponents) penalties.push_back(std::pow(10, exponent));
    Matrix scores(exponents.size(), 2);
    parallel_for(2, std::pow(static_cast<double>(columns.features), 3) * 4, [&](Index k) {
      const RidgePath& path = paths[k] ? *paths[k] : paths[k].emplace(*halves[k]);
      const auto errors = held_out_errors(path.weights(penalties), *halves[k], *halves[1 - k]);
      for (Index row = 0; row < scores.rows(); ++row) {
        scores(row, k) = (errors.segment(row * columns.targets, columns.targets) / variances).sum();
      }
    });
    return scores;
  };
  const auto best = [](const Vector& exponents, const Vector& scores) {
    return exponents[std::min_element(scores.begin(), scores.end()) - scores.begin()];
  };

  // Whole decades, from far above the features' energy down to its rounding; then quarters.
  const double top = std::ceil(std::log10(energy)) + 2;
  const Vector decades = Vector::LinSpaced(32, top, top - 31);
  const Matrix scores = scores_of(decades);
  const double decade = best(decades, scores.rowwise().sum());
  // A glitch in one half makes the other extrapolate, which only a huge penalty tames. The whole
  // fit sees the glitch, and needs no such thing.
  const double cap = std::min(best(decades, scores.col(0)), best(decades, scores.col(1))) + 1;
  const Vector finalists = decade > cap + 0.5
                               ? Vector(Vector::Constant(1, cap))
                               : Vector(Vector::LinSpaced(7, decade + 0.75, decade - 0.75));
  const Vector errors = scores_of(finalists).rowwise().sum();
  // The scores leave out what no weights could explain, since that is the same for every penalty.
  double error = errors.minCoeff();
  for (const LeastSquares* half : halves) {
    for (Index k = 0; k < columns.targets; ++k)
      error += std::pow(half->residual(k), 2) / variances[k];
  }
  return {std::pow(10, best(finalists, errors)),
          std::sqrt(error / static_cast<double>(columns.targets))};
}

}}
