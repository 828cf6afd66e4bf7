#pragma once

#include "window.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Ridge regression in which the evidence sets each group of columns' penalty (MacKay 1992), so
/// that a group which explains no more than noise would gets no weight.
struct EvidenceRidge {
  Vector weights;
  Values errors;  ///< Each weight's standard error.

  /// `gram` is X'X and `cross` X'y, for columns of about unit norm. `noise` is the variance of the
  /// errors, raised as far as they are correlated. `groups` numbers each column's group from 0.
  EvidenceRidge(const Eigen::MatrixXd& gram, const Vector& cross, double noise,
                const std::vector<Index>& groups);
};

/// The weights under a penalty that does no more than keep them finite.
Vector barely_penalised(Eigen::MatrixXd gram, const Vector& cross);

}}
