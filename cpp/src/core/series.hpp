#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/parallel.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

Index total_rows(const Batch& batch);

/// For messages: "X" if there is one series, else "X[3]".
std::string series_name(const Batch& batch, Index series, std::string_view name);

/// Calls `visit(value, series, row, col)` on every value but NaN and rows of weight zero.
template <class Visit>
void for_each_value(const Batch& batch, const Batch& weights, const Visit& visit) {
  for (Index series = 0; series < size_of(batch); ++series) {
    const SeriesView view = batch[series];
    for (Index row = 0; row < view.rows(); ++row) {
      if (row % 4096 == 4095) check_interrupt();
      if (!weights.empty() && weights[series](row, 0) == 0) continue;
      for (Index col = 0; col < view.cols(); ++col) {
        const double value = view(row, col);
        if (!std::isnan(value)) visit(value, series, row, col);
      }
    }
  }
}

enum class Gaps { refused, allowed };

struct BadValue {
  Index row, col;
  const char* what;
};

/// The first value that is infinite, or NaN where there may be no gaps.
std::optional<BadValue> find_bad_value(const SeriesView& series, Gaps gaps);

/// Throws std::invalid_argument unless the batch has series, each with rows and with `cols`
/// columns (or, if that is negative, as many as the first), and every value is finite. `gaps`
/// says whether NaN may mark a missing value. Messages call the data `name`, and give the place.
void check_batch(const Batch& batch, std::string_view name, Index cols = -1,
                 Gaps gaps = Gaps::refused);

/// The same for one row of `cols` values. It allocates nothing unless it throws.
void check_row(const SeriesView& row, std::string_view name, Index cols, Gaps gaps = Gaps::refused);

/// Throws std::invalid_argument unless `other` has the series and rows of `X`.
void check_same_rows(const Batch& X, const Batch& other, std::string_view name);

}}
