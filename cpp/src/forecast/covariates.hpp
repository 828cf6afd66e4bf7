#pragma once

#include "window.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// What covariates add to a window's values, and to the steps that follow.
struct CovariateEffect {
  Values past;
  Values future;  ///< NaN where the covariates are not known.
};

/// Regresses the changes of the values on those of the covariates, both without their season: in
/// levels, any two trends or seasons would seem related. `past` has a row for each value.
CovariateEffect covariate_effect(const Values& values, const SeriesView& past,
                                 const SeriesView& future, Index horizon, Index season_length);

}}
