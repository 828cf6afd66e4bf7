#include "readout/ridge.hpp"

#include <numeric>

#include "core/parallel.hpp"
#include "cross_validation.hpp"
#include "normal_equations.hpp"
#include "ridge_path.hpp"
#include "row_space.hpp"
#include "substitution.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

double work_of(Index rows, Columns columns) {
  return static_cast<double>(rows * columns.unknowns() * columns.padded()) / 2;
}

std::vector<const LeastSquares*> addresses_of(const std::vector<LeastSquares>& summaries) {
  std::vector<const LeastSquares*> addresses;
  addresses.reserve(summaries.size());
  for (const LeastSquares& summary : summaries) addresses.push_back(&summary);
  return addresses;
}

/// Summarises the data for a given penalty through its Gram matrix, if that resolves it.
bool summarize_by_gram(double penalty, FittedReadout& fitted, const TrainingSet& data) {
  std::optional<NormalEquations> gram;
  data.for_each([&](const Samples& samples) {
    if (!gram && !NormalEquations::would_resolve(penalty, samples, data.rows)) return false;
    (gram ? *gram : gram.emplace(samples)).add(samples.table, samples.entries);
    return true;
  });
  if (!gram || !gram->resolves(penalty)) return false;
  std::optional<LeastSquares> summary = std::move(*gram).factored(penalty);
  if (summary) fitted.summaries.push_back(std::move(*summary));
  return summary.has_value();
}

/// Summarises both halves through their Gram matrices, and chooses the penalty, if they resolve it.
bool validate_by_gram(FittedReadout& fitted, const TrainingSet& data) {
  std::vector<NormalEquations> grams;
  data.for_each([&](const Samples& samples) {
    if (grams.empty() && !seems_to_need_a_penalty(samples)) return false;
    while (grams.size() < 2) grams.emplace_back(samples);
    std::array<std::vector<Samples::Entry>, 2> dealt;
    for (const Samples::Entry& entry : samples.entries) dealt[entry.fold()].push_back(entry);
    for (const Index half : {0, 1}) grams[half].add(samples.table, dealt[half]);
    return true;
  });
  std::array<std::optional<LeastSquares>, 2> halves;
  parallel_for(size_of(grams), work_of(data.columns.unknowns(), data.columns),
               [&](Index half) { halves[half] = grams[half].summary(); });
  auto& [first, second] = halves;
  if (!first || !second) return false;
  const std::optional<ValidatedPenalty> chosen =
      cross_validate_above_rounding(*first, *second, grams);
  if (!chosen) return false;
  fitted.summaries.push_back(std::move(*first));
  fitted.summaries.push_back(std::move(*second));
  fitted.penalty = chosen->penalty;
  fitted.validation_error = chosen->error;
  grams[0].merge(grams[1]);
  fitted.gram = std::make_shared<NormalEquations>(std::move(grams[0]));
  return true;
}

/// The triangle of a loose sensitivity, on the team's threads. The rounding errors of its Gram
/// matrix act as a ridge penalty far too slight to matter beside the sensitivity's own.
LeastSquares triangle_of(const LeastSquares& sensitivity) {
  if (NormalEquations::pay_for(sensitivity.columns())) {
    if (auto triangle = NormalEquations({&sensitivity}).summary()) return std::move(*triangle);
  }
  const Matrix& rows = sensitivity.factor();
  std::vector<Samples::Entry> entries(rows.rows());
  for (Index row = 0; row < rows.rows(); ++row) entries[row] = {row, 1, 0, 0};
  ParallelSummaries parts({LeastSquares(sensitivity.columns())}, rows.rows());
  parts.add(rows, entries);
  return std::move(parts.finish().front());
}

}  // namespace

LinearModel solution_of(const LeastSquares& problem) {
  const Columns columns = problem.columns();
  LinearModel model = LinearModel::zero(columns);
  if (problem.penalty() > 0 && columns.targets < 4) {
    problem.solve(model);
    return model;
  }
  if (problem.penalty() > 0) {
    const auto rows = problem.factor().middleRows(1, columns.features);
    parallel_blocks(columns.targets, substitution_strip, work_of(columns.targets, columns),
                    [&](Index first, Index count) {
                      Matrix strip = columns.targets_of(rows).middleCols(first, count);
                      substitute_backward(columns.features_of(rows), strip);
                      model.weights.middleRows(first, count) = strip.transpose();
                    });
  } else {
    model.weights = RidgePath(problem).minimum_norm_weights().transpose();
  }
  for (Index target = 0; target < model.weights.rows(); ++target) {
    model.intercept[target] = problem.intercept(model.weights.row(target).transpose(), target);
  }
  return model;
}

ParallelSummaries::ParallelSummaries(std::vector<LeastSquares> summaries, Index rows)
    : folds_(size_of(summaries)), parts_(std::move(summaries)) {
  // Merging a part costs as much as a third of its width in rows, and it takes memory.
  const Columns columns = parts_.front().columns();
  const Index height = LeastSquares::height(columns);
  Index count = std::max<Index>(folds_, rows >= 2 * height ? 2 : 1);
  while (count < 16 && rows >= 64 * count * height &&
         count * height * columns.padded() < (1 << 21)) {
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
    parallel_for(half, work_of(half * columns.unknowns() / 3, columns),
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
  summarize(ridge, fitted, data);
  solve(ridge, fitted);
}

void summarize(const StandardRidge& ridge, FittedReadout& fitted, const TrainingSet& data) {
  if (fitted.summaries.empty() && !LeastSquares::are_few(data.rows, data.columns)) {
    if (ridge.reg.value_or(0) > 0 && summarize_by_gram(ridge.reg.value_or(0), fitted, data)) return;
    if (!ridge.reg && NormalEquations::pay_for(data.columns) && validate_by_gram(fitted, data))
      return;
  }
  accumulate(ridge, fitted, data);
}

void accumulate(const StandardRidge& ridge, FittedReadout& fitted, const TrainingSet& data) {
  fitted.validation_error.reset();
  fitted.gram.reset();
  while (size_of(fitted.summaries) < (ridge.reg ? 1 : 2))
    fitted.summaries.push_back(LeastSquares::loose(data.columns));
  ParallelSummaries summaries(std::move(fitted.summaries), data.rows);
  data.for_each([&](const Samples& samples) {
    summaries.add(samples.table, samples.entries);
    return true;
  });
  fitted.summaries = summaries.finish();
  if (RowSpace::suits(addresses_of(fitted.summaries))) return;
  parallel_for(size_of(fitted.summaries), work_of(data.rows, data.columns),
               [&](Index half) { fitted.summaries[half].triangulate(); });
}

void choose_penalty(const StandardRidge& ridge, FittedReadout& fitted) {
  const std::vector<LeastSquares>& summaries = fitted.summaries;
  require(size_of(summaries) >= (ridge.reg ? 1 : 2),
          "this fit did not keep what reg=\"auto\" needs");
  if (!ridge.reg && fitted.validation_error) return;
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

void solve(const StandardRidge& ridge, FittedReadout& fitted) {
  const LeastSquares& first = fitted.summaries.at(0);
  if (fitted.summaries.size() == 1 && !first.is_loose() && first.penalty() == ridge.reg) {
    choose_penalty(ridge, fitted);
    fitted.linear = solution_of(first);  // which spares a copy
  } else {
    fitted.linear = RidgeProblem(ridge, fitted).solution();
  }
}

RidgeProblem::RidgeProblem(const StandardRidge& ridge, FittedReadout& fitted,
                           const std::vector<Index>& plain_inputs) {
  const std::vector<const LeastSquares*> summaries = addresses_of(fitted.summaries);
  if (summaries.empty() || !RowSpace::suits(summaries)) {
    choose_penalty(ridge, fitted);
    penalize(fitted);
    return;
  }
  space_ = std::make_shared<RowSpace>(summaries, plain_inputs);
  FittedReadout narrow;
  narrow.summaries.resize(summaries.size());
  parallel_for(size_of(summaries), work_of(summaries[0]->factor().rows(), summaries[0]->columns()),
               [&](Index half) { narrow.summaries[half] = space_->narrowed(*summaries[half]); });
  choose_penalty(ridge, narrow);
  fitted.penalty = narrow.penalty;
  fitted.validation_error = narrow.validation_error;
  penalize(narrow);
}

void RidgeProblem::penalize(FittedReadout& fitted) {
  const std::vector<LeastSquares>& summaries = fitted.summaries;
  const double penalty = fitted.penalty.value_or(0);
  std::shared_ptr<NormalEquations> gram = std::move(fitted.gram);
  if (!gram && summaries[0].penalty() == 0 && NormalEquations::pay_for(summaries[0].columns()) &&
      NormalEquations::would_resolve(penalty, addresses_of(summaries)))
    gram = std::make_shared<NormalEquations>(addresses_of(summaries));
  if (gram) {
    gram->add_penalty(penalty);
    if (std::optional<LeastSquares> whole = gram->factored(0.0)) {
      squares_ = std::move(*whole);
      gram_ = std::move(gram);
      return;
    }
  }
  squares_ = summaries[0];
  squares_.triangulate();
  if (summaries.size() > 1) squares_.merge(summaries[1]);
  squares_.raise_penalty_to(penalty);
}

void RidgeProblem::add(LeastSquares& sensitivity, double weight) {
  if (!space_ && sensitivity.is_loose()) sensitivity = triangle_of(sensitivity);
  LeastSquares rows = space_ ? space_->narrowed(sensitivity) : sensitivity;
  rows.reweight(weight);
  squares_.merge(rows);
  gram_.reset();
}

LinearModel RidgeProblem::solution() const {
  return space_ ? space_->widened(solution_of(squares_)) : solution_of(squares_);
}

Guard RidgeProblem::guard(std::vector<Index> plain_inputs) const {
  if (space_) std::iota(plain_inputs.begin(), plain_inputs.end(), 0);
  return Guard::above(squares_, plain_inputs, space_.get(), gram_.get());
}

}}
