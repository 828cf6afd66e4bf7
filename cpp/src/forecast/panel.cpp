#include "forecast/panel.hpp"

#include <algorithm>
#include <cmath>

#include "core/memory.hpp"
#include "core/parallel.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// Throws unless one series' `part` has this shape and finite values.
void check_part(const Panel& panel, Index index, const char* part, const SeriesView& values,
                Index rows, Index cols, Gaps gaps) {
  if (values.rows() != rows || values.cols() != cols) {
    const bool transposed = values.rows() == cols || values.cols() == rows;
    fail<std::invalid_argument>("the ", part, " of ", panel.label(index), " must have shape (",
                                rows, ", ", cols, "), got (", values.rows(), ", ", values.cols(),
                                ")", transposed ? "; are they transposed?" : "");
  }
  for (Index row = 0; row < rows; ++row) {
    if (row % 4096 == 0) check_interrupt();
    for (Index col = 0; col < cols; ++col) {
      const double value = values(row, col);
      if (std::isfinite(value) || (gaps == Gaps::allowed && std::isnan(value))) continue;
      fail<std::invalid_argument>("the ", part, " of ", panel.label(index), " are ",
                                  std::isnan(value) ? "missing" : "infinite", " at row ", row,
                                  cols > 1 ? join(", column ", col) : "");
    }
  }
}

}  // namespace

std::string Panel::label(Index index) const {
  return names.empty() ? join("series ", index) : join("series '", names[index], "'");
}

void Panel::check() const {
  require(size() > 0, "there is no series to forecast");
  const auto check_count = [&](Index count, const char* part) {
    require(count == 0 || count == size(), "there are ", size(), " series, but ", part, " for ",
            count);
  };
  check_count(size_of(names), "names");
  check_count(size_of(covariates), "covariates");
  check_count(statics.cols() > 0 ? statics.rows() : 0, "static covariates");
  require(statics.cols() == 0 || statics.rows() > 0, "the static covariates have no rows");
  require(covariates.empty() || covariate_count() > 0, "the covariates have no columns");
  for (Index index = 0; index < size(); ++index) {
    const Index rows = series[index].rows();
    check_part(*this, index, "values", series[index], rows, 1, Gaps::allowed);
    if (observed_length(series[index]) == 0) {
      fail<std::invalid_argument>(label(index), " has no value to forecast from");
    }
    if (!covariates.empty()) {
      check_part(*this, index, "covariates", covariates[index], rows, covariate_count(),
                 Gaps::allowed);
    }
    if (statics.cols() > 0 && !statics.row(index).allFinite()) {
      fail<std::invalid_argument>("a static covariate of ", label(index),
                                  " is missing or infinite");
    }
  }
}

void Panel::check_times(Index horizon) const {
  constexpr double latest = 1e13;  // 300,000 years
  require(times.empty() || size_of(times) == size(), "there are ", size(),
          " series, but times for ", times.size());
  for (Index index = 0; index < size_of(times); ++index) {
    const Index rows = series[index].rows() + horizon;
    check_part(*this, index, "times", times[index], rows, 1, Gaps::refused);
    for (Index row = 0; row < rows; ++row) {
      if (std::abs(times[index](row, 0)) <= latest) continue;
      fail<std::invalid_argument>("the times of ", label(index), " must be seconds since 1970");
    }
  }
}

void Panel::check_future(const Batch& future, Index horizon) const {
  if (covariates.empty()) {
    return require(future.empty(), "future covariates were given, but the fit had no covariates");
  }
  require(size_of(future) <= size(), "there are ", size(), " series, but future covariates for ",
          future.size());
  if (size_of(future) < size()) {
    fail<std::invalid_argument>("the future covariates of ", label(size_of(future)),
                                " are missing: pass the next ", horizon, " rows as future");
  }
  for (Index index = 0; index < size(); ++index) {
    check_part(*this, index, "future covariates", future[index], horizon, covariate_count(),
               Gaps::refused);
  }
}

Index observed_length(const SeriesView& series) {
  Index length = series.rows();
  while (length > 0 && std::isnan(series(length - 1, 0))) --length;
  return length;
}

Index first_of_last_values(const SeriesView& series, Index count) {
  Index first = series.rows();
  for (Index row = series.rows() - 1; row >= 0 && count > 0; --row) {
    if (std::isnan(series(row, 0))) continue;
    first = row;
    --count;
  }
  return first;
}

Panel ends_of(const Panel& panel, Index count) {
  Panel ends = panel;
  for (Index index = 0; index < panel.size(); ++index) {
    const Index first = first_of_last_values(panel.series[index], count);
    for (Batch* part : {&ends.series, &ends.covariates, &ends.times}) {
      if (part->empty()) continue;
      SeriesView& view = (*part)[index];
      view = view.middle_rows(first, view.rows() - first);
    }
  }
  return ends;
}

bool has_entry(const Value& record, std::string_view name) {
  const auto& entries = record.as<Value::Record>();
  return std::any_of(entries.begin(), entries.end(),
                     [&](const auto& entry) { return entry.first == name; });
}

History History::of(const Panel& panel) {
  History history{{}, {}, Vector(total_rows(panel.times)), panel.statics, panel.names};
  for (const SeriesView& series : panel.series) history.lengths.push_back(series.rows());
  Index filled = 0;
  for (const SeriesView& times : panel.times) {
    for (Index row = 0; row < times.rows(); ++row) history.times[filled++] = times(row, 0);
  }
  const Index total = total_rows(panel.series);
  history.rows = large_matrix(total, 1 + panel.covariate_count(), "the ends of the series");
  double* next = history.rows.data();
  for (Index index = 0; index < panel.size(); ++index) {
    check_interrupt();
    const SeriesView& series = panel.series[index];
    for (Index row = 0; row < series.rows(); ++row) {
      *next++ = series(row, 0);
      for (Index col = 0; col < panel.covariate_count(); ++col) {
        *next++ = panel.covariates[index](row, col);
      }
    }
  }
  return history;
}

Panel History::panel(Index horizon) const {
  Panel views{{}, {}, statics, names};
  Index first = 0;
  for (const Index length : lengths) {
    require(length > 0 && length <= rows.rows() - first && rows.cols() > 0,
            "the history's lengths do not fit its rows");
    views.series.emplace_back(rows.block(first, 0, length, 1));
    if (rows.cols() > 1)
      views.covariates.emplace_back(rows.block(first, 1, length, rows.cols() - 1));
    if (const Index start = first + (size_of(views.times) * horizon); times.size() > 0) {
      require(length + horizon <= times.size() - start, "the history's times do not fit its rows");
      views.times.emplace_back(times.segment(start, length + horizon));
    }
    first += length;
  }
  return views;
}

}}
