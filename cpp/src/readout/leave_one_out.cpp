#include "readout/leave_one_out.hpp"

#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "core/product.hpp"
#include "echogate/core/errors.hpp"
#include "readout/normal_equations.hpp"
#include "readout/substitution.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr double least_relative_penalty = 1e-10;

/// A solution in either form, with a row of leave-one-out residuals for each checked entry.
template <class Solution>
struct PenaltyTrial {
  Solution solution;
  Matrix residuals;
};

/// Tries rising penalties until the weighted squares of the residuals rise too. Returns the best
/// one's solution, and notes the rest of it in `result`.
template <class Solve>
auto search_penalties(const std::vector<double>& penalties, double least, const Samples& checked,
                      ValidatedRidge& result, const Solve& solve) {
  decltype(solve(least).solution) best;
  double least_error = std::numeric_limits<double>::infinity();
  for (const double penalty : penalties) {
    auto trial = solve(std::max(penalty, least));
    double error = 0;
    for (Index row = 0; row < trial.residuals.rows(); ++row) {
      const Samples::Entry& entry = checked.entries[row];
      error += entry.weight * trial.residuals.row(row).squaredNorm();
      trial.residuals.row(row) = checked.targets(entry) - trial.residuals.row(row);
    }
    require<NumericalError>(std::isfinite(error), diverged_message);
    if (error > least_error) break;
    least_error = error;
    best = std::move(trial.solution);
    result.penalty = std::max(penalty, least);
    result.left_out = std::move(trial.residuals);
  }
  return best;
}

/// The mean of a Gram matrix's diagonal; 1 if it is zero.
double typical_entry(const Vector& diagonal) {
  require<NumericalError>(std::isfinite(diagonal.sum()), diverged_message);
  return diagonal.sum() > 0 ? diagonal.mean() : 1;
}

/// The entries' rows of a table, centred if its constant is 1, and times the roots of the weights.
struct CentredRows {
  explicit CentredRows(const Samples& rows)
      : samples(rows), roots(size_of(rows.entries)), mean(Vector::Zero(rows.table.cols())) {
    for (Index row = 0; row < roots.size(); ++row) {
      const Samples::Entry& entry = samples.entries[row];
      roots[row] = std::sqrt(entry.weight);
      mean += entry.weight * samples.table(entry.row, 0) * samples.table.row(entry.row);
    }
    mean /= roots.squaredNorm();
  }

  Matrix columns(Index first, Index count) const {
    Matrix part(roots.size(), count);
    for (Index row = 0; row < roots.size(); ++row) {
      part.row(row) =
          roots[row] * (samples.table.row(samples.entries[row].row).segment(first, count) -
                        mean.segment(first, count).transpose());
    }
    return part;
  }

  /// Z Z' of the features, in the upper triangle, padded with zeros to whole cache lines.
  Matrix inner_products() const {
    const Index size = round_up(roots.size(), 8);
    Matrix products = large_zeros(size, size, "the inner products of the rows");
    const Index features = samples.columns.features;
    Matrix transposed = Matrix::Zero(std::min<Index>(1024, features), size);
    std::vector<Samples::Entry> filled(transposed.rows());
    for (Index row = 0; row < transposed.rows(); ++row) filled[row] = {row, 1, 0, 0};
    for (Index first = 0; first < features; first += transposed.rows()) {
      const Index count = std::min(transposed.rows(), features - first);
      parallel_blocks(count, 64, static_cast<double>(8 * count * size), [&](Index top, Index rows) {
        transposed.block(top, 0, rows, roots.size()) = columns(1 + first + top, rows).transpose();
      });
      filled.resize(count);
      add_to_gram(products, transposed, filled);
    }
    return products;
  }

  const Samples& samples;
  Vector roots;
  Vector mean;
};

/// Returns G times `columns`, and writes G's diagonal, where G^-1 = R'R.
Matrix times_inverse(const Matrix& triangle, const Matrix& columns, Vector& diagonal) {
  // G = X'X with X = R'^-1. X is lower triangular, so a strip of its columns starts at the
  // diagonal.
  const Index size = columns.rows();
  const double work = std::pow(static_cast<double>(size), 3) / 6;
  Matrix halfway = columns;
  parallel_blocks(columns.cols(), substitution_strip, work, [&](Index first, Index count) {
    substitute_forward(triangle, halfway.middleCols(first, count));
  });
  Matrix solved(size, columns.cols());
  diagonal.resize(size);
  parallel_blocks(size, substitution_strip, work, [&](Index first, Index count) {
    const Index rest = size - first;
    Matrix strip = Matrix::Identity(rest, count);
    substitute_forward(triangle.block(first, first, rest, rest), strip);
    diagonal.segment(first, count) = strip.colwise().squaredNorm();
    multiply_transposed<double>(solved.middleRows(first, count), strip, halfway.bottomRows(rest));
  });
  return solved;
}

/// Each checked entry's residual over 1 - its leverage, which is its residual when left out.
Matrix left_out_residuals(const LeastSquares& summary, const LinearModel& model,
                          const Samples& checked) {
  const Index unknowns = checked.columns.unknowns();
  const Matrix weights = model.weights.transpose();
  Matrix residuals(size_of(checked.entries), checked.columns.targets);
  const double work = static_cast<double>(residuals.rows() * unknowns * unknowns) / 2;
  parallel_blocks(residuals.rows(), substitution_strip, work, [&](Index first, Index count) {
    Matrix strip(unknowns, count);
    for (Index k = 0; k < count; ++k) {
      const Samples::Entry& entry = checked.entries[first + k];
      strip.col(k) = checked.table.row(entry.row).head(unknowns);
      residuals.row(first + k) = checked.targets(entry) - model.intercept.transpose();
    }
    multiply_transposed<double>(residuals.middleRows(first, count), strip.bottomRows(unknowns - 1),
                                weights, Update::subtract);
    substitute_forward(summary.factor(), strip);
    const Vector squares = strip.colwise().squaredNorm();
    for (Index k = 0; k < count; ++k) {
      residuals.row(first + k) /=
          std::max(1e-12, 1 - (checked.entries[first + k].weight * squares[k]));
    }
  });
  return residuals;
}

}  // namespace

ValidatedRidge dual_ridge(const Samples& samples, const std::vector<double>& penalties) {
  const Columns columns = samples.columns;
  const CentredRows rows(samples);
  const Index size = rows.roots.size();
  const Matrix targets = rows.columns(columns.unknowns(), columns.targets);
  Matrix products = rows.inner_products();
  const double typical = typical_entry(products.diagonal().head(size));

  // Centring leaves Z Z' singular along s, the unit vector of the roots. Adding typical s s'
  // changes no solution, and spares the leverages a cancellation: 1 - leverage is penalty times
  // G_ii - s_i^2 / (typical + penalty).
  const Vector singular = rows.mean[0] * rows.roots.normalized();
  for (Index row = 0; row < size; ++row) {
    products.row(row).head(size) += typical * singular[row] * singular;
  }
  ValidatedRidge best{LinearModel::zero(columns), 0, {}};
  Matrix triangle;
  const Matrix coefficients = search_penalties(
      penalties, least_relative_penalty * typical, samples, best, [&](double penalty) {
        triangle = products;
        triangle.diagonal().array() += penalty;
        cholesky(triangle, size);
        Vector diagonal;
        const Matrix solved = times_inverse(triangle, targets, diagonal);
        const ArrayOf<double> divisors =
            rows.roots.array() *
            (diagonal.array() - (singular.array().square() / (typical + penalty)));
        return PenaltyTrial<Matrix>{solved, solved.array().colwise() / divisors.max(1e-300)};
      });
  const auto work = static_cast<double>(size * columns.features * (columns.targets + 8));
  parallel_blocks(columns.features, 64, work, [&](Index first, Index count) {
    multiply_transposed<double>(best.model.weights.middleCols(first, count), coefficients,
                                rows.columns(1 + first, count));
  });
  for (Index target = 0; target < columns.targets; ++target) {
    best.model.intercept[target] =
        rows.mean[columns.unknowns() + target] -
        best.model.weights.row(target).dot(rows.mean.segment(1, columns.features));
  }
  return best;
}

ValidatedRidge primal_ridge(const TrainingSet& data, const Samples& checked,
                            const std::vector<double>& penalties) {
  const Columns columns = data.columns;
  Matrix gram =
      large_zeros(LeastSquares::height(columns), columns.padded(), "the readout's Gram matrix");
  data.for_each([&](const Samples& samples) {
    add_to_gram(gram, samples.table, samples.entries);
    return true;
  });
  if (gram(0, 0) == 0) gram(0, 0) = 1;  // with no constant, this leaves the intercept at zero
  const double typical = typical_entry(gram.diagonal().segment(1, columns.features));

  ValidatedRidge best;
  best.model = search_penalties(
      penalties, least_relative_penalty * typical, checked, best, [&](double penalty) {
        Matrix triangle = gram;
        triangle.diagonal().segment(1, columns.features).array() += penalty;
        cholesky(triangle, columns.unknowns());
        const LeastSquares summary(columns, std::move(triangle), penalty);
        LinearModel model = LinearModel::zero(columns);
        summary.solve(model);
        return PenaltyTrial<LinearModel>{model, left_out_residuals(summary, model, checked)};
      });
  return best;
}

}}
