#pragma once

#include "readout/least_squares.hpp"

// Ridge whose penalty is chosen by exact leave-one-out error. That suits independent rows; the
// steps of a series are near copies of their neighbours, and need cross_validation.hpp.
//
// Penalties must rise; they are tried until the error rises too. Give one to skip the choice. Each
// counts as at least 1e-10 of the Gram matrix's mean diagonal, below which rounding would show.

namespace echogate { inline namespace ECHOGATE_ABI {

struct ValidatedRidge {
  LinearModel model;
  double penalty = 0;
  /// A row for each entry that was checked: its targets as predicted by the fit without it.
  Matrix left_out;
};

/// The dual form, for fewer rows than features: rows^2 features / 2 multiplications, and rows^3 / 3
/// for each penalty. Every entry is checked.
///
/// With Z and Y the centred features and targets, each row times the root of its weight,
/// A = (Z Z' + penalty)^-1 Y, and the weights are Z'A.
ValidatedRidge dual_ridge(const Samples& samples, const std::vector<double>& penalties);

/// The primal form, for any number of rows, which arrive in windows. Only the entries of `checked`,
/// which must be among them, are left out. Features must be roughly centred.
ValidatedRidge primal_ridge(const TrainingSet& data, const Samples& checked,
                            const std::vector<double>& penalties);

}}
