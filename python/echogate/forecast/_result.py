"""What a Forecaster predicts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._arrays import Array
from .._extras import import_extra
from .._parameters import Record
from ..plots import new_axes
from ._panel import Form

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEVELS = (0.8, 0.95)


def percent(level: float) -> str:
    return f"{100 * level:g}"


def as_levels(levels: float | Sequence[float]) -> list[float]:
    return [float(level) for level in np.atleast_1d(levels)]


@dataclass(frozen=True)
class FittedHistory:
    """The ends of the series that a compiled model keeps, without a copy of them all."""

    model: Any

    def __getitem__(self, index: int) -> Array:
        return np.asarray(self.model.history(index)[:, 0])


class Forecast:
    """Point forecasts and their intervals.

    Arrays are `(horizon,)` for one series, `(horizon, n_series)` for a 2-D array or a wide frame,
    and `(n_series, horizon)` for a list, a dict or a long table, with series in the order of `ids`.

    Attributes
    ----------
    mean
        The expected value. Use it for totals, and where squared errors count.
    median
        What half of the outcomes should not exceed. It has the least absolute error.

    Examples
    --------
    >>> sales = [120, 95, 80, 140, 128, 99, 88, 151, 137, 108, 90, 162]
    >>> forecast = eg.Forecaster(4, 4, random_state=0).fit(sales).predict()
    >>> forecast.mean.shape
    (4,)
    """

    def __init__(self, native: Any, form: Form, history: FittedHistory | list[Array]) -> None:
        self._native, self._form, self._history = native, form, history
        self._rows: Array = native.mean()
        self.mean = form.shaped(self._rows)
        self.median = form.shaped(native.median())

    def __getstate__(self) -> Record:
        history = [self._history[index] for index in range(len(self._rows))]
        form = self._form.to_state()
        return {"_native": self._native.to_record(), "_form": form, "_history": history}

    def __setstate__(self, state: Record) -> None:
        native = state["_native"]
        if isinstance(native, dict):  # release 0.1 pickled the compiled object
            native = _core.Forecast.from_record(native)
        vars(self).update(
            vars(Forecast(native, Form.from_state(state["_form"]), state["_history"]))
        )

    def __repr__(self) -> str:
        return "Forecast({} series, horizon {})".format(*self._rows.shape)

    @property
    def ids(self) -> list[Any]:
        """Each series' id, or else its position. Those of a long table are sorted."""
        return list(self._form.identifiers())

    def quantile(self, q: float) -> Array:
        """Return the value that a given share of the outcomes should not exceed.

        Parameters
        ----------
        q
            The share, between 0 and 1.

        Returns
        -------
        ndarray
            In the shape of `mean`.

        Examples
        --------
        >>> sales = [120, 95, 80, 140, 128, 99, 88, 151, 137, 108, 90, 162]
        >>> forecast = eg.Forecaster(4, 4, random_state=0).fit(sales).predict()
        >>> bool((forecast.quantile(0.9) > forecast.median).all())
        True
        """
        return self._form.shaped(self._native.quantile(q))

    def interval(self, level: float = 0.8) -> tuple[Array, Array]:
        """Return the band that should hold a given share of the outcomes.

        Parameters
        ----------
        level
            The share, between 0 and 1.

        Returns
        -------
        tuple of ndarray
            The lower and the upper end, each in the shape of `mean`.

        Examples
        --------
        >>> sales = [120, 95, 80, 140, 128, 99, 88, 151, 137, 108, 90, 162]
        >>> forecast = eg.Forecaster(4, 4, random_state=0).fit(sales).predict()
        >>> lower, upper = forecast.interval(0.8)
        >>> np.allclose(upper, forecast.quantile(0.9))
        True
        """
        lower, upper = self._native.interval(level)
        return self._form.shaped(lower), self._form.shaped(upper)

    def to_frame(self, levels: float | Sequence[float] = LEVELS) -> Any:
        """Return the forecast as a long table (the `pandas` extra).

        Parameters
        ----------
        levels
            The intervals to include.

        Returns
        -------
        pandas.DataFrame
            The id if there are many series, the time, the mean, and both ends of each interval.

        Examples
        --------
        >>> sales = [120, 95, 80, 140, 128, 99, 88, 151, 137, 108, 90, 162]
        >>> forecast = eg.Forecaster(4, 4, random_state=0).fit(sales).predict()
        >>> list(forecast.to_frame(0.8).columns)
        ['ds', 'mean', 'lower_80', 'upper_80']
        """
        pandas = import_extra("pandas", "pandas")
        form, horizon = self._form, self._rows.shape[1]
        table = {
            form.columns.id: pandas.Index(form.identifiers(), tupleize_cols=False).repeat(horizon),
            form.columns.time: form.times(-1, horizon),
            "mean": self._rows.ravel(),
        }
        if form.shape == "one":
            del table[form.columns.id]
        for level in as_levels(levels):
            for side, values in zip(("lower", "upper"), self._native.interval(level), strict=True):
                table[f"{side}_{percent(level)}"] = values.ravel()
        return pandas.DataFrame(table)

    def plot(
        self,
        series: Any = None,
        levels: float | Sequence[float] = LEVELS,
        n_history: int = 160,
        ax: Axes | None = None,
    ) -> Axes:
        """Draw one series with its forecast and bands (the `plot` extra).

        Parameters
        ----------
        series
            Its id. By default, the first series.
        levels
            The intervals to shade.
        n_history
            How many of the last known values to show.
        ax
            The axes to draw on. By default, those of a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Examples
        --------
        >>> sales = [120, 95, 80, 140, 128, 99, 88, 151, 137, 108, 90, 162]
        >>> ax = eg.Forecaster(4, 4).fit(sales).predict().plot(levels=0.9)
        """
        ids = self._form.identifiers()
        if series is not None and series not in ids:
            raise ValueError(f"there is no series {series!r}; the first ids are {ids[:5]}")
        index = 0 if series is None else ids.index(series)
        history = self._history[index]
        history = history[max(0, len(history) - n_history) :]
        times = self._form.times(len(history) - 1, self._rows.shape[1], [index])
        times = times.to_timestamp() if hasattr(times, "to_timestamp") else times
        past, future = times[: len(history)], times[len(history) :]

        panel: Axes = new_axes()[0] if ax is None else ax
        panel.plot(past, history, color="0.25", linewidth=1, label="history")
        panel.plot(future, self._rows[index], color="C0", linewidth=1.5, label="forecast")
        for rank, level in enumerate(sorted(as_levels(levels))):
            lower, upper = (side[index] for side in self._native.interval(level))
            style: dict[str, Any] = {"color": "C0", "alpha": 0.3 / (rank + 1), "linewidth": 0}
            panel.fill_between(future, lower, upper, label=f"{percent(level)}%", **style)
        if self._form.ids is not None:
            panel.set_ylabel(str(ids[index]))
        if times.dtype.kind == "M":
            dates = import_extra("matplotlib.dates", "plot")
            formatter = dates.ConciseDateFormatter(panel.xaxis.get_major_locator(), times.tz)
            panel.xaxis.set_major_formatter(formatter)
        panel.margins(x=0)
        panel.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=5, frameon=False)
        return panel
