#include "model/lyapunov.hpp"

#include "core/memory.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

namespace {

/// Makes the rows orthonormal by Gram-Schmidt, twice over, and returns the lengths that were left.
/// A row of which nothing is left gets a random direction.
Vector orthonormalize(Matrix& rows, Random& random) {
  Vector lengths(rows.rows());
  for (Index index = 0; index < rows.rows(); ++index) {
    auto row = flat(rows.row(index));
    const auto rest = [&] {
      for (Index earlier = 0; earlier < 2 * index; ++earlier) {
        const auto other = flat(rows.row(earlier % index));
        row -= (other * row).sum() * other;
      }
      return std::sqrt(row.square().sum());
    };
    double length = lengths[index] = rest();
    while (length < 1e-100) {
      for (double& value : row) value = random.symmetric();
      length = rest();
    }
    row /= length;
  }
  return lengths;
}

/// A point on a closed loop, and the directions in which its twins lie.
class Twins {
 public:
  Twins(const LoopModel& model, const LoopWiring& wiring, Loop start, Index count)
      : model_(model), wiring_(wiring), start_(start), random_(0) {
    start.steps = 1;
    const Index size = model.state_size + size_of(wiring.fed);
    require(count >= 1 && count <= size, "n_exponents must be from 1 to ", size,
            ", the size of the closed loop's state, got ", count);
    points_ = large_matrix(1 + count, size, "the directions of the exponents");
    points_.row(0) = ends_of(model, wiring, {start}).leftCols(size);
    directions_ = Matrix::Zero(count, size);
    orthonormalize(directions_, random_);
    units_ = Vector::Ones(size);
    units_.tail(size_of(wiring.fed)) = model.units->scale.head(size_of(wiring.fed));
  }

  /// Moves on, and returns the logarithm of the growth along each direction.
  Vector advance(Index steps) {
    constexpr double distance = 1e-7;
    for (Index twin = 0; twin < directions_.rows(); ++twin)
      flat(points_.row(1 + twin)) =
          flat(points_.row(0)) + (distance * flat(directions_.row(twin)) * flat(units_));
    Matrix inputs(points_.rows(), model_.inputs);
    std::vector<Loop> loops(points_.rows(), start_);
    for (Index index = 0; index < points_.rows(); ++index) {
      for (Index k = 0; k < size_of(wiring_.fed); ++k)
        inputs(index, wiring_.fed[k]) = points_(index, model_.state_size + k);
      for (Index k = 0; k < size_of(wiring_.known); ++k)
        inputs(index, wiring_.known[k]) = start_.known(time_, k);
      Loop& loop = loops[index];
      loop.given = inputs.row(index);
      loop.silent = steps - 1;
      loop.steps = 1;
      loop.state = &points_(index, 0);
      if (!wiring_.known.empty()) loop.known = start_.known.middle_rows(time_ + 1, steps - 1);
    }
    points_ = ends_of(model_, wiring_, loops).leftCols(points_.cols());
    time_ += steps;
    for (Index twin = 0; twin < directions_.rows(); ++twin)
      flat(directions_.row(twin)) =
          (flat(points_.row(1 + twin)) - flat(points_.row(0))) / (distance * flat(units_));
    return orthonormalize(directions_, random_).array().max(1e-16).log();
  }

  Index time() const { return time_; }

 private:
  const LoopModel& model_;
  const LoopWiring& wiring_;
  Loop start_;
  Random random_;
  Matrix points_;  ///< A row for the loop itself, and one for each twin.
  Matrix directions_;
  Vector units_;
  Index time_ = 0;
};

}  // namespace

Vector lyapunov_spectrum_of(const LoopModel& model, const LoopWiring& wiring,
                            const std::vector<Loop>& starts, const SpectrumOptions& options) {
  const auto [count, steps, dt] = options;
  require(steps >= 10, "n_steps must be at least 10, got ", steps);
  require(starts.size() == 1, "a spectrum follows one closed loop, but there are ", starts.size(),
          " series");
  require(std::isfinite(dt) && dt > 0, "dt must be positive, got ", dt);
  // The twins' short runs would not notice a slow blow-up.
  run_loops_or_throw(model, wiring, starts, [](Index, Index, Running&, Index) { return true; });
  Twins twins(model, wiring, starts.front(), count);
  Vector sums = Vector::Zero(count);
  Index counted = 0;
  // The first tenth only turns the directions. The interval keeps every growth within about e^3,
  // beyond which differences would be bent by the nonlinearity, or lost in rounding.
  for (Index interval = 1; twins.time() < steps - 1;) {
    interval = std::min(interval, steps - 1 - twins.time());
    const Vector growth = twins.advance(interval);
    if (twins.time() > steps / 10) {
      sums += growth;
      counted += interval;
    }
    const double most = growth.cwiseAbs().maxCoeff();
    interval = std::clamp<Index>(most > 3 ? interval / 2 : interval + (most < 2 ? 1 : 0), 1, 32);
  }
  std::sort(sums.begin(), sums.end(), std::greater<>());
  return sums / (static_cast<double>(counted) * dt);
}

FittedESN in_double_precision(FittedESN model) {
  if (std::exchange(model.options.dtype, Precision::float64) == Precision::float64) return model;
  for (FittedESN::Member& member : model.members) {
    member.reservoir = Reservoir(model.options, model.first_feedback_col(),
                                 member.reservoir.weights(), model.feedback_size());
  }
  return model;
}

}}
