#include "reservoir/runner.hpp"

#include <deque>

#include "forgetting.hpp"
#include "lane_group.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// Below this many steps, probing costs more than cutting could save.
constexpr Index shortest_cut_piece = 800;

struct Plan {
  Index stretch_length;
  Index overlap;  ///< The steps that two runs are expected to need to meet.

  Index shortest() const { return (overlap * 5 / 4) + 8; }

  /// Into how many stretches a piece is cut.
  Index count(const Piece& piece) const {
    return std::min(divide_up(piece.drive.rows(), stretch_length), piece.drive.rows() / shortest());
  }
};

/// How to cut the pieces, if that would fill idle lanes and threads.
std::optional<Plan> plan_cuts(const RunContext& context, const std::vector<Piece>& pieces) {
  const Index lanes = context.reservoir.lanes();
  const Piece* longest = pieces.data();
  Index steps = 0;
  for (const Piece& piece : pieces) {
    steps += piece.drive.rows();
    if (piece.drive.rows() > longest->drive.rows()) longest = &piece;
  }
  const Index length = longest->drive.rows();
  if (context.reservoir.calls_python() || length < shortest_cut_piece ||
      length * 2 * lanes <= steps)
    return {};
  const std::optional<Index> overlap =
      steps_to_forget(context.reservoir, context.scaler, *longest, length / 96);
  if (!overlap) return {};

  // A second group of lanes is worth much overlap; further ones only a little.
  Plan plan{0, *overlap};
  const Index shortest = plan.shortest();
  Index groups = steps / (2 * lanes) >= shortest ? 2 : 1;
  while (groups < 64 && steps / (2 * groups * lanes) >= 8 * shortest) groups *= 2;
  const Index spare_lanes = std::max(lanes / 2, (groups * lanes) - size_of(pieces) + 1);
  plan.stretch_length = std::max(shortest, divide_up(steps, spare_lanes));
  const Index cost_now = length * std::min(size_of(pieces), wide_step_cost);
  if ((plan.stretch_length + *overlap) * wide_step_cost >= cost_now) return {};
  return plan;
}

/// A piece in stretches, and what their two runs record.
class CutPiece {
 public:
  CutPiece(const Reservoir& reservoir, const Piece& piece, const Plan& plan)
      : piece_(piece),
        count_(plan.count(piece)),
        tolerance_(state_tolerance(reservoir)),
        ends_(count_, reservoir.state_size()),
        met_(count_, 0) {
    // A meeting much later than expected shows a spell without forgetting, and does not count.
    const Index deadline = std::min(piece.drive.rows() / count_, (3 * plan.overlap) + 32);
    const Index spacing = std::max<Index>(8, plan.overlap / 8);
    for (Index step = plan.overlap * 3 / 4; step < deadline; step += spacing)
      checkpoints_.push_back(step);
    checkpoints_.push_back(deadline);
    recorded_.resize(count_ * size_of(checkpoints_), reservoir.state_size());
  }

  /// Every stretch, from the piece's start state; its states at the checkpoints are recorded.
  void add_first_runs(std::vector<Stretch>& stretches) {
    for (Index index = 0; index < count_; ++index) {
      Stretch stretch{&piece_, first(index), first(index + 1) - first(index), piece_.start,
                      ends_.row(index).data()};
      if (index > 0) {
        stretch.silent = checkpoints_.front();
        stretch.pauses = checkpoints_;
        stretch.pause = [this, index](Index checkpoint, const Vector& state) {
          std::copy_n(state.data(), state.size(), record(index, checkpoint));
          return false;
        };
      }
      stretches.push_back(std::move(stretch));
    }
  }

  /// The head of each later stretch, from its predecessor's end, until it meets its record.
  void add_second_runs(std::vector<Stretch>& stretches) {
    for (Index index = 1; index < count_; ++index) {
      const auto compare = [this, index](Index checkpoint, const Vector& state) {
        const bool met = states_meet(state, {record(index, checkpoint), state.size()}, tolerance_);
        met_[index] = static_cast<char>(met);
        return met;
      };
      stretches.push_back({&piece_, first(index), checkpoints_.back(), ends_.row(index - 1).data(),
                           nullptr, 0, checkpoints_, compare});
    }
  }

  /// Delivers the end state if every stretch has met, or else asks for a run in order.
  void conclude(std::vector<Stretch>& reruns) const {
    if (std::count(met_.begin(), met_.end(), 1) < count_ - 1) {
      reruns.push_back(whole(piece_));
    } else if (piece_.end != nullptr) {
      std::copy_n(ends_.row(count_ - 1).data(), ends_.cols(), piece_.end);
    }
  }

  static Stretch whole(const Piece& piece) {
    return {&piece, 0, piece.drive.rows(), piece.start, piece.end};
  }

 private:
  Index first(Index stretch) const { return stretch * piece_.drive.rows() / count_; }

  double* record(Index stretch, Index checkpoint) {
    return recorded_.row((stretch * size_of(checkpoints_)) + checkpoint).data();
  }

  const Piece& piece_;
  Index count_;
  double tolerance_;
  Matrix ends_;
  std::vector<char> met_;
  std::vector<Index> checkpoints_;
  Matrix recorded_;
};

}  // namespace

void run(const Reservoir& reservoir, const Scaler& scaler, const std::vector<Piece>& pieces,
         const Destination& destination, const RunOptions& options) {
  if (pieces.empty()) return;
  const RunContext context{reservoir, scaler, destination, options.noise};
  const std::optional<Plan> plan =
      options.time_parallel ? plan_cuts(context, pieces) : std::nullopt;

  std::deque<CutPiece> cut;
  std::vector<Stretch> first_runs;
  std::vector<Stretch> second_runs;
  std::vector<Stretch> reruns;
  for (const Piece& piece : pieces) {
    if (plan && plan->count(piece) > 1) {
      cut.emplace_back(reservoir, piece, *plan).add_first_runs(first_runs);
      cut.back().add_second_runs(second_runs);
    } else {
      first_runs.push_back(CutPiece::whole(piece));
    }
  }
  run_stretches(context, std::move(first_runs));
  run_stretches(context, std::move(second_runs));
  for (const CutPiece& piece : cut) piece.conclude(reruns);
  run_stretches(context, std::move(reruns));
}

}}
