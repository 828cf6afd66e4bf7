#include "cross_validation.hpp"

#include <array>
#include <map>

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

/// Two halves that are to predict each other. An error is a sum over the targets, each in units of
/// its variance.
class Halves {
 public:
  Halves(const LeastSquares& first, const LeastSquares& second)
      : halves_{&first, &second}, targets_(first.columns().targets) {
    const Columns columns = first.columns();
    variances_.setConstant(targets_, 1e-20);
    for (const LeastSquares* half : halves_) {
      energy_ += half->energy();
      for (Index row = 1; row <= columns.unknowns(); ++row)
        variances_ += flat(columns.targets_of(half->factor()).row(row)).square();
    }
    require<NumericalError>(std::isfinite(energy_), diverged_message);
    for (const Index half : {0, 1}) {
      for (Index k = 0; k < targets_; ++k)
        unexplained_[half] += std::pow(halves_[half]->residual(k), 2) / variances_[k];
    }
    if (are_mixed()) mix_targets();
  }
  Halves(const Halves&) = delete;
  Halves& operator=(const Halves&) = delete;

  const LeastSquares& operator[](Index half) const { return *halves_[half]; }
  bool is_idle() const { return energy_ < 1e-200; }
  bool are_mixed() const { return targets_ > most_targets; }
  double work() const { return std::pow(static_cast<double>(halves_[0]->columns().features), 3); }

  /// The exponent of a penalty far above the features' energy.
  int top_decade() const { return static_cast<int>(std::ceil(std::log10(energy_))) + 2; }

  /// The other half's error under each penalty's columns of `weights`, which were fitted on `half`.
  /// It leaves out what no weights could explain, since that would drown the differences.
  Vector errors(Index half, const Matrix& weights) const {
    const auto squares = held_out_errors(weights, *halves_[half], *halves_[1 - half]);
    const Index targets = variances_.size();
    return Vector::NullaryExpr(weights.cols() / targets, [&](Index penalty) {
      return (squares.segment(penalty * targets, targets) / variances_).sum();
    });
  }

  /// What `errors` leaves out, for each fitted half.
  Eigen::Array2d unexplained() const { return unexplained_.reverse(); }

  /// From the whole error of both halves.
  ValidatedPenalty result(double exponent, double error) const {
    return {std::pow(10, exponent), std::sqrt(error / static_cast<double>(targets_))};
  }

 private:
  static constexpr Index most_targets = 16;

  /// Adds up the targets in a few groups, with random signs. The expected sum of the squared errors
  /// stays as it is, and every penalty is judged on the same draw.
  void mix_targets() {
    const Columns wide = halves_[0]->columns();
    const Columns narrow{wide.features, most_targets};
    Random random(0);
    const ArrayOf<double> gains =
        ArrayOf<double>::NullaryExpr(targets_, [&] { return random.sign(); }) / variances_.sqrt();
    for (const Index half : {0, 1}) {
      Matrix factor = Matrix::Zero(LeastSquares::height(narrow), narrow.padded());
      for (Index row = 0; row < wide.unknowns(); ++row) {
        const auto values = halves_[half]->factor().row(row);
        factor.row(row).head(wide.unknowns()) = values.head(wide.unknowns());
        for (Index k = 0; k < targets_; ++k)
          factor(row, wide.unknowns() + (k % most_targets)) +=
              gains[k] * values[wide.unknowns() + k];
      }
      halves_[half] = &(mixed_[half] = LeastSquares(narrow, std::move(factor), 0));
    }
    variances_.setOnes(most_targets);
  }

  std::array<const LeastSquares*, 2> halves_;
  std::array<LeastSquares, 2> mixed_;
  Index targets_;
  double energy_ = 0;
  ArrayOf<double> variances_;
  Eigen::Array2d unexplained_ = Eigen::Array2d::Zero();
};

/// A glitch in one half makes the other extrapolate, which only a huge penalty tames. The whole fit
/// sees the glitch, and needs no such thing. So it stays within a decade of the lower half's
/// choice.
template <class Decade>
Decade cap_of(Decade first_halfs, Decade second_halfs) {
  return std::min(first_halfs, second_halfs) + 1;
}

/// Tries whole decades, from the top down to the rounding of the rows themselves; then quarters.
ValidatedPenalty search_paths(const Halves& halves) {
  std::array<std::optional<RidgePath>, 2> paths;
  // A row for each exponent, and a column for each half that predicts the other.
  const auto scores_of = [&](const Vector& exponents) {
    std::vector<double> penalties;
    for (const double exponent : exponents) penalties.push_back(std::pow(10, exponent));
    Matrix scores(exponents.size(), 2);
    parallel_for(2, 4 * halves.work(), [&](Index k) {
      const RidgePath& path = paths[k] ? *paths[k] : paths[k].emplace(halves[k]);
      scores.col(k) = halves.errors(k, path.weights(penalties));
    });
    return scores;
  };
  // Where the scores are flat the largest penalty wins, or rounding would decide.
  const auto best = [](const Vector& exponents, const Vector& scores) {
    const double bar = (1 + 1e-9) * *std::min_element(scores.begin(), scores.end());
    Index index = 0;
    while (scores[index] > bar) ++index;
    return exponents[index];
  };

  const Vector decades = Vector::LinSpaced(32, halves.top_decade(), halves.top_decade() - 31);
  const Matrix scores = scores_of(decades);
  const double decade = best(decades, scores.rowwise().sum());
  const double cap = cap_of(best(decades, scores.col(0)), best(decades, scores.col(1)));
  const Vector finalists = decade > cap + 0.5
                               ? Vector(Vector::Constant(1, cap))
                               : Vector(Vector::LinSpaced(7, decade + 0.75, decade - 0.75));
  const Vector errors = scores_of(finalists).rowwise().sum();
  return halves.result(best(finalists, errors), errors.minCoeff() + halves.unexplained().sum());
}

/// Walks downhill over whole decades, each of which costs a Cholesky factor of either half.
class DecadeWalk {
 public:
  /// It makes the halves' Gram matrices, unless they are `known` for the same targets.
  explicit DecadeWalk(const Halves& halves, const std::vector<NormalEquations>& known = {})
      : halves_(halves), top_(halves.top_decade()) {
    parallel_for(2, halves.work(), [&](Index half) {
      grams_[half] = known.empty() || halves.are_mixed()
                         ? &made_[half].emplace(std::vector{&halves[half]})
                         : &known[half];
    });
    const double least = grams_[0]->least_penalty() + grams_[1]->least_penalty();
    floor_ = static_cast<int>(std::ceil(std::log10(std::max(least, 1e-300))));
  }

  std::optional<ValidatedPenalty> search() {
    errors_at(std::max(top_ - 10, floor_));
    const int decade = descend({1, 1}, top_);
    if (decade == floor_) return {};
    const int cap = cap_of(descend({1, 0}, decade - 1), descend({0, 1}, decade - 1));
    if (decade > cap && cap == floor_ + 1) return {};
    const int chosen = std::min(decade, cap);
    const double error = errors_at(chosen).sum();
    if (!std::isfinite(error)) return {};
    if (chosen < decade || decade == top_) return halves_.result(chosen, error);

    // The lowest point of the parabola through the neighbours, to a quarter of a decade.
    const double below = loss(decade - 1, {1, 1}) - loss(decade, {1, 1});
    const double above = loss(decade + 1, {1, 1}) - loss(decade, {1, 1});
    const double offset = (below - above) / (2 * (below + above));
    return halves_.result(decade + (std::isfinite(offset) ? std::round(4 * offset) / 4 : 0), error);
  }

 private:
  const Eigen::Array2d& errors_at(int decade) {
    const auto [place, is_new] = errors_.try_emplace(decade, halves_.unexplained());
    Eigen::Array2d& errors = place->second;
    parallel_for(is_new ? 2 : 0, halves_.work(),
                 [&](Index half) { errors[half] += error_of(half, std::pow(10, decade)); });
    return errors;
  }

  double error_of(Index half, double penalty) const {
    const std::optional<LeastSquares> problem = grams_[half]->factored(penalty);
    if (!problem) return std::numeric_limits<double>::infinity();
    LinearModel model = LinearModel::zero(problem->columns());
    problem->solve(model);
    return halves_.errors(half, model.weights.transpose())[0];
  }

  /// The logarithm of the halves' errors in these `shares`. Where the penalty makes no difference,
  /// a slight tilt leads to the higher ones.
  double loss(int decade, const Eigen::Array2d& shares) {
    return std::log((shares * errors_at(decade)).sum() + 1e-300) - (1e-3 * decade);
  }

  /// The decade, no higher than `limit` if it is a new one, that is better than both its
  /// neighbours.
  int descend(const Eigen::Array2d& shares, int limit) {
    while (true) {
      int best = errors_.begin()->first;
      for (const auto& tried : errors_) {
        if (loss(tried.first, shares) < loss(best, shares)) best = tried.first;
      }
      // Strides are longer beyond what has been tried, once the direction is known.
      const int stride = errors_.size() > 2 ? 2 : 1;
      if (best > floor_ && errors_.count(best - 1) == 0) {
        errors_at(std::max(best - (best == errors_.begin()->first ? stride : 1), floor_));
      } else if (best > floor_ && best < limit && errors_.count(best + 1) == 0) {
        errors_at(std::min(best + (best == errors_.rbegin()->first ? stride : 1), limit));
      } else {
        return best;
      }
    }
  }

  const Halves& halves_;
  std::array<std::optional<NormalEquations>, 2> made_;
  std::array<const NormalEquations*, 2> grams_{};
  int top_;
  int floor_;
  std::map<int, Eigen::Array2d> errors_;
};

}  // namespace

ValidatedPenalty cross_validate(const LeastSquares& first, const LeastSquares& second) {
  if (RowSpace::suits({&first, &second})) {
    const RowSpace space({&first, &second}, {});
    return cross_validate(space.narrowed(first), space.narrowed(second));
  }
  if (first.is_loose() || second.is_loose()) {
    std::array<LeastSquares, 2> triangles{first, second};
    for (LeastSquares& triangle : triangles) triangle.triangulate();
    return cross_validate(triangles[0], triangles[1]);
  }
  const Halves halves(first, second);
  if (halves.is_idle()) return {1, 1};
  if (NormalEquations::pay_for(first.columns())) {
    if (const std::optional<ValidatedPenalty> found = DecadeWalk(halves).search()) return *found;
  }
  return search_paths(halves);
}

std::optional<ValidatedPenalty> cross_validate_above_rounding(
    const LeastSquares& first, const LeastSquares& second,
    const std::vector<NormalEquations>& grams) {
  const Halves halves(first, second);
  return halves.is_idle() ? std::nullopt : DecadeWalk(halves, grams).search();
}

bool seems_to_need_a_penalty(const Samples& samples) {
  const Index rows = std::min<Index>(size_of(samples.entries), 768);
  const Columns all = samples.columns;
  const Columns some{std::min(rows / 4, all.features), std::min<Index>(all.targets, 7)};
  Matrix table = some.blank_table(rows, true, "a trial fit");
  for (Index row = 0; row < rows; ++row) {
    const Samples::Entry& entry = samples.entries[row * size_of(samples.entries) / rows];
    // From the last feature down, since that is where the inputs themselves are.
    for (Index k = 0; k < some.features; ++k)
      table(row, 1 + k) =
          samples.features(entry)[all.features - 1 - (k * all.features / some.features)];
    for (Index k = 0; k < some.targets; ++k)
      table(row, some.unknowns() + k) = samples.targets(entry)[k * all.targets / some.targets];
  }
  LeastSquares fit = LeastSquares::loose(some, std::move(table));
  fit.triangulate();
  // The targets' rows below a feature's hold what it and those before it leave unexplained.
  const auto error_with = [&](Index features) {
    return some.targets_of(fit.factor()).bottomRows(fit.factor().rows() - 1 - features).norm();
  };
  // Without noise, the error goes on falling steeply as features are added.
  const double error = error_with(some.features);
  return error > 1e-5 * error_with(0) &&
         (error > 3e-2 * error_with(0) || 3 * error > error_with(some.features / 3));
}

}}
