#pragma once

#include "forecast/panel.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// The yearly pattern is looked for in a history of this many days.
inline constexpr double days_to_show_year = 700;

/// What a fit settles, for all series, about how a history is taken apart.
struct Recipe {
  /// 1 for models of release 0.1, which keep its components; 2 since.
  Index revision = 2;

  std::vector<Index> seasons{1};  ///< Rising. The first is the main one, and 1 is none.

  /// The days in a step, on average; 0 without dates.
  double step_days = 0;

  /// A week belongs to the week of the year that holds the day this long after its date.
  Index week_anchor = 0;

  /// For a checked panel: the given seasons, or those that its series show.
  static Recipe choose(const Panel& panel, const std::vector<Index>& given);

  Index main_season() const { return seasons.front(); }

  /// Whether the main season is a day or less, in so many steps that effects vary within it.
  bool has_fine_steps() const;

  /// Whether the year and special days are looked for. For weeks and months the year is a season.
  bool has_calendar() const { return step_days > 0 && step_days < 6 && main_season() > 1; }

  /// Whether a season of this length is counted in weeks or days of the year, and not in steps.
  bool is_year(Index length) const;

  /// How many steps before an origin give its seasons, level and trend.
  Index window() const;

  /// How many values before an origin can affect its forecast. The effects of covariates and of the
  /// calendar are learned from up to three years.
  Index memory(bool has_covariates) const;

  /// Throws std::invalid_argument unless it is usable.
  void check() const;

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("revision", revision);
    visit("seasons", seasons);
    visit("step_days", step_days);
    visit("week_anchor", week_anchor);
  }
};

}}
