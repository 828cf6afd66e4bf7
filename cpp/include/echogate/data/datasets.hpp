#pragma once

#include <array>

#include "echogate/core/types.hpp"

// Benchmark systems. Flows are integrated by the classical Runge-Kutta method; row 0 is the state
// after `discard` steps of `dt`. A trajectory that diverges throws NumericalError.

namespace echogate { inline namespace ECHOGATE_ABI { namespace datasets {

using Point = std::array<double, 3>;

Matrix lorenz(Index steps, double dt = 0.02, Point start = {1, 1, 1}, Index discard = 1000,
              double sigma = 10, double rho = 28, double beta = 8.0 / 3);

Matrix rossler(Index steps, double dt = 0.1, Point start = {1, 1, 1}, Index discard = 1000,
               double a = 0.2, double b = 0.2, double c = 5.7);

/// x_i' = (x_(i+1) - x_(i-2)) x_(i-1) - x_i + forcing on a ring, in steps of at most 0.01. It
/// starts near rest, where `seed` decides.
Matrix lorenz96(Index steps, Index variables = 40, double forcing = 8, double dt = 0.05,
                Index discard = 1000, Index seed = 0);

/// u_t = -u u_x - u_xx - u_xxxx on a ring of this length, from small noise of mean zero. Its
/// Fourier modes are integrated by the exponential Runge-Kutta method of Cox and Matthews (2002),
/// in steps of at most 0.25.
Matrix kuramoto_sivashinsky(Index steps, double length = 100, Index points = 256, double dt = 0.25,
                            Index discard = 1000, Index seed = 0);

/// x' = 0.2 x(t - tau) / (1 + x(t - tau)^10) - 0.1 x, from a constant history. It is integrated in
/// steps of at most 0.1, with the past interpolated by cubic Hermite polynomials.
Vector mackey_glass(Index steps, double tau = 17, double dt = 1, double start = 1.2,
                    Index discard = 1000);

/// y[t + 1] for each u[t], where, with n the order and zeros before the start,
/// y[t + 1] = a y[t] + b y[t] (y[t] + ... + y[t - n + 1]) + c u[t - n + 1] u[t] + d.
Vector narma(const Vector& u, Index order = 10, std::array<double, 4> abcd = {0.3, 0.05, 1.5, 0.1});

}}}
