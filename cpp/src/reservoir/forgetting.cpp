#include "forgetting.hpp"

#include <limits>

#include "core/parallel.hpp"
#include "core/simd.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// Pairs of lanes that start a little apart. Pair 0 gets no input; each other, a part of the piece.
class Twins {
 public:
  Twins(const Reservoir& reservoir, const Scaler& scaler, const Piece& piece)
      : scaler_(scaler),
        series_(piece.drive),
        stepper_(reservoir.stepper(reservoir.lanes())),
        drive_(Matrix::Zero(series_.cols(), reservoir.lanes())),
        first_(reservoir.state_size()),
        second_(reservoir.state_size()) {
    Random random(0);
    for (double& value : second_) value = 0.01 * random.symmetric();
    for (Index pair = 0; pair < pairs(); ++pair) stepper_->set_state(2 * pair, second_.data());
  }

  Index pairs() const { return drive_.cols() / 2; }

  void advance(Index steps) {
    check_interrupt();
    for (const Index last = time_ + steps; time_ < last; ++time_) {
      for (Index lane = 2; lane < drive_.cols(); ++lane) {
        const Index row =
            (((lane / 2 - 1) * series_.rows() / (pairs() - 1)) + time_) % series_.rows();
        for (Index col = 0; col < series_.cols(); ++col) {
          drive_(col, lane) = scaler_.apply(series_(row, col), col);
        }
      }
      stepper_->step(drive_, {});
    }
  }

  Vector distances() {
    Vector distances(pairs());
    for (Index pair = 0; pair < pairs(); ++pair) {
      stepper_->get_state(2 * pair, first_.data());
      stepper_->get_state((2 * pair) + 1, second_.data());
      distances[pair] = (first_ - second_).norm();
    }
    return distances;
  }

 private:
  const Scaler& scaler_;
  SeriesView series_;
  std::unique_ptr<Stepper> stepper_;
  Matrix drive_;
  Vector first_, second_;
  Index time_ = 0;
};

}  // namespace

double state_tolerance(const Reservoir& reservoir) {
  const bool single = reservoir.lanes() == line_size<float>;
  return single ? 16 * std::numeric_limits<float>::epsilon()
                : 64 * std::numeric_limits<double>::epsilon();
}

bool states_meet(const Vector& a, const Eigen::Map<const Vector>& b, double tolerance) {
  if (a.size() == 0) return true;
  const double typical = std::min(1.0, a.cwiseAbs().maxCoeff());
  return ((a - b).array().abs() <= tolerance * a.array().abs().max(typical)).all();
}

std::optional<Index> steps_to_forget(const Reservoir& reservoir, const Scaler& scaler,
                                     const Piece& piece, Index budget) {
  constexpr Index round = 8;
  Twins twins(reservoir, scaler, piece);
  std::vector<Vector> history{twins.distances()};
  const auto driven = [&](const Vector& all) { return all.tail(all.size() - 1).maxCoeff(); };
  const double start = driven(history[0]);
  do {
    twins.advance(round);
    history.push_back(twins.distances());
    if (!(history.back().array() <= 10 * start).all()) return {};
  } while (history.size() < 3 ||
           (round * size_of(history) <= budget && driven(history.back()) > start / 100));

  // The first steps lose the fast modes, so the rate comes from the second half.
  const Index rounds = size_of(history) - 1;
  const Vector& middle = history[rounds / 2];
  const Vector& last = history[rounds];
  const double floor = state_tolerance(reservoir) * start;
  if ((last.array() > floor && last.array() >= middle.array()).any()) return {};
  if (driven(last) <= floor) return round * rounds;
  const Index span = round * (rounds - (rounds / 2));
  const double rate = std::log(driven(last) / driven(middle)) / static_cast<double>(span);
  const double steps = std::log(state_tolerance(reservoir)) / rate;
  if (!(steps > 0 && steps < static_cast<double>(piece.drive.rows()))) return {};
  return std::max(round * rounds, static_cast<Index>(steps));
}

}}
