#include "reservoir/initializers/sampling.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

SparseMatrix with_scaled_columns(SparseMatrix weights, const Several<OrAuto<double>>& scaling) {
  Several<double> gains;
  for (const auto& scale : scaling)
    require_not_negative("scaling", gains.emplace_back(given(scale, "scaling")));
  scale_columns(weights, gains);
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
