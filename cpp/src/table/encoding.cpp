#include "table/encoding.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "echogate/core/errors.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// Knots at equal shares of the sorted values. A value that fills more than a bin, as zero often
/// does, counts as one bin, so that the rest of the column keeps its detail.
std::vector<double> place_knots(const std::vector<double>& sorted, Index bins) {
  std::vector<double> distinct;
  std::vector<double> counts;
  for (auto run = sorted.begin(); run != sorted.end();) {
    const auto end = std::upper_bound(run, sorted.end(), *run);
    distinct.push_back(*run);
    counts.push_back(static_cast<double>(end - run));
    run = end;
  }
  if (size_of(distinct) <= bins + 1) return distinct;

  auto bin_mass = static_cast<double>(sorted.size());
  for (int round = 0; round < 10; ++round) {
    double total = 0;
    for (const double count : counts) total += std::min(count, bin_mass);
    bin_mass = total / static_cast<double>(bins);
  }
  std::vector<double> knots{distinct.front()};
  double mass = 0;
  for (Index index = 0; index + 1 < size_of(distinct) && size_of(knots) < bins; ++index) {
    mass += std::min(counts[index], bin_mass);
    if (index > 0 && mass > bin_mass * static_cast<double>(knots.size()))
      knots.push_back(distinct[index]);
  }
  knots.push_back(distinct.back());
  return knots;
}

/// The standard deviation, if the values were normal, from quantiles that outliers do not move.
/// A rare flag, whose quantiles are all the same, gets a height of 1.
double robust_deviation(const std::vector<double>& sorted) {
  const auto range = [&](double tail) {
    const auto skipped = static_cast<Index>(tail * static_cast<double>(sorted.size()));
    return sorted[size_of(sorted) - 1 - skipped] - sorted[skipped];
  };
  const double wide = range(0.05) / 3.29;
  const double narrow = range(0.25) / 1.35;
  if (narrow > 0) return std::min(wide, 4 * narrow);
  return wide > 0 ? wide : range(0);
}

ColumnEncoding encoding_of_numbers(const SeriesView& values, const std::vector<Index>& rows,
                                   Index most_bins, bool standardize) {
  std::vector<double> sorted;
  sorted.reserve(rows.size());
  for (const Index row : rows) {
    if (!std::isnan(values(row, 0))) sorted.push_back(values(row, 0));
  }
  std::sort(sorted.begin(), sorted.end());
  ColumnEncoding encoding;
  encoding.has_gaps = !sorted.empty() && sorted.size() < rows.size();
  encoding.median = sorted.empty() ? 0 : sorted[sorted.size() / 2];
  constexpr double rounding = 1e-14;
  if (sorted.empty() || sorted.back() - sorted.front() <= rounding * std::abs(encoding.median)) {
    encoding.knots = {encoding.median};
    encoding.tells_rows_apart = encoding.has_gaps;
    return encoding;
  }
  encoding.knots = place_knots(sorted, most_bins);
  if (standardize) {
    encoding.center = encoding.median;
    encoding.scale = robust_deviation(sorted);
  }
  return encoding;
}

ColumnEncoding encoding_of_categories(const SeriesView& positions,
                                      const std::vector<std::string>& names,
                                      const std::vector<Index>& rows) {
  std::vector<Index> counts(names.size() + 1);
  for (const Index row : rows) {
    const double position = positions(row, 0);
    ++counts[std::isnan(position) ? size_of(names) : static_cast<Index>(position)];
  }
  std::map<std::string, Index> by_name{{"", counts.back()}};
  for (Index index = 0; index < size_of(names); ++index) by_name[names[index]] += counts[index];

  ColumnEncoding encoding;
  encoding.tells_rows_apart = false;
  for (const auto& [name, count] : by_name) {
    // A category of one row could only be learned by heart. It teaches the unknown one instead.
    if (count < 2) continue;
    constexpr double half_trusted = 10;  // rows
    encoding.categories.push_back(name);
    encoding.reliabilities.push_back(static_cast<double>(count) /
                                     (static_cast<double>(count) + half_trusted));
    encoding.tells_rows_apart = count < size_of(rows);
  }
  return encoding;
}

}  // namespace

ColumnEncoding ColumnEncoding::of(const Table::Column& column, const std::vector<Index>& rows,
                                  Index most_bins, bool standardize) {
  if (column.categories) return encoding_of_categories(column.values, *column.categories, rows);
  return encoding_of_numbers(column.values, rows, most_bins, standardize);
}

Code ColumnEncoding::of_number(double number) const {
  if (std::isnan(number)) return has_gaps ? Code{0, -1} : of_number(median);
  if (knots.size() == 1) return {0, 0};
  // The value levels off smoothly, so that an outlier cannot swamp its row.
  constexpr double limit = 6;
  const double z = std::clamp((number - center) / scale / limit, -1e9, 1e9);
  const auto above = std::upper_bound(knots.begin() + 1, knots.end() - 1, number);
  const double share = std::clamp((number - above[-1]) / (above[0] - above[-1]), 0.0, 1.0);
  return {limit * z / std::sqrt(1 + (z * z)),
          static_cast<double>(above - knots.begin() - 1) + share};
}

Code ColumnEncoding::of_category(const std::string& name) const {
  const auto found = std::lower_bound(categories.begin(), categories.end(), name);
  if (found == categories.end() || *found != name) return {0, 0};
  const Index position = found - categories.begin();
  return {reliabilities[position], static_cast<double>(position)};
}

void ColumnEncoding::check() const {
  const auto rises = [](const auto& items) {
    const auto out_of_order = [](const auto& a, const auto& b) { return !(a < b); };
    return std::adjacent_find(items.begin(), items.end(), out_of_order) == items.end();
  };
  require(rises(knots) && rises(categories) && reliabilities.size() == categories.size() &&
              (knots.empty() || categories.empty()) && scale > 0 && std::isfinite(median),
          "a column's encoding contradicts itself");
}

std::vector<Index> used_columns(const std::vector<ColumnEncoding>& encodings) {
  std::vector<Index> used;
  used.reserve(encodings.size());
  for (Index col = 0; col < size_of(encodings); ++col) {
    if (encodings[col].tells_rows_apart) used.push_back(col);
  }
  if (used.empty() && !encodings.empty()) used.push_back(0);
  return used;
}

Matrix cells_of(const Table& table) {
  Matrix cells = large_matrix(table.rows(), table.cols(), "a copy of X");
  for (Index row = 0; row < table.rows(); ++row) {
    for (Index col = 0; col < table.cols(); ++col) cells(row, col) = table[col].values(row, 0);
  }
  return cells;
}

TableEncoder::TableEncoder(const std::vector<ColumnEncoding>& encodings, const Table& table)
    : encodings_(encodings),
      table_(table),
      used_(used_columns(encodings)),
      codes_(encodings.size()) {
  for (const Index col : used_) {
    const Table::Column& column = table[col];
    const ColumnEncoding& encoding = encodings[col];
    if (column.categories.has_value() != encoding.is_categorical()) {
      fail<std::invalid_argument>("column ", col, " must hold ",
                                  encoding.is_categorical() ? "categories" : "numbers",
                                  ", as it did in fit");
    }
    if (!column.categories) continue;
    codes_[col].reserve(column.categories->size() + 1);
    for (const std::string& name : *column.categories)
      codes_[col].push_back(encoding.of_category(name));
    codes_[col].push_back(encoding.of_category(""));
  }
}

template <class T>
MatrixOf<T> TableEncoder::encode(const std::vector<Index>& rows) const {
  MatrixOf<T> encoded = large_matrix<T>(size_of(rows), 2 * size_of(used_), "the coded table");
  parallel_blocks(
      size_of(rows), 1024, 50 * static_cast<double>(encoded.size()), [&](Index first, Index count) {
        for (Index index = 0; index < size_of(used_); ++index) {
          const Index col = used_[index];
          const std::vector<Code>& codes = codes_[col];
          for (Index row = first; row < first + count; ++row) {
            const double cell = table_[col].values(rows[row], 0);
            const Code code =
                codes.empty()
                    ? encodings_[col].of_number(cell)
                    : codes[std::isnan(cell) ? size_of(codes) - 1 : static_cast<Index>(cell)];
            encoded(row, 2 * index) = static_cast<T>(code.value);
            encoded(row, (2 * index) + 1) = static_cast<T>(code.position);
          }
        }
      });
  return encoded;
}

template MatrixOf<float> TableEncoder::encode(const std::vector<Index>&) const;
template MatrixOf<double> TableEncoder::encode(const std::vector<Index>&) const;

}}
