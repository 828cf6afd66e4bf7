#pragma once

#include "core/series.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The `values` of one row of a batch, from column `first` to before `end`. They are indexed by
/// column, and may be overwritten.
struct RowPart {
  Index series, row;
  Index first, end;
  double* values;
};

/// Calls `visit(part)` on every row whose weight is not zero, in order. Values may be NaN.
///
/// Wide data is shared among the team's threads by columns, so a visitor may write only what
/// belongs to its own. Compilers vectorise its loops only if each tests one condition at most.
template <class Visit>
void pass_over_columns(const Batch& batch, const Batch& weights, const Visit& visit) {
  const Index cols = batch.front().cols();
  const Index block = std::max<Index>(64, round_up(divide_up(cols, 4), 8));
  parallel_blocks(cols, block, static_cast<double>(4 * total_rows(batch) * cols),
                  [&](Index first, Index count) {
                    Vector values(first + count);
                    for (Index series = 0; series < size_of(batch); ++series) {
                      const SeriesView view = batch[series];
                      for (Index row = 0; row < view.rows(); ++row) {
                        if (row % 4096 == 4095) check_interrupt();
                        if (!weights.empty() && weights[series](row, 0) == 0) continue;
                        for (Index col = first; col < first + count; ++col)
                          values[col] = view(row, col);
                        visit(RowPart{series, row, first, first + count, values.data()});
                      }
                    }
                  });
}

}}
