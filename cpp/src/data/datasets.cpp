#include "echogate/data/datasets.hpp"

#include <cmath>
#include <complex>
#include <vector>

#include "core/memory.hpp"
#include "core/parallel.hpp"
#include "echogate/core/errors.hpp"
#include "echogate/core/random.hpp"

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
    if (step % 64 == 0) check_interrupt();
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

/// The Kuramoto-Sivashinsky equation as v' = L v + N(v), for the sines and cosines v of a field.
///
/// Modes above a wavenumber of 8 hold less than rounding, so they are left out, and the transforms
/// are products with one small matrix.
class KuramotoSivashinsky {
 public:
  using Modes = ArrayOf<double>;

  KuramotoSivashinsky(double length, Index points, double step) {
    const Index count =
        std::min((points - 1) / 2, static_cast<Index>(8 * length / (2 * EIGEN_PI)) + 1);
    wavenumbers_ = Modes::LinSpaced(count, 1, static_cast<double>(count)) * (2 * EIGEN_PI / length);
    waves_ = large_matrix(2 * count, points, "the Fourier modes");
    for (Index mode = 0; mode < count; ++mode) {
      for (Index point = 0; point < points; ++point) {
        const double angle = 2 * EIGEN_PI * static_cast<double>((mode + 1) * point % points) /
                             static_cast<double>(points);
        waves_(mode, point) = std::cos(angle);
        waves_(count + mode, point) = std::sin(angle);
      }
    }
    // The weights cancel badly near z = 0, so each is its mean over a circle around z (Kassam and
    // Trefethen 2005).
    const Modes rates =
        step * (wavenumbers_.square() - wavenumbers_.square().square()).replicate(2, 1);
    const auto weight = [&](const auto& function) -> Modes {
      return rates.unaryExpr([&](double rate) {
        double sum = 0;
        for (int k = 0; k < 16; ++k) {
          const std::complex<double> z =
              rate + std::polar(1.0, static_cast<double>(EIGEN_PI) * (k + 0.5) / 16);
          sum += function(z, std::exp(z)).real();
        }
        return step * sum / 16;
      });
    };
    half_decay_ = (rates / 2).exp();
    half_ = weight([](auto z, auto) { return (std::exp(z / 2.0) - 1.0) / z; });
    first_ = weight([](auto z, auto e) {
      return (-4.0 - z + (e * (4.0 - (3.0 * z) + (z * z)))) / (z * z * z);
    });
    middle_ = weight([](auto z, auto e) { return (2.0 + z + (e * (z - 2.0))) / (z * z * z); });
    last_ = weight([](auto z, auto e) {
      return (-4.0 - (3.0 * z) - (z * z) + (e * (4.0 - z))) / (z * z * z);
    });
  }

  Index size() const { return waves_.rows(); }

  Vector field_of(const Modes& v) const { return waves_.transpose() * v.matrix(); }

  Modes next(const Modes& v) const {
    const Modes at_v = advection(v);
    const Modes a = (half_decay_ * v) + (half_ * at_v);
    const Modes at_a = advection(a);
    const Modes at_b = advection((half_decay_ * v) + (half_ * at_a));
    const Modes at_c = advection((half_decay_ * a) + (half_ * ((2 * at_b) - at_v)));
    return (half_decay_.square() * v) + (first_ * at_v) + (2 * middle_ * (at_a + at_b)) +
           (last_ * at_c);
  }

 private:
  /// The modes of -(u^2 / 2)_x.
  Modes advection(const Modes& v) const {
    const Modes half_squares =
        (waves_ * field_of(v).cwiseAbs2()).array() / static_cast<double>(waves_.cols());
    const Index count = wavenumbers_.size();
    return (Modes(size()) << -wavenumbers_ * half_squares.tail(count),
            wavenumbers_ * half_squares.head(count))
        .finished();
  }

  Modes wavenumbers_;
  Matrix waves_;  ///< A row for each cosine, and then for each sine.
  Modes half_decay_, half_, first_, middle_, last_;
};

/// How many equal parts of `dt` are at most `longest`.
Index substeps_of(double dt, double longest) {
  require(dt > 0 && dt <= 1e3, "dt must be above 0 and at most 1000, got ", dt);
  return std::max<Index>(1, static_cast<Index>(std::ceil((dt / longest) - 1e-9)));
}

ArrayOf<double> small_noise(Index size, Index seed) {
  Random random(seed);
  ArrayOf<double> noise(size);
  for (double& value : noise) value = 0.01 * random.symmetric();
  return noise;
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

Matrix lorenz96(Index steps, Index variables, double forcing, double dt, Index discard,
                Index seed) {
  require(variables >= 4, "n_variables must be at least 4, got ", variables);
  require_memory(80 * static_cast<double>(variables), "the state");
  const Index substeps = substeps_of(dt, 0.01);
  ArrayOf<double> x = forcing + small_noise(variables, seed);
  ArrayOf<double> ring(variables + 3);
  const auto slope = [&](double, const ArrayOf<double>& at) -> ArrayOf<double> {
    ring << at.tail(2), at, at[0];
    return ((ring.tail(variables) - ring.head(variables)) * ring.segment(1, variables)) - at +
           forcing;
  };
  return sample(steps, variables, dt, discard, [&](double* row) {
    std::copy(x.begin(), x.end(), row);
    for (Index k = 0; k < substeps; ++k)
      x = runge_kutta(x, dt / static_cast<double>(substeps), slope);
  });
}

Matrix kuramoto_sivashinsky(Index steps, double length, Index points, double dt, Index discard,
                            Index seed) {
  require(length > 0 && points >= 4 && static_cast<double>(points) >= length,
          "length must be positive, and n_points at least as large and at least 4, got ", length,
          " and ", points);
  const Index substeps = substeps_of(dt, 0.25);
  const KuramotoSivashinsky equation(length, points, dt / static_cast<double>(substeps));
  KuramotoSivashinsky::Modes modes = small_noise(equation.size(), seed);
  return sample(steps, points, dt, discard, [&](double* row) {
    Eigen::Map<Vector>(row, points) = equation.field_of(modes);
    for (Index k = 0; k < substeps; ++k) modes = equation.next(modes);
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
