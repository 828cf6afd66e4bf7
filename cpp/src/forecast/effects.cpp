#include "effects.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/parallel.hpp"
#include "core/product.hpp"
#include "evidence_ridge.hpp"
#include "regressors.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr Index fewest_values = 8;

/// Turns a column into its surprises: what its own past does not predict. The prediction is a
/// level, exponentially smoothed at this `speed`, plus `persistence` times the last departure from
/// it.
struct Filter {
  double speed;
  double persistence = 0;
};

std::vector<Filter> usual_filters() { return {{1}, {0.3}, {0.04}, {0.02, 0.6}}; }

/// One regression of a target's surprises on the regressors'.
struct SurpriseFit {
  bool logarithmic = false;
  double loss = unbounded;  ///< Per row, and comparable between fits.
  Values residuals;         ///< NaN where the target is.
  Vector weights;
  Values t_squares;
};

/// The surprises of each regressor, scaled to about unit norm, and then those of two targets: the
/// values and their logarithms. Rows without a surprise are zero.
class SurpriseTable {
 public:
  SurpriseTable(const Regressors& regressors, const Values& values, Index cycle, Filter filter)
      : size_(regressors.size()),
        table_(values.size(), round_up(size_ + 2, 8)),
        known_(!values.isNaN()) {
    const Values logarithms = (values <= 0).any() ? values : values.log().eval();
    if (!(values <= 0).any()) mean_logarithm_ = known_.select(logarithms, 0).sum() / known_.count();
    Matrix means = Matrix::Zero(cycle, table_.cols());
    Values counts = Values::Zero(cycle);
    Eigen::RowVectorXd next = Eigen::RowVectorXd::Zero(table_.cols());
    Eigen::RowVectorXd level = next;
    Eigen::RowVectorXd departure = next;
    norms_ = Values::Constant(table_.cols(), 1e-100);
    double seen = 0;
    for (Index row = 0; row < table_.rows(); ++row) {
      table_.row(row).setZero();
      if (!known_[row]) continue;
      for (Index col = 0; col < size_; ++col) next[col] = regressors.columns[col][row];
      next.segment(size_, 2) << values[row], logarithms[row];
      known_[row] = ++seen > 1;
      if (known_[row]) {
        table_.row(row) = next - level - (filter.persistence * departure);
        departure = next - level;
        means.row(row % cycle) += table_.row(row);
        counts[row % cycle] += 1;
        norms_ += table_.row(row).transpose().array().square();
      }
      level += std::max(filter.speed, 1 / seen) * (next - level);
    }
    // The norms include the season, so that a covariate which is all season gets no weight.
    norms_ = norms_.sqrt();
    norms_.tail(table_.cols() - size_) = 1;
    means = counts.max(1).inverse().matrix().asDiagonal() * means;
    const Eigen::RowVectorXd scales = norms_.inverse().matrix().transpose();
    for (Index row = 0; row < table_.rows(); ++row) {
      if (!known_[row]) continue;
      table_.row(row) = (table_.row(row) - means.row(row % cycle)).cwiseProduct(scales);
    }
    freedom_ = known_.count() - (counts > 0).count();
    sum_products();
  }

  bool is_positive() const { return !std::isnan(mean_logarithm_); }

  /// Lowers the weight of the rows with far the greatest residuals. Returns whether there are any.
  bool discount_outliers(const Values& residuals) {
    const Values sizes = known_.select(residuals.abs(), 0);
    const double limit = (5 * sizes.sum() / known_.count()) + 1e-9;
    if (sizes.maxCoeff() <= limit) return false;
    for (Index row = 0; row < table_.rows(); ++row) {
      if (sizes[row] > limit) table_.row(row) *= std::pow(limit / sizes[row], 2);
    }
    sum_products();
    return true;
  }

  SurpriseFit fit(const std::vector<Index>& groups, bool logarithmic) const {
    const Index target = size_ + (logarithmic ? 1 : 0);
    const Eigen::MatrixXd gram = gram_.topLeftCorner(size_, size_);
    const Vector cross = gram_.col(target).head(size_);
    const auto residuals_of = [&](const Vector& weights) -> Values {
      return table_.col(target) - (table_.leftCols(size_) * weights);
    };
    const Values rough = residuals_of(barely_penalised(gram, cross));
    const double squares = rough.square().sum() + 1e-24;
    const Index pairs = rough.size() - 1;
    const double correlation =
        std::clamp((rough.head(pairs) * rough.tail(pairs)).sum() / squares, 0.0, 0.95);
    const double noise = squares / std::max(freedom_ - size_, 1 + (freedom_ / 4));
    const EvidenceRidge ridge(gram, cross, noise * (1 + correlation) / (1 - correlation), groups);
    const Values residuals = residuals_of(ridge.weights);
    // The loss is minus the Laplace log-likelihood of the values themselves. A fit of logarithms
    // therefore adds its Jacobian, the mean logarithm, which makes the two forms comparable.
    const double loss = std::log((residuals.abs().sum() / known_.count()) + 1e-9) +
                        (logarithmic ? mean_logarithm_ + (1.0 / known_.count()) : 0);
    return {logarithmic, loss, known_.select(residuals, gap),
            ridge.weights.array() / norms_.head(size_),
            (ridge.weights.array() / ridge.errors).square()};
  }

 private:
  void sum_products() {
    constexpr Index rows_in_cache = 256;
    gram_.setZero(table_.cols(), table_.cols());
    for (Index first = 0; first < table_.rows(); first += rows_in_cache) {
      check_interrupt();
      const auto rows = table_.middleRows(first, std::min(rows_in_cache, table_.rows() - first));
      multiply_transposed<double>(gram_, rows, rows, Update::add);
    }
  }

  Index size_;
  Matrix table_, gram_;
  Eigen::Array<bool, Eigen::Dynamic, 1> known_;
  Values norms_;
  Index freedom_ = 0;
  double mean_logarithm_ = gap;
};

/// The best fit over these filters and both forms, with its outliers discounted.
SurpriseFit best_fit(const Regressors& regressors, const Values& values, Index cycle,
                     const std::vector<Filter>& filters) {
  SurpriseFit best;
  std::optional<SurpriseTable> best_table;
  for (const Filter& filter : filters) {
    SurpriseTable table(regressors, values, cycle, filter);
    const double to_beat = best.loss;
    for (const bool logarithmic : {false, true}) {
      if (logarithmic && !table.is_positive()) continue;
      SurpriseFit fit = table.fit(regressors.groups, logarithmic);
      if (fit.loss < best.loss) best = std::move(fit);
    }
    if (best.loss < to_beat) best_table = std::move(table);
  }
  if (best_table && regressors.size() > 0 && best_table->discount_outliers(best.residuals)) {
    SurpriseFit robust = best_table->fit(regressors.groups, best.logarithmic);
    best.weights = std::move(robust.weights);
    best.t_squares = std::move(robust.t_squares);
  }
  return best;
}

/// Regresses the means over each `day` rows. The yearly pattern changes too little from one row to
/// the next to show in their surprises.
Vector fit_to_days(const Regressors& regressors, const Values& values, Index day) {
  const auto means_of = [&, days = values.size() / day](const Values& column) -> Values {
    return Eigen::Map<const Eigen::ArrayXXd>(column.data(), day, days).colwise().mean();
  };
  const Values means = means_of(values - filled(values).maxCoeff());  // so it has no logarithm
  if ((!means.isNaN()).count() < 100) return Vector::Zero(regressors.size());
  Regressors daily = regressors;
  for (Values& column : daily.columns) column = means_of(column);
  const Vector weights = best_fit(daily, means, 7, usual_filters()).weights;
  return weights.size() == daily.size() ? weights : Vector::Zero(daily.size());
}

}  // namespace

Effects::Effects(const SeriesData& data, const Recipe& recipe, Index end, Index until) {
  const bool has_covariates = data.covariates.cols() > 0;
  SeriesData seen = data;
  if (!recipe.has_calendar()) seen.times = {};
  if (!has_covariates && !seen.dated()) return;
  end = observed_length(data.values.middle_rows(0, end));
  first_ = first_of_last_values(data.values.middle_rows(0, end), recipe.memory(has_covariates));
  const Index count = until - first_;
  const Window window(data.values, 0, first_, end - first_, true);
  const Index known = (!window.values.isNaN()).count();
  if (known < fewest_values) return;

  Index cycle = 1;
  for (const Index length : recipe.seasons) cycle = known > 2 * length ? length : cycle;
  // With fine steps, the changes from one to the next would hide what acts over hours and days.
  const std::vector<Filter> filters =
      recipe.has_fine_steps() ? std::vector<Filter>{{2.0 / recipe.main_season()}} : usual_filters();
  const Index day = seen.dated() ? std::llround(std::min(1 / recipe.step_days, 1e6)) : 0;
  Regressors regressors(seen, recipe, first_, end - first_, count);
  if (seen.dated() && day < 2) regressors.add_year(seen, first_, end - first_, count);
  SurpriseFit fit = best_fit(regressors, window.values, cycle, filters);
  if (seen.dated() && regressors.add_special_days(seen, first_, count, fit.residuals)) {
    fit = best_fit(regressors, window.values, cycle, filters);
  }
  if (fit.weights.size() != regressors.size()) return;  // every fit has overflowed

  effect_ = regressors.combined(fit.weights, count);
  widening_ = Values::Ones(count);
  for (const auto& [column, distances] : regressors.excesses) {
    widening_ += distances.abs().log1p();
    if (column < 0) continue;
    // Beyond a covariate's known range, its slope is followed further the more significant it is.
    const double reach = std::max(0.25, fit.t_squares[column] / 25);
    effect_ += fit.weights[column] * distances.max(-reach).min(reach);
  }
  if (Regressors year; day >= 2 && year.add_year(seen, first_, end - first_, count)) {
    const Values target = fit.logarithmic ? Values(window.values.log()) : window.values;
    effect_ += year.combined(fit_to_days(year, target - effect_.head(end - first_), day), count);
  } else if (regressors.size() == 0 && !has_covariates) {
    effect_.resize(0);
    return;
  }
  effect_ -= effect_.head(end - first_).mean();
  multiplies_ = fit.logarithmic;
  if (multiplies_) {
    const auto past = effect_.head(end - first_);
    effect_ = effect_.max(past.minCoeff() - 1).min(past.maxCoeff() + 1).max(-30).min(30).exp();
  } else {
    effect_ *= window.unit;
  }
}

void Effects::remove_from(Decomposition& parts) const {
  if (!exist()) return;
  Component component = Component::none(size_of(parts.rows));
  for (Index step = 0; step < size_of(parts.rows); ++step) {
    const Index row = std::max<Index>(parts.rows[step] - first_, 0);
    if (multiplies_) {
      component.factor[step] = effect_[row];
    } else {
      component.offset[step] = effect_[row] / parts.unit;
    }
    if (step >= parts.count()) parts.widening[step - parts.count()] = widening_[row];
  }
  parts.remove(component);
}

}}
