#pragma once

#include "core/fields.hpp"
#include "core/series.hpp"
#include "echogate/forecast/forecaster.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// How many rows a series has up to its last value, which is before any closing gap.
Index observed_length(const SeriesView& series);

/// The row from which a series has this many values; or that of its first, if it has fewer.
Index first_of_last_values(const SeriesView& series, Index count);

/// Views of each series from its last `count` values on.
Panel ends_of(const Panel& panel, Index count);

/// Whether a record has this entry, which tells those of release 0.1 from later ones.
bool has_entry(const Value& record, std::string_view name);

/// A copy of a panel.
struct History {
  Matrix rows;  ///< The value, then the covariates; one series after another.
  std::vector<Index> lengths;
  Vector times;  ///< Empty, or those of each series and of its horizon, one after another.
  Matrix statics;
  std::vector<std::string> names;

  static History of(const Panel& panel);

  /// Views of this object. Throws std::invalid_argument if the lengths do not fit the rows.
  Panel panel(Index horizon) const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("rows", rows);
    visit("lengths", lengths);
    visit("times", times);
    visit("statics", statics);
    visit("names", names);
  }
};

}}
