#pragma once

#include "core/fields.hpp"
#include "core/series.hpp"
#include "echogate/forecast/forecaster.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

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
