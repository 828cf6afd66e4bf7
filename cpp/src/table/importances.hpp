#pragma once

#include "table/fitted_table.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// How far the outputs move, in root mean square, when a column's cells are shuffled among a sample
/// of the examples, as a share of that over all columns. A selection weight alone would mislead: a
/// column can have a large one, and a vector that hardly varies.
///
/// A pass for each column would grow with the square of their number. So over 100 columns are
/// shuffled in groups, and the groups that move the outputs most are halved, 100 times in all.
/// Columns that are then still in one group share its effect evenly.
template <class T>
Vector shuffle_importances(const FittedTable& fit, const nn::Examples<T>& examples, Random random);

}}
