#pragma once

#include "echogate/core/fields.hpp"
#include "echogate/core/series.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Series of one frequency and any lengths, with what else is known of them.
struct Panel {
  Batch series;                         ///< One column each, oldest first. NaN marks a gap.
  Batch covariates = {};                ///< None, or for each series a row for each of its steps.
  Matrix statics = {};                  ///< Empty, or a row for each series.
  std::vector<std::string> names = {};  ///< Empty, or what to call each series.

  Index size() const { return size_of(series); }
  Index covariate_count() const { return covariates.empty() ? 0 : covariates.front().cols(); }

  /// For messages: "series 'north'", or "series 3".
  std::string label(Index index) const;

  /// Throws std::invalid_argument, naming the series, unless the parts fit together, nothing is
  /// infinite, and every series has a value.
  void check() const;

  /// The same for the covariates of the `horizon` steps after each series, which has no gaps.
  void check_future(const Batch& future, Index horizon) const;
};

/// How many rows a series has up to its last value, which is before any closing gap.
Index observed_length(const SeriesView& series);

/// A copy of the end of each series of a panel.
struct History {
  Matrix rows;  ///< The value, then the covariates; one series after another.
  std::vector<Index> lengths;
  Matrix statics;
  std::vector<std::string> names;

  /// Keeps `steps` rows up to each series' last value, and any gap after it.
  static History of(const Panel& panel, Index steps);

  /// Views of this object. Throws std::invalid_argument if the lengths do not fit the rows.
  Panel panel() const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("rows", rows);
    visit("lengths", lengths);
    visit("statics", statics);
    visit("names", names);
  }
};

}}
