"""Benchmark series, one row a step. Flows are integrated by the classical Runge-Kutta method."""

from collections.abc import Sequence

import numpy as np

from . import _core
from ._arrays import Array


def five_sines(n_steps: int, dt: float = 0.01) -> Array:
    """A sum of five sines, from t = 0.

    It is `sin t + sin 0.51t + sin 0.22t + sin 0.1002t + sin 0.05343t`.

    Parameters
    ----------
    n_steps, dt
        The number of rows, and the time between them.

    Returns
    -------
    ndarray
        `(n_steps,)`.

    Examples
    --------
    >>> eg.datasets.five_sines(3, dt=1).round(2).tolist()
    [0.0, 1.7, 2.49]
    """
    phases = np.outer(dt * np.arange(n_steps), [1, 0.51, 0.22, 0.1002, 0.05343])
    return np.asarray(np.sin(phases).sum(axis=1))


def mackey_glass(
    n_steps: int, tau: float = 17, dt: float = 1.0, start: float = 1.2, discard: int = 1000
) -> Array:
    """The Mackey-Glass delay equation.

    It is `x' = 0.2 x(t - tau) / (1 + x(t - tau)^10) - 0.1 x`.

    Parameters
    ----------
    n_steps, dt
        The number of rows, and the time between them.
    tau
        The delay. From about 17 on, the series is chaotic.
    start
        The constant value of x before the first step.
    discard
        How many steps come before the first row.

    Returns
    -------
    ndarray
        `(n_steps,)`.

    Examples
    --------
    >>> eg.datasets.mackey_glass(100, tau=30).shape
    (100,)
    """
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
    """The Lorenz-63 model of convection.

    It is `x' = sigma (y - x)`, `y' = x (rho - z) - y` and `z' = x y - beta z`. With the defaults,
    its largest Lyapunov exponent is 0.9056.

    Parameters
    ----------
    n_steps, dt
        The number of rows, and the time between them.
    start
        The first x, y and z.
    discard
        How many steps come before the first row.
    sigma, rho, beta
        The equations' constants.

    Returns
    -------
    ndarray
        `(n_steps, 3)`.

    Examples
    --------
    >>> eg.datasets.lorenz(100).shape
    (100, 3)
    """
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
    """The Rössler system.

    It is `x' = -y - z`, `y' = x + a y` and `z' = b + z (x - c)`.

    Parameters
    ----------
    n_steps, dt
        The number of rows, and the time between them.
    start
        The first x, y and z.
    discard
        How many steps come before the first row.
    a, b, c
        The equations' constants.

    Returns
    -------
    ndarray
        `(n_steps, 3)`.

    Examples
    --------
    >>> eg.datasets.rossler(100).shape
    (100, 3)
    """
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
    """The NARMA task, which needs both memory and nonlinearity.

    For order n, it is
    `y[t + 1] = a y[t] + b y[t] (y[t] + ... + y[t - n + 1]) + c u[t - n + 1] u[t] + d`.

    Parameters
    ----------
    n_steps
        The number of rows.
    order
        How many steps the system remembers.
    coefficients
        a, b, c and d. The default suits order 10; order 30 takes (0.2, 0.04, 1.5, 0.001).
    random_state
        Seeds the inputs.

    Returns
    -------
    u : ndarray
        The inputs `u[t]`, uniform in [0, 0.5].
    y : ndarray
        Their targets, `y[t + 1]`.

    Examples
    --------
    >>> u, y = eg.datasets.narma(100)
    >>> u.shape, y.shape
    ((100,), (100,))
    """
    u = np.random.default_rng(random_state).uniform(0, 0.5, n_steps)
    return u, _core.narma(u, order, coefficients)
