#include "reservoir/initializers/sampling.hpp"

#include "echogate/core/errors.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// Links from each of the first `count` units to the next one around the ring.
Links chain(const char* kind, Index rows, Index cols, Index count, double weight) {
  require_square(kind, rows, cols);
  Links links(rows, cols, 2 * static_cast<double>(rows));
  for (Index unit = 0; unit < count; ++unit) links.add((unit + 1) % rows, unit, weight);
  return links;
}

}  // namespace

SparseMatrix SimpleCycle::draw(Index rows, Index cols, Random& /*random*/) const {
  return chain(kind, rows, cols, rows, weight).finish();
}

SparseMatrix CycleJumps::draw(Index rows, Index cols, Random& /*random*/) const {
  Links links = chain(kind, rows, cols, rows, cycle_weight);
  require(jump_size >= 2 && jump_size <= (rows - 1) / 2,
          "jump_size must be at least 2 and less than half of the ", rows, " units, got ",
          jump_size);
  for (Index unit = 0; unit + jump_size <= rows; unit += jump_size) {
    links.add((unit + jump_size) % rows, unit, jump_weight);
    links.add(unit, (unit + jump_size) % rows, jump_weight);
  }
  return links.finish();
}

SparseMatrix DelayLine::draw(Index rows, Index cols, Random& /*random*/) const {
  Links links = chain(kind, rows, cols, rows - 1, weight);
  for (Index unit = 0; unit + 1 < rows; ++unit) links.add(unit, unit + 1, backward_weight);
  return links.finish();
}

}}
