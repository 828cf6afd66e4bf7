#include <algorithm>

#include "core/parallel.hpp"
#include "core/product.hpp"
#include "readout/guard.hpp"
#include "readout/normal_equations.hpp"
#include "readout/ridge.hpp"
#include "readout/row_space.hpp"
#include "readout/substitution.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {
constexpr Index witnesses_per_rung = 4;

/// The penalties above the readout's: up to four in equal ratios to 1e-4 of the features' energy,
/// and one under which little is left but the linear model.
std::vector<double> penalty_ladder(double lowest, double energy) {
  const double span = 1e-4 * energy / lowest;
  const int count = static_cast<int>(std::clamp(std::round(std::log10(span) / 2), 0.0, 4.0));
  std::vector<double> ladder;
  for (int rung = 1; rung <= count; ++rung)
    ladder.push_back(lowest * std::pow(span, static_cast<double>(rung) / count));
  ladder.push_back(std::max(3e-2 * energy, 10 * lowest));
  return ladder;
}

/// Takes out of a model the inputs whose effect is within four standard errors of nothing. One that
/// hardly varied in training could otherwise carry a chance weight a long way.
void drop_idle_inputs(LinearModel& model, const LeastSquares& problem,
                      const std::vector<Index>& inputs) {
  const Columns columns = problem.columns();
  const Matrix& factor = problem.factor();
  if (factor(0, 0) == 0) return;
  std::vector<double> spreads;
  spreads.reserve(inputs.size());
  for (const Index input : inputs)
    spreads.push_back(factor.col(1 + input).tail(factor.rows() - 1).norm());
  for (Index k = 0; k < columns.targets; ++k) {
    const double error = problem.residual(k) / std::abs(factor(0, 0));
    for (Index index = 0; index < size_of(inputs); ++index) {
      double& weight = model.weights(k, inputs[index]);
      if (std::abs(weight) * spreads[index] < 4 * error) weight = 0;
    }
    model.intercept[k] = problem.intercept(model.weights.row(k).transpose(), k);
  }
}

/// R^-1 g for random signs g, with the intercept that centres the features.
LinearModel probes_of(const LeastSquares& problem) {
  const Index size = problem.columns().features;
  const Matrix& factor = problem.factor();
  Random random(0);
  Matrix solved(size, Guard::probe_count);
  for (Index row = size - 1; row >= 0; --row) {
    // The signs of a factor's rows depend on the order of its merges, and the probes must not.
    for (double& value : solved.row(row))
      value = std::copysign(1, factor(1 + row, 1 + row)) * random.sign();
  }
  substitute_backward(factor.block(1, 1, size, size), solved);
  LinearModel probes{solved.transpose(), Vector::Zero(Guard::probe_count)};
  for (Index probe = 0; factor(0, 0) != 0 && probe < Guard::probe_count; ++probe) {
    probes.intercept[probe] =
        -probes.weights.row(probe).dot(factor.row(0).segment(1, size)) / factor(0, 0);
  }
  return probes;
}

/// A problem under further penalties, which for a large one come from its Gram matrix if they can.
class Penalizer {
 public:
  Penalizer(const LeastSquares& problem, const std::vector<Index>& plain_inputs,
            const NormalEquations* gram)
      : problem_(problem), plain_inputs_(plain_inputs), gram_(gram) {
    if (gram == nullptr && NormalEquations::pay_for(problem.columns()))
      gram_ = &made_.emplace(std::vector{&problem});
  }
  Penalizer(const Penalizer&) = delete;
  Penalizer& operator=(const Penalizer&) = delete;

  /// The plain inputs get next to none of the penalty.
  LeastSquares with(double penalty) const {
    Vector penalties = Vector::Constant(problem_.columns().features, penalty);
    for (const Index feature : plain_inputs_) penalties[feature] *= 1e-9;
    if (gram_ != nullptr && gram_->resolves(penalty)) {
      const double least = gram_->least_penalty();
      std::optional<LeastSquares> raised = gram_->factored(penalties);
      const auto is_resolved = [&](Index feature) {  // unless the inputs are collinear
        return std::pow(raised->factor()(1 + feature, 1 + feature), 2) >= least;
      };
      if (raised && std::all_of(plain_inputs_.begin(), plain_inputs_.end(), is_resolved))
        return std::move(*raised);
    }
    LeastSquares raised = problem_;
    raised.add_penalties(penalties);
    return raised;
  }

 private:
  const LeastSquares& problem_;
  const std::vector<Index>& plain_inputs_;
  std::optional<NormalEquations> made_;
  const NormalEquations* gram_;
};

/// Takes a guard from the coordinates of a space to all the features. No training row reaches
/// outside the space, so there a rung's triangle is the root of its penalty alone.
void widen(Guard& guard, const RowSpace& space, const std::vector<double>& penalties) {
  Random random(1);
  const Matrix outside = space.outside(
      Matrix::NullaryExpr(Guard::probe_count, space.features(), [&] { return random.sign(); }));
  for (Index rung = 0; rung < size_of(guard.probes); ++rung) {
    guard.probes[rung] = space.widened(guard.probes[rung]);
    guard.probes[rung].weights += outside / std::sqrt(penalties[rung]);
  }
  for (LinearModel& fallback : guard.fallbacks) fallback = space.widened(fallback);
}

/// For each rung, the few most novel of the rows that it is shown.
class NoveltyRecords {
 public:
  explicit NoveltyRecords(const std::vector<LinearModel>& probes)
      : weights_(probes.front().weights.cols(), size_of(probes) * Guard::probe_count),
        intercept_(weights_.cols()),
        squares_(Matrix::Constant(size_of(probes), witnesses_per_rung, -1)),
        rows_(Matrix::Zero(squares_.size(), weights_.rows())) {
    for (Index rung = 0; rung < size_of(probes); ++rung) {
      weights_.middleCols(rung * Guard::probe_count, Guard::probe_count) =
          probes[rung].weights.transpose();
      intercept_.segment(rung * Guard::probe_count, Guard::probe_count) = probes[rung].intercept;
    }
  }

  /// Shows them the rows `row_of(0)` to `row_of(count - 1)` of `features`, which rise.
  template <class RowOf>
  void show(const ConstMatrixRef<double>& features, Index count, const RowOf& row_of) {
    if (count == 0) return;
    Matrix probed(row_of(count - 1) + 1, weights_.cols());
    parallel_blocks(probed.rows(), 240, static_cast<double>(probed.rows() * weights_.size()) / 4,
                    [&](Index first, Index rows) {
                      multiply_and_shift<double>(probed.middleRows(first, rows),
                                                 features.middleRows(first, rows), weights_,
                                                 intercept_.data());
                    });
    for (Index index = 0; index < count; ++index) {
      const Index row = row_of(index);
      for (Index rung = 0; rung < squares_.rows(); ++rung) {
        const double square =
            probed.row(row).segment<Guard::probe_count>(rung * Guard::probe_count).squaredNorm();
        double* const kept = &squares_(rung, 0);
        double* const least = std::min_element(kept, kept + witnesses_per_rung);
        if (!(square > *least) || std::count(kept, kept + witnesses_per_rung, square) > 0) continue;
        *least = square;
        rows_.row(least - squares_.data()) = features.row(row);
      }
    }
  }

  double largest(Index rung) const {
    return std::sqrt(std::max(squares_.row(rung).maxCoeff(), 0.0));
  }

  Matrix rows() const {
    Matrix found((flat(squares_) >= 0).count(), rows_.cols());
    for (Index slot = 0, next = 0; slot < rows_.rows(); ++slot) {
      if (squares_.data()[slot] >= 0) found.row(next++) = rows_.row(slot);
    }
    return found;
  }

 private:
  Matrix weights_;
  Vector intercept_;
  Matrix squares_;  ///< A row for each rung; -1 marks a free place.
  Matrix rows_;
};

}  // namespace

Guard Guard::above(const LeastSquares& problem, const std::vector<Index>& plain_inputs,
                   const RowSpace* space, const NormalEquations* gram) {
  const Columns columns = problem.columns();
  const double energy = std::max(problem.energy(), 1e-200);
  const double lowest = std::max(problem.penalty(), 1e-30 * energy);
  std::vector<double> ladder = penalty_ladder(std::max(lowest, 1e-20 * energy), energy);
  ladder.insert(ladder.begin(), lowest);
  const Index rungs = size_of(ladder);

  std::optional<LeastSquares> floored;
  if (lowest > problem.penalty()) floored.emplace(problem).raise_penalty_to(lowest);
  const LeastSquares& base = floored ? *floored : problem;
  const Penalizer penalizer(base, plain_inputs, floored ? nullptr : gram);

  Guard guard{
      std::vector<LinearModel>(rungs), Vector(rungs), std::vector<LinearModel>(rungs - 1), {}};
  const auto measure = [&](Index rung, const LeastSquares& raised) {
    guard.probes[rung] = probes_of(raised);
    guard.errors[rung] = raised.factor().row(columns.unknowns()).norm() + 1e-100;
  };
  const double work =
      static_cast<double>(rungs * columns.padded()) * std::pow(columns.unknowns(), 2) / 3;
  parallel_for(rungs, work, [&](Index task) {
    const Index rung = rungs - 1 - task;  // the cheap one last
    if (rung == 0) return measure(rung, base);
    const LeastSquares raised = penalizer.with(ladder[rung] - lowest);
    guard.fallbacks[rung - 1] = solution_of(raised);
    if (task == 0) drop_idle_inputs(guard.fallbacks.back(), raised, plain_inputs);
    measure(rung, raised);
  });
  const auto targets = columns.targets_of(problem.factor()).middleRows(1, columns.unknowns());
  guard.errors /= (targets.norm() + 1e-100) * tolerable_error;
  if (space != nullptr) widen(guard, *space, ladder);
  return guard;
}

void Guard::calibrate(const Matrix& known, const TrainingSet* data) {
  constexpr double margin = 1.5;
  NoveltyRecords records(probes);
  records.show(known, known.rows(), [](Index row) { return row; });
  if (data != nullptr) {
    data->for_each([&](const Samples& samples) {
      records.show(samples.columns.features_of(samples.table), size_of(samples.entries),
                   [&](Index index) { return samples.entries[index].row; });
      return true;
    });
  }
  for (Index rung = 0; rung < size_of(probes); ++rung) {
    // Where all rows are alike there is nothing to scale by, and any difference is novel.
    const double largest = records.largest(rung) > 1e-12 ? margin * records.largest(rung) : 1;
    probes[rung].weights /= largest;
    probes[rung].intercept /= largest;
    // The probes are most of a saved model, and values that are floats take half the room.
    if (rung > 0 && float_rounding_of(probes[rung].weights) < 1e-3)
      probes[rung].weights = probes[rung].weights.cast<float>().cast<double>();
  }
  witnesses = records.rows();
}

bool Guard::has_shape(Columns columns) const {
  const auto all_have = [](const std::vector<LinearModel>& models, Columns shape) {
    return std::all_of(models.begin(), models.end(),
                       [&](const LinearModel& model) { return model.has_shape(shape); });
  };
  return !fallbacks.empty() && probes.size() == fallbacks.size() + 1 &&
         errors.size() == size_of(probes) && errors.allFinite() &&
         all_have(probes, {columns.features, probe_count}) && all_have(fallbacks, columns) &&
         (witnesses.rows() == 0 || witnesses.cols() == columns.features) && witnesses.allFinite();
}

}}
