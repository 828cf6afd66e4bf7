#pragma once

#include "decomposition.hpp"
#include "recipe.hpp"
#include "series_data.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// What covariates and the calendar do to one series, learned from its long history.
///
/// It regresses surprises on surprises: each column's distance from its own smoothed past, less
/// the mean of that at its phase of the season. In levels, any two trends or seasons would seem
/// related. Effects add or multiply, whichever fits better.
class Effects {
 public:
  Effects() = default;

  /// Learns from the values before row `end`, for the rows before `until`.
  Effects(const SeriesData& data, const Recipe& recipe, Index end, Index until);

  bool exist() const { return effect_.size() > 0; }

  /// The rows must lie within the recipe's memory of `end`, and before `until`.
  void remove_from(Decomposition& parts) const;

 private:
  Index first_ = 0;
  Values effect_;    ///< For each row from the first; empty if there is none.
  Values widening_;  ///< The same; over 1 where a covariate is outside its known range.
  bool multiplies_ = false;
};

}}
