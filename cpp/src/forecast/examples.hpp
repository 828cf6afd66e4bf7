#pragma once

#include "forecast/panel.hpp"
#include "member.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Past origins of a panel, and what followed them.
///
/// They are the latest ones of each series, and more of them where the series are few. Beyond a
/// fixed number they are a seeded sample, so that the cost of learning is bounded. Matrices have a
/// row for each origin and a column for each step ahead, in units of the origin's scale.
struct Examples {
  Cases cases;
  std::vector<Index> ends;  ///< How many rows of its series lie before each origin.
  Matrix targets;           ///< The distance from the base path; NaN where there is none to learn.
  Matrix weights;           ///< Turn an error in scales into one in seasonal naive errors.
  Matrix spreads;

  /// The scales of sparse origins over their mean, and 0 for the others.
  Vector sizes;

  /// For each origin, the first step ahead that is recent enough to calibrate intervals on.
  std::vector<Index> first_recent;

  Examples(const Panel& panel, Index horizon, const Recipe& recipe, Random random);
};

}}
