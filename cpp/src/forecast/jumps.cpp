#include "jumps.hpp"

#include <algorithm>
#include <cmath>

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// The smallest jump, in units of the usual difference between a change and that of a cycle before.
constexpr double least_jump = 10;

/// A level shift needs this many values after it. With fewer it may yet prove a shock, so it is
/// left to the smoothers of the level.
constexpr Index values_to_confirm = 3;

struct Jump {
  Index step;  ///< The first at the new level.
  double size;
};

std::vector<Jump> find_jumps(const Values& changes, Index cycle) {
  const Index pairs = changes.size() - cycle;
  const Values sizes = (changes.tail(pairs) - changes.head(pairs)).abs();
  const double usual = usual_size(sizes);
  std::vector<Jump> jumps;
  if (2 * (sizes <= 1e-3 * usual).count() > pairs) return jumps;  // a series of pulses
  const double limit = least_jump * usual;
  if ((sizes > 0.6 * limit).count() > 8 + (pairs / 100)) return jumps;  // too many to be one-offs
  for (Index step = 0; step < changes.size(); ++step) {
    double least = unbounded;
    double most = -unbounded;
    double sum = 0;
    double seen = 0;
    for (const Index other : {step - cycle, step + cycle, step - (2 * cycle), step + (2 * cycle)}) {
      if (other < 0 || other >= changes.size()) continue;
      const double excess = changes[step] - changes[other];
      least = std::min(least, excess);
      most = std::max(most, excess);
      if (least < limit && most > -limit) break;
      sum += excess;
      seen += 1;
    }
    if (seen > 1 && (least >= limit || most <= -limit)) jumps.push_back({step + 1, sum / seen});
  }
  return jumps;
}

/// Counts the steps after a jump (`direction` 1) or before it (-1) until two thirds of it are
/// undone, net of the seasonal change. Returns `reach + 1` if that takes more than `reach`.
Index steps_until_undone(const Values& changes, const Jump& jump, Index cycle, Index direction,
                         Index reach) {
  double left = jump.size;
  for (Index distance = 1; distance <= reach; ++distance) {
    const Index step = jump.step - 1 + (direction * distance);
    if (step < 0 || step >= changes.size()) break;
    const Index other = step >= cycle ? step - cycle : step + cycle;
    if (cycle > 1 && other == jump.step - 1) break;
    left += changes[step] - (cycle > 1 ? changes[other] : 0);
    if (left / jump.size < 1.0 / 3) return distance;
  }
  return reach + 1;
}

/// Whether a shift is multiplicative: the changes after it have grown or shrunk with the level.
/// With too few values to tell, it chooses the form that makes the earlier changes smaller.
bool scales_changes(const Values& changes, const Jump& shift, Index cycle, double ratio) {
  const Index after = std::min(changes.size() - shift.step, std::max<Index>(cycle, 12));
  const Index back = round_up(after + 1, cycle);
  if (after < 5 || shift.step < back) return ratio < 1;
  const double growth = (changes.segment(shift.step, after).abs().sum() + tiny) /
                        (changes.segment(shift.step - back, after).abs().sum() + tiny);
  return std::abs(std::log(growth / ratio)) < std::abs(std::log(growth));
}

}  // namespace

void remove_jumps(Decomposition& parts, Index season_length) {
  const Index count = parts.count();
  if (count < std::max<Index>(3 * season_length, 12)) return;
  const Values whole = filled(parts.rest);
  const Values changes = differences(whole);
  const std::vector<Jump> jumps = find_jumps(changes, season_length);
  const Index longest_shock = std::max<Index>(season_length / 2, 3);
  Index handled = 0;
  for (const Jump& jump : jumps) {
    if (jump.step <= handled) continue;
    const Index reach = std::max<Index>(season_length, 6);
    const Index later = steps_until_undone(changes, jump, season_length, 1, reach);
    const Index earlier = steps_until_undone(changes, jump, season_length, -1, reach);
    if (later <= std::min(earlier, longest_shock)) {
      parts.rest.segment(jump.step, later) = gap;
      handled = jump.step + later;
    } else if (earlier <= longest_shock) {
      parts.rest.segment(jump.step - earlier, earlier) = gap;
    } else if (std::min(earlier, later) > reach && count - jump.step >= values_to_confirm) {
      const double ratio = whole[jump.step] / (whole[jump.step] - jump.size);
      Component shift = Component::none(size_of(parts.rows));
      if (whole.minCoeff() > 0 && ratio > 0 && std::isfinite(ratio) &&
          scales_changes(changes, jump, season_length, ratio)) {
        shift.factor.head(jump.step) = 1 / ratio;
      } else {
        shift.offset.head(jump.step) = -jump.size;
      }
      parts.remove(shift);
    }
  }
}

}}
