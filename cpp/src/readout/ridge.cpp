#include "readout/ridge.hpp"

#include "core/parallel.hpp"
#include "cross_validation.hpp"
#include "normal_equations.hpp"
#include "ridge_path.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

double work_of(Index rows, Columns columns) {
  return static_cast<double>(rows) * std::pow(static_cast<double>(columns.padded()), 2) / 2;
}

}  // namespace

LinearModel solution_of(const LeastSquares& problem) {
  LinearModel model = LinearModel::zero(problem.columns());
  if (problem.penalty() > 0) {
    problem.solve(model);
    return model;
  }
  model.weights = RidgePath(problem).minimum_norm_weights().transpose();
  for (Index target = 0; target < model.weights.rows(); ++target) {
    model.intercept[target] = problem.intercept(model.weights.row(target).transpose(), target);
  }
  return model;
}

ParallelSummaries::ParallelSummaries(std::vector<LeastSquares> summaries, Index rows)
    : folds_(size_of(summaries)), parts_(std::move(summaries)) {
  // Merging a part costs as much as a third of its width in rows, and it takes memory.
  const Columns columns = parts_.front().columns();
  Index count = std::max<Index>(folds_, rows >= 2 * columns.padded() ? 2 : 1);
  while (count < 16 && rows >= 64 * count * columns.padded() &&
         count * columns.padded() * columns.padded() < (1 << 21)) {
    count *= 2;
  }
  while (size_of(parts_) < count) parts_.emplace_back(columns);
}

void ParallelSummaries::add(const Matrix& table, const std::vector<Samples::Entry>& entries) {
  const Index shares = size_of(parts_) / folds_;
  std::vector<std::vector<Samples::Entry>> dealt(parts_.size());
  for (Index index = 0; index < size_of(entries); ++index) {
    const Index fold = folds_ > 1 ? entries[index].fold() : 0;
    dealt[(index * shares / size_of(entries) * folds_) + fold].push_back(entries[index]);
  }
  parallel_for(size_of(parts_), work_of(size_of(entries), parts_.front().columns()),
               [&](Index part) { parts_[part].add(table, dealt[part]); });
}

std::vector<LeastSquares> ParallelSummaries::finish() {
  const Columns columns = parts_.front().columns();
  while (size_of(parts_) > folds_) {
    const Index half = size_of(parts_) / 2;
    parallel_for(half, work_of(half * columns.padded() / 3, columns),
                 [&](Index part) { parts_[part].merge(parts_[half + part]); });
    parts_.resize(half);
  }
  return std::move(parts_);
}

ReadoutTraits traits_of(const StandardRidge& ridge) {
  require(!ridge.reg || (std::isfinite(*ridge.reg) && *ridge.reg >= 0),
          "reg must be \"auto\", or finite and not negative, got ", ridge.reg.value_or(0));
  return {StandardRidge::kind, ridge.fit_intercept};
}

void train(const StandardRidge& ridge, FittedReadout& fitted, const TrainingSet& data) {
  const bool may_use_gram = fitted.summaries.empty() && ridge.reg.value_or(0) > 0;
  if (auto summary = may_use_gram ? summarize_by_normal_equations(data, ridge.reg.value_or(0))
                                  : std::nullopt) {
    fitted.summaries.push_back(std::move(*summary));
  } else {
    accumulate(ridge, fitted, data);
  }
  solve(ridge, fitted);
}

void accumulate(const StandardRidge& ridge, FittedReadout& fitted, const TrainingSet& data) {
  while (size_of(fitted.summaries) < (ridge.reg ? 1 : 2))
    fitted.summaries.emplace_back(data.columns);
  ParallelSummaries summaries(std::move(fitted.summaries), data.rows);
  data.for_each([&](const Samples& samples) {
    summaries.add(samples.table, samples.entries);
    return true;
  });
  fitted.summaries = summaries.finish();
}

void choose_penalty(const StandardRidge& ridge, FittedReadout& fitted) {
  const std::vector<LeastSquares>& summaries = fitted.summaries;
  require(size_of(summaries) >= (ridge.reg ? 1 : 2),
          "this fit did not keep what reg=\"auto\" needs");
  double penalty = ridge.reg.value_or(0);
  fitted.validation_error.reset();
  if (!ridge.reg) {
    const ValidatedPenalty chosen = cross_validate(summaries[0], summaries[1]);
    penalty = chosen.penalty;
    fitted.validation_error = chosen.error;
  }
  require(penalty >= summaries[0].penalty(), "a model fitted with reg=", summaries[0].penalty(),
          " cannot go below it; fit with reg=\"auto\" to keep every penalty open");
  fitted.penalty = penalty;
}

LeastSquares penalized_problem(const FittedReadout& fitted) {
  LeastSquares whole = fitted.summaries[0];
  if (fitted.summaries.size() > 1) whole.merge(fitted.summaries[1]);
  whole.raise_penalty_to(fitted.penalty.value_or(0));
  return whole;
}

void solve(const StandardRidge& ridge, FittedReadout& fitted) {
  choose_penalty(ridge, fitted);
  const bool ready =
      fitted.summaries.size() == 1 && fitted.summaries[0].penalty() == fitted.penalty;
  fitted.linear = ready ? solution_of(fitted.summaries[0]) : solution_of(penalized_problem(fitted));
}

}}
