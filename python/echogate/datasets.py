"""Benchmark series, one row a step. Flows are integrated by the classical Runge-Kutta method."""

from collections.abc import Sequence

import numpy as np

from . import _core
from ._arrays import Array


def five_sines(n_steps: int, dt: float = 0.01) -> Array:
    """`sin t + sin 0.51t + sin 0.22t + sin 0.1002t + sin 0.05343t` at t = 0, dt, 2 dt..."""
    phases = np.outer(dt * np.arange(n_steps), [1, 0.51, 0.22, 0.1002, 0.05343])
    return np.asarray(np.sin(phases).sum(axis=1))


def mackey_glass(
    n_steps: int, tau: float = 17, dt: float = 1.0, start: float = 1.2, discard: int = 1000
) -> Array:
    """`x' = 0.2 x(t - tau) / (1 + x(t - tau)^10) - 0.1 x`, from the constant history `start`."""
    return _core.mackey_glass(n_steps, tau, dt, start, discard)


def lorenz(
    n_steps: int,
    dt: float = 0.02,
    start: Sequence[float] = (1, 1, 1),
    discard: int = 1000,
    sigma: float = 10,
    rho: float = 28,
    beta: float = 8 / 3,
) -> Array:
    """Lorenz-63, `(n_steps, 3)`. With these values its largest Lyapunov exponent is 0.9056."""
    return _core.lorenz(n_steps, dt, start, discard, sigma, rho, beta)


def rossler(
    n_steps: int,
    dt: float = 0.1,
    start: Sequence[float] = (1, 1, 1),
    discard: int = 1000,
    a: float = 0.2,
    b: float = 0.2,
    c: float = 5.7,
) -> Array:
    """The Rössler system, `(n_steps, 3)`."""
    return _core.rossler(n_steps, dt, start, discard, a, b, c)


def lorenz96(
    n_steps: int,
    n_variables: int = 40,
    forcing: float = 8,
    dt: float = 0.05,
    discard: int = 1000,
    random_state: int = 0,
) -> Array:
    """The Lorenz-96 model of an atmosphere around a circle of latitude.

    It is `x[i]' = (x[i + 1] - x[i - 2]) x[i - 1] - x[i] + forcing`. With the defaults, its largest
    Lyapunov exponent is 1.68.

    Parameters
    ----------
    n_steps, dt
        The number of rows, and the time between them.
    n_variables
        The number of points on the circle.
    forcing
        The constant that drives it. From about 5 on, it is chaotic.
    discard
        How many steps come before the first row.
    random_state
        Seeds the small disturbance from rest with which it starts.

    Returns
    -------
    ndarray
        `(n_steps, n_variables)`.

    Examples
    --------
    >>> eg.datasets.lorenz96(100).shape
    (100, 40)
    """
    return _core.lorenz96(n_steps, n_variables, forcing, dt, discard, random_state)


def kuramoto_sivashinsky(
    n_steps: int,
    length: float = 100,
    n_points: int = 256,
    dt: float = 0.25,
    discard: int = 1000,
    random_state: int = 0,
) -> Array:
    """The Kuramoto-Sivashinsky model of a flame front on a ring.

    It is `u_t = -u u_x - u_xx - u_xxxx`, integrated in its Fourier modes. With the defaults, its
    largest Lyapunov exponent is 0.093.

    Parameters
    ----------
    n_steps, dt
        The number of rows, and the time between them.
    length
        Of the ring. From about 22 on, the field is chaotic.
    n_points
        The number of points on it. About 2.5 for each unit of length resolve the field.
    discard
        How many steps come before the first row.
    random_state
        Seeds the small noise from which it starts.

    Returns
    -------
    ndarray
        `(n_steps, n_points)`.

    Examples
    --------
    >>> eg.datasets.kuramoto_sivashinsky(100, length=22, n_points=64).shape
    (100, 64)
    """
    return _core.kuramoto_sivashinsky(n_steps, length, n_points, dt, discard, random_state)


def narma(
    n_steps: int,
    order: int = 10,
    coefficients: Sequence[float] = (0.3, 0.05, 1.5, 0.1),
    random_state: int | np.random.Generator | None = 0,
) -> tuple[Array, Array]:
    """Inputs `u[t]`, uniform in [0, 0.5], and their targets `y[t + 1]`, where for order n

    `y[t + 1] = a y[t] + b y[t] (y[t] + ... + y[t - n + 1]) + c u[t - n + 1] u[t] + d`.

    The default coefficients suit order 10; order 30 takes (0.2, 0.04, 1.5, 0.001).
    """
    u = np.random.default_rng(random_state).uniform(0, 0.5, n_steps)
    return u, _core.narma(u, order, coefficients)
