#pragma once

#include <limits>

#include "core/series.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

using Values = ArrayOf<double>;

inline constexpr double gap = std::numeric_limits<double>::quiet_NaN();
inline constexpr double unbounded = std::numeric_limits<double>::infinity();
inline constexpr double tiny = 1e-300;

/// The mean of these sizes, which a few huge ones hardly raise.
double usual_size(const Values& sizes);

/// The median; of an even count, the greater of the two middle values.
double median_of(Values values);

/// Gaps filled linearly, and flat at the ends; zeros if there is no value at all.
Values filled(Values values);

inline Values differences(const Values& values) {
  return values.tail(values.size() - 1) - values.head(values.size() - 1);
}

/// Part of a column, divided by a `unit` that brings it into (-2, 2), so that its squares neither
/// overflow nor vanish.
struct Window {
  Values values;  ///< NaN at gaps.
  double unit = 1;

  /// In the caller's units. What lies beyond is taken for a recording error, and is a gap.
  double lowest = -unbounded;
  double highest = unbounded;

  Window(const SeriesView& series, Index col, Index first, Index count,
         bool may_be_explained = false);
};

}}
