#pragma once

#include <cmath>

#include "echogate/core/types.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// I - tau v v', with v = (1, scale * tail), which takes (head, tail) to (beta, 0).
struct Reflector {
  double beta;
  double tau = 0;
  double scale = 0;

  Reflector(double head, double tail_squares) : beta(head) {
    if (tail_squares < 1e-280) return;  // near underflow the squares are too inexact to reflect by
    beta = -std::copysign(std::sqrt((head * head) + tail_squares), head);
    tau = (beta - head) / beta;
    scale = 1 / (head - beta);
  }
};

/// A row stride of an odd number of cache lines, so that a column spreads over the whole cache.
constexpr Index spread_stride(Index cols) { return (divide_up(cols, 8) | 1) * 8; }

/// Reflects the first `pivots` columns of `rows` into the upper triangle `factor`, so that
/// factor' factor gains rows' rows. Of what is left in later columns it keeps only the norms, in
/// row `pivots`. The rows are zero left of `first_col`, and are destroyed. Sizes are multiples
/// of 8.
void absorb_rows(Matrix& factor, MatrixRef<double> rows, Index first_col, Index pivots);

}}
