#pragma once

#include "core/series.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Calls `visit(value, series, row, col)` on every value, NaN too, but on no row of weight zero.
///
/// Wide data is shared among the team's threads by columns, so a visitor may write only what
/// belongs to its column. One without branches is vectorised along the row.
template <class Visit>
void pass_over_columns(const Batch& batch, const Batch& weights, const Visit& visit) {
  const Index cols = batch.front().cols();
  const Index block = std::max<Index>(64, round_up(divide_up(cols, 4), 8));
  parallel_blocks(cols, block, static_cast<double>(4 * total_rows(batch) * cols),
                  [&](Index first, Index count) {
                    const Visit own = visit;  // whose captures can then stay in registers
                    for (Index series = 0; series < size_of(batch); ++series) {
                      const SeriesView view = batch[series];
                      for (Index row = 0; row < view.rows(); ++row) {
                        if (row % 4096 == 4095) check_interrupt();
                        if (!weights.empty() && weights[series](row, 0) == 0) continue;
                        for (Index col = first; col < first + count; ++col)
                          own(view(row, col), series, row, col);
                      }
                    }
                  });
}

}}
