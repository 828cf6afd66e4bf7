#pragma once

#include "model/fitted_esn.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// A gain from 0.003 to 1 for each input, by how much of the targets its recent values explain.
///
/// It sums squared correlations, of the input and of its square, over the last few steps. That
/// misses inputs which act only together, so the gains are a proposal for validation to judge.
Vector relevance_gains(const FittedESN& model, const CheckedData& sample);

}}
