#include "table/table_rows.hpp"

#include <algorithm>
#include <numeric>

#include "core/series.hpp"
#include "echogate/core/errors.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {
namespace {

/// Orders rows by all that they hold: numbers by size, categories by name, and gaps first.
class RowOrder {
 public:
  explicit RowOrder(const TableRows& set) : set_(set) {}

  /// Negative, zero or positive, as row `a` comes before `b`, equals it or comes after it.
  int compare(Index a, Index b) const {
    for (const SeriesView* part : {&set_.y, &set_.context}) {
      for (Index col = 0; col < part->cols(); ++col) {
        if (const int order = compare_numbers((*part)(a, col), (*part)(b, col))) return order;
      }
    }
    for (Index col = 0; col < set_.X.cols(); ++col) {
      const Table::Column& column = set_.X[col];
      const double left = column.values(a, 0);
      const double right = column.values(b, 0);
      int order = compare_numbers(left, right);
      if (order != 0 && column.categories && !std::isnan(left + right)) {
        const std::vector<std::string>& names = *column.categories;
        order = names[static_cast<Index>(left)].compare(names[static_cast<Index>(right)]);
      }
      if (order != 0) return order;
    }
    return 0;
  }

 private:
  static int compare_numbers(double a, double b) {
    if (std::isnan(a) || std::isnan(b)) return (std::isnan(b) ? 1 : 0) - (std::isnan(a) ? 1 : 0);
    return (a > b ? 1 : 0) - (a < b ? 1 : 0);
  }

  const TableRows& set_;
};

}  // namespace

TableRows::TableRows(const Table& table, const SeriesView& targets,
                     const std::optional<SeriesView>& given_context,
                     const std::optional<SeriesView>& given_weights)
    : X(table),
      y(targets),
      context(given_context.value_or(SeriesView())),
      sample_weight(given_weights.value_or(SeriesView())) {
  require(X.rows() > 0, "X is empty: it has shape (0, ", X.cols(), ")");
  const auto check = [&](const SeriesView& part, const char* name, Index cols) {
    check_batch({part}, name, cols);
    require(part.rows() == X.rows(), "X has ", X.rows(), " rows, but ", name, " has ", part.rows(),
            part.rows() == X.cols() || part.cols() == X.rows()
                ? "; rows are samples, so transpose X"
                : "");
  };
  check(y, "y", -1);
  if (given_context) check(context, "context", -1);
  if (given_weights) check(sample_weight, "sample_weight", 1);

  const auto weight_of = [&](Index row) { return given_weights ? sample_weight(row, 0) : 1; };
  std::vector<Index> sorted;
  sorted.reserve(X.rows());
  for (Index row = 0; row < X.rows(); ++row) {
    require(weight_of(row) >= 0, "sample_weight must not be negative, got ", weight_of(row),
            " at row ", row);
    if (weight_of(row) > 0) sorted.push_back(row);
  }
  require(!sorted.empty(), "sample_weight is zero for all rows");
  const RowOrder order(*this);
  Index comparisons = 0;
  std::stable_sort(sorted.begin(), sorted.end(), [&](Index a, Index b) {
    if (++comparisons % 65536 == 0) check_interrupt();
    return order.compare(a, b) < 0;
  });

  constexpr Index few_copies = 5;
  for (auto first = sorted.begin(); first != sorted.end();) {
    const auto end = std::find_if(first + 1, sorted.end(),
                                  [&](Index row) { return order.compare(*first, row) != 0; });
    for (auto copy = first; copy != end; ++copy) {
      if (copy == first || end - first > few_copies) {
        rows.push_back(*copy);
        weights.push_back(0);
      }
      weights.back() += weight_of(*copy);
    }
    first = end;
  }
}

std::vector<Split> split_rows(const TableRows& set, double fraction, Index count, Random random) {
  std::vector<Index> order(set.size());
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  const auto target = [&](Index position) { return set.y(set.rows[position], 0); };
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return target(a) < target(b); });

  // A split takes the rows at which a running count, of `held_out` in all, passes a whole number.
  // The next one starts a row further on.
  const Index rows = set.size();
  const auto held_out = static_cast<Index>(fraction * static_cast<double>(rows));
  const Index start = random.below(rows);
  std::vector<Split> splits(count);
  for (Index index = 0; index < count; ++index) {
    for (Index rank = 0; rank < rows; ++rank) {
      const bool passes = (rank + start + index) * held_out % rows < held_out;
      (passes ? splits[index].held_out : splits[index].training).push_back(order[rank]);
    }
  }
  return splits;
}

}}
