#include "reservoir/initializers/sampling.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

SparseMatrix with_scaled_columns(SparseMatrix weights, const Several<double>& scaling) {
  scaling.check_count("scaling", weights.cols(), "inputs");
  for (const double scale : scaling) require_not_negative("scaling", scale);
  for (Index entry = 0; entry < weights.nonZeros(); ++entry) {
    weights.valuePtr()[entry] *= scaling.pick(weights.innerIndexPtr()[entry]);
  }
  return weights;
}

}  // namespace

SparseMatrix ScaledRand::draw(Index rows, Index cols, Random& random) const {
  return with_scaled_columns(random_links(rows, cols, density, distribution, random), scaling);
}

SparseMatrix WeightedInit::draw(Index rows, Index cols, Random& random) const {
  require(rows >= cols, "weighted_init needs a unit for each input, but there are ", rows,
          " units and ", cols, " inputs");
  Links links(rows, cols, static_cast<double>(rows));
  for (Index unit = 0; unit < rows; ++unit) {
    links.add(unit, unit * cols / rows, draw_value(distribution, random));
  }
  return with_scaled_columns(links.finish(), scaling);
}

}}
