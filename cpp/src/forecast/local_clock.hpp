#pragma once

#include "recipe.hpp"
#include "series_data.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// A series laid out by its local clock, so that a daily pattern stays in phase when that changes.
///
/// A skipped hour becomes a gap, and a repeated one keeps its later value. A series that repeats
/// better from day to day in real time, as the sun does, stays as it is.
class LocalSeries {
 public:
  LocalSeries(const SeriesData& data, Index horizon, const Recipe& recipe);
  LocalSeries(LocalSeries&&) = default;  // the views follow the matrices' storage
  LocalSeries& operator=(LocalSeries&&) = default;

  const SeriesData& data() const { return data_; }

  /// Which of the steps ahead on the local clock is this one in real time.
  Index local_step(Index step) const { return steps_.empty() ? step : steps_[step]; }

  /// How many steps of the local clock the horizon reaches into.
  Index steps_ahead() const { return steps_ahead_; }

 private:
  SeriesData data_;
  Matrix past_, future_;
  Vector times_;
  std::vector<Index> steps_;
  Index steps_ahead_;
};

}}
