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
    """`by_delay[k - 1]` is the squared correlation of `u[t - k]` with its best linear recall."""

    by_delay: Array

    @property
    def total(self) -> float:
        """Jaeger's memory capacity: at most the number of features."""
        return float(self.by_delay.sum())


@dataclass(frozen=True)
class Forgetting:
    """`distance[t]` is the greatest gap after step t between runs from different start states.

    `steps` is how many it took to fall below the tolerance for good, or None if it did not.
    """

    distance: Array
    steps: int | None

    @property
    def forgets(self) -> bool:
        return self.steps is not None


def memory_capacity(
    esn: ESN, max_delay: int | None = None, n_steps: int = 10_000, random_state: int | None = 0
) -> MemoryCapacity:
    """Measure how much of a white, uniform input a model with these options can recall.

    Recall is fitted on the first half of `n_steps` and scored on the second. `max_delay` is by
    default one and a half times the units. A fitted model lends the settings that it chose, and is
    not changed.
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
    # Each delay wants its own penalty; with this much noise-free data, none suits them all.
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
    """Check the echo state property of a fitted model under the input `X`.

    Runs one series from `n_starts` random states. `steps` is a sound washout. The default
    tolerance is the square root of the model's precision.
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
