#include "echogate/data/datasets.hpp"

#include <cmath>
#include <vector>

#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "echogate/core/errors.hpp"

namespace echogate { inline namespace ECHOGATE_ABI { namespace datasets {
namespace {

using State = Eigen::Array3d;

/// `slope(fraction, x)` is the derivative at x, that fraction of the way through the step.
template <class X, class Slope>
X runge_kutta(const X& x, double dt, const Slope& slope) {
  const X k1 = slope(0.0, x);
  const X k2 = slope(0.5, x + (dt / 2 * k1));
  const X k3 = slope(0.5, x + (dt / 2 * k2));
  const X k4 = slope(1.0, x + (dt * k3));
  return x + (dt / 6 * (k1 + (2 * k2) + (2 * k3) + k4));
}

/// Calls `next(row)` to fill each row, the discarded ones too.
template <class Next>
Matrix sample(Index steps, Index cols, double dt, Index discard, const Next& next) {
  require(steps >= 1 && discard >= 0, "n_steps must be positive and discard not negative, got ",
          steps, " and ", discard);
  require(std::isfinite(dt) && dt > 0, "dt must be positive, got ", dt);
  Matrix rows = large_matrix(steps, cols, "the series");
  for (Index step = -discard; step < steps; ++step) {
    if (step % 1024 == 0) check_interrupt();
    next(&rows(std::max<Index>(step, 0), 0));
  }
  require<NumericalError>(rows.allFinite(), "the trajectory diverged: lower dt");
  return rows;
}

template <class Field>
Matrix flow(Index steps, double dt, Point start, Index discard, const Field& field) {
  State x(start[0], start[1], start[2]);
  return sample(steps, 3, dt, discard, [&](double* row) {
    std::copy_n(x.data(), 3, row);
    x = runge_kutta(x, dt, [&](double, const State& at) { return field(at[0], at[1], at[2]); });
  });
}

}  // namespace

Matrix lorenz(Index steps, double dt, Point start, Index discard, double sigma, double rho,
              double beta) {
  return flow(steps, dt, start, discard, [=](double x, double y, double z) {
    return State(sigma * (y - x), (x * (rho - z)) - y, (x * y) - (beta * z));
  });
}

Matrix rossler(Index steps, double dt, Point start, Index discard, double a, double b, double c) {
  return flow(steps, dt, start, discard, [=](double x, double y, double z) {
    return State(-y - z, x + (a * y), b + (z * (x - c)));
  });
}

Vector mackey_glass(Index steps, double tau, double dt, double start, Index discard) {
  require(tau >= 0.2 && tau <= 1e4 && dt >= 1e-3 && dt <= 1e3,
          "tau must be in [0.2, 10000] and dt in [0.001, 1000], got ", tau, " and ", dt);
  const double substeps = std::ceil(dt * 10);
  const double h = dt / substeps;
  struct Knot {
    double value, slope;
  };
  std::vector<Knot> past(static_cast<std::size_t>(tau / h) + 3);  // a ring of the latest substeps
  Index now = 0;
  double x = start;

  const auto delayed = [&](double fraction) {
    const double time = static_cast<double>(now) + fraction - (tau / h);
    if (time <= 0) return start;
    const auto index = static_cast<Index>(time);
    const Knot& left = past[index % size_of(past)];
    const Knot& right = past[(index + 1) % size_of(past)];
    const double s = time - static_cast<double>(index);
    const double rise = right.value - left.value;
    return left.value + (s * rise) +
           (s * (1 - s) *
            (((1 - s) * ((h * left.slope) - rise)) - (s * ((h * right.slope) - rise))));
  };
  const auto slope = [&](double fraction, double value) {
    const double lagged = delayed(fraction);
    const double fifth = lagged * lagged * lagged * lagged * lagged;
    return (0.2 * lagged / (1 + (fifth * fifth))) - (0.1 * value);
  };
  return flat(sample(steps, 1, dt, discard, [&](double* row) {
    *row = x;
    for (const Index last = now + static_cast<Index>(substeps); now < last; ++now) {
      past[now % size_of(past)] = {x, slope(0, x)};
      x = runge_kutta(x, h, slope);
    }
  }));
}

Vector narma(const Vector& u, Index order, std::array<double, 4> abcd) {
  require(order >= 1, "order must be at least 1, got ", order);
  const auto [a, b, c, d] = abcd;
  Vector y = Vector::Zero(u.size() + 1);
  for (Index t = 0; t < u.size(); ++t) {
    const Index first = t - order + 1;
    const double recent = y.head(t + 1).tail(std::min(order, t + 1)).sum();
    y[t + 1] = (a * y[t]) + (b * y[t] * recent) + (first >= 0 ? c * u[first] * u[t] : 0) + d;
    require<NumericalError>(
        std::isfinite(y[t + 1]), "NARMA diverged by step ", t,
        ", as it does for some inputs: try another random_state or other coefficients");
  }
  return y.tail(u.size());
}

}}}
