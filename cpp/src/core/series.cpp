#include "core/series.hpp"

#include <cmath>

#include "core/parallel.hpp"
#include "echogate/core/errors.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

constexpr auto transpose_hint =
    "; rows are time steps, so transpose data laid out features by time";

}  // namespace

std::optional<BadValue> find_bad_value(const SeriesView& series, Gaps gaps) {
  for (Index row = 0; row < series.rows(); ++row) {
    if (row % 4096 == 4095) check_interrupt();
    Index suspects = 0;  // counted first, since a loop that cannot end early is vectorised
    for (Index col = 0; col < series.cols(); ++col)
      suspects += std::isfinite(series(row, col)) ? 0 : 1;
    for (Index col = 0; suspects > 0 && col < series.cols(); ++col) {
      const double value = series(row, col);
      if (std::isfinite(value) || (gaps == Gaps::allowed && std::isnan(value))) continue;
      return BadValue{row, col, std::isnan(value) ? "NaN" : "infinity"};
    }
  }
  return {};
}

Matrix SeriesView::to_matrix() const { return Matrix::NullaryExpr(rows_, cols_, *this); }

std::string series_name(const Batch& batch, Index series, std::string_view name) {
  return batch.size() == 1 ? std::string(name) : join(name, "[", series, "]");
}

Index total_rows(const Batch& batch) {
  Index rows = 0;
  for (const SeriesView& series : batch) rows += series.rows();
  return rows;
}

void check_batch(const Batch& batch, std::string_view name, Index cols, Gaps gaps) {
  require(!batch.empty(), name, " is empty: it holds no series");
  if (cols < 0) cols = batch.front().cols();
  for (Index index = 0; index < size_of(batch); ++index) {
    const SeriesView& series = batch[index];
    if (series.rows() == 0 || series.cols() == 0) {
      fail<std::invalid_argument>(series_name(batch, index, name), " is empty: its shape is (",
                                  series.rows(), ", ", series.cols(), ")");
    }
    if (series.cols() != cols) {
      fail<std::invalid_argument>(series_name(batch, index, name), " has ", series.cols(),
                                  " columns, but ", cols, " are expected",
                                  series.rows() == cols ? transpose_hint : "");
    }
    if (const auto bad = find_bad_value(series, gaps)) {
      fail<std::invalid_argument>(series_name(batch, index, name), " contains ", bad->what,
                                  " at row ", bad->row, ", column ", bad->col);
    }
  }
}

void check_row(const SeriesView& row, std::string_view name, Index cols, Gaps gaps) {
  require(row.cols() == cols, name, " has ", row.cols(), " values, but ", cols, " are expected");
  if (const auto bad = find_bad_value(row, gaps)) {
    fail<std::invalid_argument>(name, " contains ", bad->what, " at column ", bad->col);
  }
}

void check_same_rows(const Batch& X, const Batch& other, std::string_view name) {
  require(X.size() == other.size(), "X has ", X.size(), " series, but ", name, " has ",
          other.size());
  for (Index index = 0; index < size_of(X); ++index) {
    const SeriesView& x = X[index];
    const SeriesView& y = other[index];
    if (x.rows() == y.rows()) continue;
    const bool transposed = x.cols() == y.rows() || x.rows() == y.cols() ||
                            (x.cols() == y.cols() && x.cols() > std::max(x.rows(), y.rows()));
    fail<std::invalid_argument>(series_name(X, index, "X"), " has ", x.rows(), " rows, but ",
                                series_name(other, index, name), " has ", y.rows(),
                                transposed ? transpose_hint : "");
  }
}

}}
