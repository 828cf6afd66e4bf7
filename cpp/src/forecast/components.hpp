#pragma once

#include "effects.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// A window with everything removed but its level and trend.
struct Adjusted {
  Decomposition parts;
  Values values;               ///< The window with only the effects removed.
  Component seasons;           ///< What the seasons removed.
  double season_strength = 0;  ///< The main season's, from 0 to 1.
  double zero_share = 0;       ///< The share of zeros in the recent values; 0 if any is negative.
  bool counts = false;         ///< Whether those are whole numbers, and some are zero.
  Values open;  ///< For each step ahead, 0 if its phase has always been zero, and else 1.

  explicit Adjusted(Decomposition window)
      : parts(std::move(window)),
        seasons(Component::none(size_of(parts.rows))),
        open(Values::Ones(parts.horizon())) {}

  bool is_sparse() const { return zero_share >= 0.2; }
};

/// Takes apart the values before row `end`, for a forecast of the rows from there on. The
/// components are the effects of covariates and the calendar, jumps, and each season.
Adjusted remove_components(const SeriesData& data, Index end, Index horizon, const Recipe& recipe,
                           const Effects& effects);

/// The same for a model of release 0.1, whose components are linear covariates and one season.
Adjusted remove_first_components(const SeriesData& data, Index end, Index horizon,
                                 const Recipe& recipe);

}}
