"""What a reservoir remembers, and whether it forgets."""

import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ._arrays import Array
from ._series import as_batch
from .esn import ESN
from .readouts import StandardRidge


@dataclass(frozen=True)
class MemoryCapacity:
    """What `memory_capacity` measured.

    Attributes
    ----------
    by_delay
        Item `k - 1` is the squared correlation of `u[t - k]` with its best linear recall.
    """

    by_delay: Array

    @property
    def total(self) -> float:
        """Jaeger's memory capacity: at most the number of features."""
        return float(self.by_delay.sum())


@dataclass(frozen=True)
class Forgetting:
    """What `forgetting` measured.

    Attributes
    ----------
    distance
        After each step, the greatest gap between runs from different start states.
    steps
        How many steps the gap took to fall below the tolerance for good, or None if it did not.
    """

    distance: Array
    steps: int | None

    @property
    def forgets(self) -> bool:
        """Whether the runs came together before the series ended."""
        return self.steps is not None


def memory_capacity(
    esn: ESN, max_delay: int | None = None, n_steps: int = 10_000, random_state: int | None = 0
) -> MemoryCapacity:
    """Measure how much of a white, uniform input a model with these options can recall.

    Parameters
    ----------
    esn
        The model, which is not changed. If it is fitted, the settings that it chose are used.
    max_delay
        The longest delay to test. By default it is one and a half times the units.
    n_steps
        The length of the input. Recall is fitted on its first half, and scored on the second.
    random_state
        Seeds the input.

    Returns
    -------
    MemoryCapacity
        The recall at each delay, and its total.

    Examples
    --------
    >>> chain = eg.ESN(10, reservoir=eg.delay_line(), reservoir_driver=eg.RNN("identity"))
    >>> round(eg.diagnostics.memory_capacity(chain, n_steps=2000).total)
    9
    """
    if not isinstance(esn.feedback, str | None) or esn.physical_model is not None:
        raise ValueError(
            "memory capacity is that of an open reservoir: remove feedback and physical_model"
        )
    delays = max(20, int(1.5 * np.sum(esn.res_size))) if max_delay is None else max_delay
    if delays < 1 or n_steps < 4 * delays:
        raise ValueError(
            f"max_delay must be from 1 to a quarter of n_steps={n_steps}, got {delays}"
        )
    noise = np.random.default_rng(random_state).uniform(-1, 1, n_steps + delays)
    history = np.lib.stride_tricks.sliding_window_view(noise, delays + 1)[:, ::-1]
    u, past = history[:, 0], history[:, 1:]
    half = n_steps // 2
    # The best penalty differs by delay, but this much noise-free data needs no penalty at all.
    probe = replace(esn).set_params(**(esn.settings_ if esn.__sklearn_is_fitted__() else {}))
    probe.set_params(readout=StandardRidge(0.0), washout=max(delays, half // 10), feedback=None)
    probe.set_params(tune=False, guard=False)
    recalled = probe.fit(u[:half], past[:half]).predict(u[half:])
    a, b = (values - values.mean(axis=0) for values in (recalled, past[half:]))
    energies = (a * a).sum(axis=0) * (b * b).sum(axis=0)
    return MemoryCapacity((a * b).sum(axis=0) ** 2 / np.where(energies > 0, energies, 1))


def forgetting(
    esn: ESN,
    X: Any,
    tolerance: float | None = None,
    n_starts: int = 4,
    random_state: int | None = 0,
) -> Forgetting:
    """Check the echo state property: that runs from different start states come together.

    Parameters
    ----------
    esn
        A fitted model.
    X
        One series, which drives every run.
    tolerance
        How close the runs must come. By default, the square root of the model's precision.
    n_starts
        How many random start states are tried.
    random_state
        Seeds them.

    Returns
    -------
    Forgetting
        Its `steps` is a long enough washout.

    Examples
    --------
    >>> wave = np.sin(np.arange(400) / 5)
    >>> esn = eg.ESN(30, tune=False, random_state=0).fit(wave[:300])
    >>> eg.diagnostics.forgetting(esn, wave).forgets
    True
    """
    batch = as_batch(X, "X")
    if batch.many or n_starts < 2:
        raise ValueError("forgetting takes one series and at least 2 starts")
    starts = np.random.default_rng(random_state).uniform(-1, 1, (n_starts, esn.state_.size))
    esn = copy.copy(esn).set_output(transform="default")
    runs = (esn.transform(X, initial_state=start, features=True) for start in starts)
    first = next(runs)
    distance = np.max([np.abs(run - first).max(axis=1) for run in runs], axis=0)
    limit = np.sqrt(np.finfo(first.dtype).eps) if tolerance is None else tolerance
    steps = int(np.flatnonzero(distance >= limit).max(initial=-1)) + 1
    return Forgetting(distance, steps if steps < len(distance) else None)
