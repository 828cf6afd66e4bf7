#include "calibration.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr Index stored_quantiles = 401;

/// With this many independent errors, their quantiles and those of Student's t have equal weight.
constexpr double prior_evidence = 10;

/// With this many independent errors, half of their skew (the mean less the median) is believed.
constexpr double skew_evidence = 100;

/// Errors are clipped at this many spreads, so that one shock moves neither the mean nor the
/// spread.
constexpr double largest_error = 6;

/// Bands are widened for overfitting by up to a third, and by half of that at this many training
/// rows.
constexpr double rows_overfitted = 1800;

/// Flooring and capping the errors' log size shrinks its regression slopes by about this factor.
constexpr double flattening = 1.4;

constexpr double largest_log_factor = 1.2;

double quantile(const double* sorted, Index count, double level) {
  const double place = level * static_cast<double>(count - 1);
  const auto below = static_cast<Index>(place);
  const double rise = sorted[std::min(below + 1, count - 1)] - sorted[below];
  return sorted[below] + ((place - static_cast<double>(below)) * rise);
}

/// A quantile of Student's t with five degrees of freedom, by bisection. With tan a = t / sqrt 5,
/// the probability that |T| < t is (2 / pi) (a + sin a cos a (1 + 2/3 cos^2 a)).
double student_quantile(double level) {
  const double right_angle = std::acos(0.0);
  const double central = std::abs((2 * level) - 1);
  double low = 0;
  double high = right_angle;
  for (int round = 0; round < 52; ++round) {
    const double angle = (low + high) / 2;
    const double cosine = std::cos(angle);
    const double inside = angle + (std::sin(angle) * cosine * (1 + (2 * cosine * cosine / 3)));
    (inside > central * right_angle ? high : low) = angle;
  }
  return std::copysign(std::sqrt(5.0) * std::tan(low), level - 0.5);
}

/// The errors of one kind of series at one step ahead, each divided by its spread.
struct StepErrors {
  std::vector<double> all;
  std::vector<double> recent;  ///< Sorted.
  double evidence = 0;         ///< How many recent errors are from horizons with no overlap.

  StepErrors(const Examples& examples, const Matrix& errors, const Values& factors, Kind kind,
             Index step) {
    Index counted = -1;
    for (Index row = 0; row < errors.rows(); ++row) {
      if (examples.cases.kinds[row] != kind) continue;
      const double value = errors(row, step) / (examples.spreads(row, step) * factors[row]);
      if (!std::isfinite(value)) continue;
      all.push_back(value);
      if (step < examples.first_recent[row]) continue;
      recent.push_back(value);
      if (counted < 0 || examples.cases.series[row] != examples.cases.series[counted] ||
          examples.ends[row] > examples.ends[counted] + step) {
        counted = row;
        evidence += 1;
      }
    }
    std::sort(recent.begin(), recent.end());
  }
};

/// The bands take their shape from the recent errors. Their centre and skew come from all errors,
/// pooled over the steps ahead; otherwise one bad year would be forecast again.
Calibration calibrate_kind(const Examples& examples, const Matrix& errors, const Values& factors,
                           Kind kind) {
  const Index horizon = errors.cols();
  const auto& kinds = examples.cases.kinds;
  const bool occurs = std::find(kinds.begin(), kinds.end(), kind) != kinds.end();
  Calibration result{Matrix::Zero(horizon, occurs ? stored_quantiles : 1), Vector::Zero(horizon)};
  if (!occurs) return result;
  Values means = Values::Zero(horizon);
  Values medians = means;
  parallel_for(horizon, 50.0 * errors.size(), [&](Index step) {
    const auto [all, recent, evidence] = StepErrors(examples, errors, factors, kind, step);
    if (recent.empty()) return;
    // Errors on training rows are smaller than new ones, and the more so the fewer those are.
    const auto learned = static_cast<double>((!errors.col(step).array().isNaN()).count());
    const double widening = 1 + (0.33 / (1 + std::pow(learned / rows_overfitted, 2)));
    const double centre = is_sparse(kind) ? 0 : quantile(recent.data(), size_of(recent), 0.5);
    for (Index k = 0; k < stored_quantiles; ++k) {
      const double level = static_cast<double>(k) / (stored_quantiles - 1);
      result.quantiles(step, k) =
          widening * (quantile(recent.data(), size_of(recent), level) - centre);
    }
    result.evidence[step] = evidence;
    const Eigen::Map<const Values> values(all.data(), size_of(all));
    const double trust = evidence / (evidence + skew_evidence);
    means[step] = trust * values.max(-largest_error).min(largest_error).mean();
    medians[step] = trust * std::clamp(median_of(values), -largest_error, largest_error);
  });
  if (is_sparse(kind)) return result;  // its readouts have found the mean
  // For a noisy series near zero, the base path is a mean, which lies above the median. Two
  // reweighted passes do not get all the way down, so the quantiles are shifted by the rest.
  const double shortfall = kind == Kind::noisy ? std::min(medians.mean(), 0.0) : 0;
  flat(result.quantiles) += shortfall;
  result.skew = (means - medians).mean() + shortfall;
  return result;
}

}  // namespace

SpreadModel SpreadModel::fit(const Examples& examples, const Matrix& errors) {
  constexpr Index terms = Shape::spread_term_count;
  const Index horizon = errors.cols();
  const auto log_size = [&](Index row, Index step) {
    if (is_sparse(examples.cases.kinds[row]) || step < examples.first_recent[row]) return gap;
    const double size = std::abs(errors(row, step)) / examples.spreads(row, step);
    return std::isfinite(size) ? std::log(0.3 + std::min(size, largest_error)) : gap;
  };
  Matrix sizes(errors.rows(), horizon);
  Values sums = Values::Zero(horizon);
  Values counts = Values::Constant(horizon, tiny);
  for (Index row = 0; row < errors.rows(); ++row) {
    for (Index step = 0; step < horizon; ++step) {
      sizes(row, step) = log_size(row, step);
      if (std::isnan(sizes(row, step))) continue;
      sums[step] += sizes(row, step);
      counts[step] += 1;
    }
  }
  if (counts.sum() < 1) return {};

  // Each step's mean size is subtracted, as the calibration accounts for it. One value is in the
  // errors of `horizon` origins, so rows are far from independent, and the penalty grows with it.
  Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(terms + 1, terms + 1);
  Vector cross = Vector::Zero(terms + 1);
  Vector features(terms + 1);
  for (Index row = 0; row < errors.rows(); ++row) {
    const Values own = sizes.row(row).transpose().array() - (sums / counts);
    const Index known = (!own.isNaN()).count();
    if (known == 0) continue;
    features << 1, examples.cases.shapes[row].spread_terms.matrix();
    gram.noalias() += static_cast<double>(known) * features * features.transpose();
    cross += own.isNaN().select(0, own).sum() * features;
  }
  gram.diagonal().tail(terms).array() += (3.0 * horizon * horizon) + 10;
  return {flattening * gram.llt().solve(cross)};
}

double SpreadModel::factor(const Shape& shape, Kind kind) const {
  if (weights.size() == 0 || is_sparse(kind)) return 1;
  const double sum =
      weights[0] + (weights.tail(weights.size() - 1).array() * shape.spread_terms).sum();
  return std::exp(std::clamp(sum, -largest_log_factor, largest_log_factor));
}

std::vector<Calibration> calibrate(const Examples& examples, const Matrix& errors,
                                   const SpreadModel& spread_model) {
  Values factors(errors.rows());
  for (Index row = 0; row < errors.rows(); ++row) {
    factors[row] = spread_model.factor(examples.cases.shapes[row], examples.cases.kinds[row]);
  }
  std::vector<Calibration> calibrations;
  calibrations.reserve(kind_count);
  for (Index kind = 0; kind < kind_count; ++kind) {
    calibrations.push_back(calibrate_kind(examples, errors, factors, static_cast<Kind>(kind)));
  }
  return calibrations;
}

Calibration signed_calibration(const Calibration& of_sizes) {
  of_sizes.check(of_sizes.evidence.size());
  const Vector widening = 1 + of_sizes.evidence.array().max(1).sqrt().inverse();
  const Matrix upper = widening.asDiagonal() * of_sizes.quantiles;
  Calibration result{Matrix(upper.rows(), (2 * upper.cols()) - 1), of_sizes.evidence};
  result.quantiles.leftCols(upper.cols()) = -upper.rowwise().reverse();
  result.quantiles.rightCols(upper.cols()) = upper;
  return result;
}

Vector Calibration::at(double level) const {
  const double prior = student_quantile(level);
  Vector errors(evidence.size());
  for (Index step = 0; step < errors.size(); ++step) {
    const double trust = evidence[step] / (evidence[step] + prior_evidence);
    const double observed = quantile(quantiles.row(step).data(), quantiles.cols(), level);
    errors[step] = (trust * observed) + ((1 - trust) * prior);
  }
  return errors;
}

void Calibration::check(Index horizon) const {
  require(quantiles.rows() == horizon && quantiles.cols() > 0 && evidence.size() == horizon &&
              quantiles.allFinite() && evidence.allFinite() && (flat(evidence) >= 0).all() &&
              std::isfinite(skew),
          "the calibration does not fit a horizon of ", horizon);
}

}}
