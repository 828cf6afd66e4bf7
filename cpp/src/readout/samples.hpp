#pragma once

#include <functional>
#include <vector>

#include "echogate/core/random.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The columns of a least-squares table: the constant, the features, the targets, then zeros up
/// to a whole cache line. The constant is 1, or 0 for a fit without an intercept.
struct Columns {
  Index features = 0;
  Index targets = 0;

  Index unknowns() const { return 1 + features; }
  Index used() const { return 1 + features + targets; }
  Index padded() const { return round_up(used(), 8); }
};

/// Some training rows. Targets are scaled to about unit size.
struct Samples {
  /// A row of the table that counts in the fit.
  struct Entry {
    Index row;
    double weight;  ///< Positive.
    Index series;   ///< Counted from the first one that the model ever saw.
    Index step;     ///< Within its series, counted from the end of the washout.

    /// Which half of the data it is in, for cross-validation. Halves take turns in blocks of
    /// time, so that neighbouring rows, which are near copies, stay together. A row's half does
    /// not depend on how much data follows it.
    int fold() const;
  };

  Columns columns;
  const Matrix& table;
  std::vector<Entry> entries;

  auto features(const Entry& entry) const {
    return table.row(entry.row).segment(1, columns.features);
  }
  auto targets(const Entry& entry) const {
    return table.row(entry.row).segment(columns.unknowns(), columns.targets);
  }
};

/// Training rows that arrive a window at a time, so that memory does not grow with their number.
struct TrainingSet {
  Columns columns;
  Index rows = 0;  ///< Entries in all the windows.

  /// Passes each window to a visitor, until that returns false. A later pass gives the same
  /// windows; unless there is only one, it runs the reservoir again.
  std::function<void(const std::function<bool(const Samples&)>&)> for_each;

  Matrix context = {};  ///< A row for each series, in the caller's units; empty if there is none.
  std::uint64_t seed = 0;
};

}}
