#pragma once

#include "forecast/panel.hpp"
#include "window.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// One series with all that is known about its steps, past and future.
struct SeriesData {
  SeriesView values;
  SeriesView covariates;  ///< No columns, or a row for each value.
  SeriesView future;      ///< The covariates' next rows, if any are known.
  SeriesView times;       ///< No rows, or one for each value and each step of the horizon.

  static SeriesData of(const Panel& panel, const Batch& future, Index index) {
    const auto part = [&](const Batch& batch) {
      return batch.empty() ? SeriesView() : batch[index];
    };
    return {panel.series[index], part(panel.covariates), part(future), part(panel.times)};
  }

  /// NaN where it is not known.
  double covariate(Index row, Index col) const {
    if (row < covariates.rows()) return covariates(row, col);
    return row - covariates.rows() < future.rows() ? future(row - covariates.rows(), col) : gap;
  }

  bool dated() const { return times.rows() > 0; }
  double time(Index row) const { return times(std::min(row, times.rows() - 1), 0); }
};

}}
