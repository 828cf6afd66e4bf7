#pragma once

#include "echogate/core/random.hpp"
#include "echogate/table/table.hpp"

// Which rows a fit learns from, and which of them each network holds out.

namespace echogate { inline namespace ECHOGATE_ABI {

/// The arguments of a fit, and the rows of them that count.
struct TableRows {
  const Table& X;
  SeriesView y;
  SeriesView context;        ///< Without columns if there is none.
  SeriesView sample_weight;  ///< The same.

  /// Sorted by their content, so that a fit does not depend on the order in which they came.
  /// Rows of weight zero are left out. A few copies of a row become one row of their total weight:
  /// if they fell on both sides of a split, learning them by heart would look like skill. Many
  /// copies stay apart, as they mark a table whose new rows will repeat the old.
  std::vector<Index> rows;
  std::vector<double> weights;  ///< One for each of `rows`.

  /// Throws std::invalid_argument if the arguments do not fit each other, or are not finite.
  TableRows(const Table& table, const SeriesView& targets,
            const std::optional<SeriesView>& given_context,
            const std::optional<SeriesView>& given_weights);

  Index size() const { return size_of(rows); }

  /// The weights of all rows, as `Moments` and `Extremes` take them.
  Batch given_weights() const { return sample_weight.cols() > 0 ? Batch{sample_weight} : Batch{}; }
};

/// Positions in `TableRows::rows`.
struct Split {
  std::vector<Index> training, held_out;
};

/// Holds out a `fraction` of the rows `count` times: other rows each time, while there are any, and
/// each time evenly spread over the classes, or over the first target's values.
std::vector<Split> split_rows(const TableRows& set, double fraction, Index count, Random random);

}}
