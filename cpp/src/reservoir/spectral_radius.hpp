#pragma once

#include "echogate/core/types.hpp"

namespace echogate { inline namespace ECHOGATE_ABI {

/// Largest eigenvalue modulus of a square matrix, to a relative error of about 1e-8.
///
/// Runs Arnoldi on a power of the matrix: a random reservoir's eigenvalues crowd the edge of a
/// disc, and the power pulls their moduli apart. Each strongly connected part of the graph is
/// treated alone, so a graph with no cycle gives exactly zero.
/// Throws NumericalError if it does not converge.
double spectral_radius(const SparseMatrix& weights);

}}
