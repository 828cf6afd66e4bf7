"""A fitted ESN, one step at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from . import _core
from ._arrays import Array, as_columns, as_floats, column_order
from ._parameters import Record

ModelT = TypeVar("ModelT")


class Stream(Generic[ModelT]):
    """A fitted ESN that runs one step at a time. `ESN.stream()` makes it.

    It has a state of its own, and is unaffected by later fits of the model. Any number of streams
    may share one model across threads; each serves one thread at a time.

    Examples
    --------
    >>> wave = np.sin(np.arange(400) / 5)
    >>> stream = eg.ESN(30, tune=False, random_state=0).fit(wave[:300]).stream()
    >>> predictions = [stream.step(value) for value in wave[299:]]
    """

    def __init__(
        self, native: _core.Stream, form: Record, as_model: Callable[[_core.ESN], ModelT]
    ) -> None:
        self._native, self._form, self._as_model = native, form, as_model
        self._step = native.step

    def step(self, u: Any) -> Any:
        """Advance by one step. Bad input raises an error, and leaves the state as it was.

        Parameters
        ----------
        u
            One row of inputs: a number, a vector, or a dict or pandas row by column name.

        Returns
        -------
        float or ndarray
            The outputs: a float if `y` was 1-D.

        Examples
        --------
        >>> wave = np.sin(np.arange(400) / 5)
        >>> stream = eg.ESN(30, tune=False, random_state=0).fit(wave[:300]).stream()
        >>> bool(abs(stream.step(wave[299]) - wave[300]) < 1e-3)
        True
        """
        output = self._step(u)
        if output is None:
            return self._step(_as_row(u, "the input", self._form["input_names"]))
        return output

    def coast(self, u: Any = None) -> Any:
        """Take a step for which readings are missing.

        Where the model was fitted to predict an input's next value, its own prediction stands in
        for the reading. Any other input keeps its last value. So the state keeps time, which it
        would not if the step were skipped.

        Parameters
        ----------
        u
            One row of inputs, with NaN or None for each missing one; a dict may leave them out.
            By default all are missing. With none missing, this is `step`.

        Returns
        -------
        float or ndarray
            The outputs, as from `step`.

        Examples
        --------
        >>> wave = np.sin(np.arange(400) / 5)
        >>> stream = eg.ESN(30, tune=False, random_state=0).fit(wave[:301]).stream()
        >>> _ = stream.step(wave[300])
        >>> bool(abs(stream.coast() - wave[302]) < 1e-3)  # wave[301] never came
        True
        """
        names = self._form["input_names"]
        if isinstance(u, dict) and names and all(isinstance(label, str) for label in u):
            u = dict.fromkeys(names, np.nan) | u
        return self._native.coast(None if u is None else _as_row(u, "the input", names))

    def learn(self, y: Any) -> None:
        """Update this stream's own copy of an RLS or LMS readout.

        Parameters
        ----------
        y
            The true target of the last step.

        Examples
        --------
        >>> wave = np.sin(np.arange(400) / 5)
        >>> stream = eg.ESN(30, readout=eg.RLS()).fit(wave[:300]).stream()
        >>> predicted = stream.step(wave[299])
        >>> stream.learn(wave[300])
        """
        self._native.learn(_as_row(y, "the target", self._form["output_names"]))

    def force(self, y: Any) -> None:
        """Feed a true output back in the next step, in a model with `feedback`.

        Parameters
        ----------
        y
            What the last step's output should have been.

        Examples
        --------
        >>> u, y = eg.datasets.narma(300)
        >>> esn = eg.ESN(30, feedback=eg.scaled_rand(0.02), tune=False).fit(u[:200], y[:200])
        >>> stream = esn.stream()
        >>> predicted = stream.step(u[200])
        >>> stream.force(y[200])
        """
        self._native.force(_as_row(y, "the target", self._form["output_names"]))

    @property
    def novelty(self) -> float | None:
        """The last step's `ESN.novelty`. None before the first step, or if there is no guard."""
        return self._native.novelty()

    @property
    def state(self) -> Array:
        """A copy of the state. Assign to it to set the state."""
        return self._native.state()

    @state.setter
    def state(self, state: Any) -> None:
        self._native.set_state(_as_row(state, "the state", ()))

    def reset(self) -> None:
        """Go back to the model's `state_`. What `learn` has taught stays.

        Examples
        --------
        >>> stream = eg.ESN(30, tune=False).fit(np.sin(np.arange(100))).stream()
        >>> first = stream.step(0.5)
        >>> stream.reset()
        >>> stream.step(0.5) == first
        True
        """
        self._native.reset()

    def copy(self) -> Stream[ModelT]:
        """Make an independent stream in the same state.

        Returns
        -------
        Stream
            The copy. Its steps do not affect this stream.

        Examples
        --------
        >>> stream = eg.ESN(30, tune=False).fit(np.sin(np.arange(100))).stream()
        >>> stream.copy().step(0.5) == stream.step(0.5)
        True
        """
        return Stream(self._native.copy(), self._form, self._as_model)

    def to_model(self) -> ModelT:
        """Make a model with this stream's state and what it has learned, to save or to go on with.

        Returns
        -------
        ESN
            A fitted model whose `state_` is this stream's state.

        Examples
        --------
        >>> stream = eg.ESN(30, tune=False).fit(np.sin(np.arange(100))).stream()
        >>> predicted = stream.step(0.5)
        >>> np.array_equal(stream.to_model().state_, stream.state)
        True
        """
        return self._as_model(self._native.snapshot())

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, Any]) -> Stream[ModelT]:
        return self.copy()

    def __reduce__(self) -> Any:
        raise TypeError("a stream cannot be pickled: save stream.to_model(), and stream from that")


def _as_row(data: Any, name: str, names: Sequence[str]) -> Array:
    """A contiguous float64 vector. A dict, a pandas row or a one-row frame is matched by name."""
    if type(data) is np.ndarray and data.ndim == 1:
        row = as_floats(data, name)
    elif hasattr(data, "keys") and not hasattr(data, "columns"):
        labels = list(data.keys())
        row = as_floats([data[label] for label in labels] if isinstance(data, dict) else data, name)
        if names and all(isinstance(label, str) for label in labels):
            row = row[column_order(labels, name, names)]
    else:
        row = as_columns(data, name, names)
    if row.ndim > 1 and row.shape != (1, row.size):
        raise ValueError(f"{name} must be one row, got shape {row.shape}")
    return np.ascontiguousarray(row.reshape(-1), dtype=np.float64)
