"""Pictures, with matplotlib (the `plot` extra). Each draws on `ax`, or on a new figure."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Array, as_columns, as_floats
from ._extras import import_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def new_axes(rows: int = 1, size: tuple[float, float] = (9, 3), **options: Any) -> Any:
    """A column of axes on a new figure."""
    pyplot = import_extra("matplotlib.pyplot", "plot")
    _, axes = pyplot.subplots(
        rows, figsize=size, sharex=rows > 1, squeeze=False, layout="constrained", subplot_kw=options
    )
    return axes[:, 0]


def _table(data: Any, name: str) -> Array:
    array = as_floats(data, name)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must be one series, got shape {array.shape}")
    return array.reshape(len(array), -1)


def prediction(y_true: Any, y_pred: Any, dt: float = 1.0, ax: Any = None) -> Any:
    """The truth and a prediction, or a dict of named predictions, in a panel for each column."""
    truth = _table(y_true, "y_true")
    named = y_pred if isinstance(y_pred, Mapping) else {"prediction": y_pred}
    tables = {label: _table(values, label) for label, values in named.items()}
    for label, values in tables.items():
        if values.shape != truth.shape:
            raise ValueError(f"y_true has shape {truth.shape}, but {label} {values.shape}")
    columns = truth.shape[1]
    axes = new_axes(columns, (9, 1.4 + 1.4 * columns)) if ax is None else np.atleast_1d(ax)
    time = dt * np.arange(len(truth))
    for column, panel in zip(range(columns), axes, strict=True):
        panel.plot(time, truth[:, column], color="0.7", linewidth=2.5, label="truth")
        for label, values in tables.items():
            panel.plot(time, values[:, column], linewidth=1, label=label)
        panel.margins(x=0)
    axes[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=len(tables) + 1, frameon=False)
    axes[-1].set_xlabel("step" if dt == 1 else "time")
    return axes[0] if columns == 1 else axes


def states(values: Any, n_units: int = 12, ax: Axes | None = None) -> Axes:
    """A few evenly spaced units of `ESN.transform`'s result, over time."""
    table = _table(values, "states")
    panel: Axes = new_axes()[0] if ax is None else ax
    units = np.unique(np.linspace(0, table.shape[1] - 1, n_units).astype(int))
    panel.plot(table[:, units], linewidth=0.9)
    panel.set(xlabel="step", ylabel="state")
    panel.margins(x=0)
    return panel


def attractor(y_true: Any, y_pred: Any = None, delay: int = 10, ax: Any = None) -> Any:
    """Trajectories in their first two or three columns; a single column against its own past."""

    def coordinates(data: Any, name: str) -> Array:
        table = _table(data, name)
        return (
            table[:, :3].T if table.shape[1] > 1 else np.hstack([table[:-delay], table[delay:]]).T
        )

    if delay < 1:
        raise ValueError(f"delay must be at least 1, got {delay}")
    truth = coordinates(y_true, "y_true")
    if ax is None:
        ax = new_axes(size=(5.5, 5), projection="3d" if len(truth) == 3 else None)[0]
    ax.plot(*truth, color="0.6", linewidth=0.5, label="truth")
    if y_pred is not None:
        ax.plot(*coordinates(y_pred, "y_pred"), linewidth=0.5, label="prediction")
        ax.legend(frameon=False)
    return ax


def trials(results: list[dict[str, Any]], closed_loop: bool = False) -> Any:
    """`ESNSearch.trials_`: each result in order, and against each parameter. Returns the figure."""
    names = [name for name in results[-1] if name != "loss"]
    losses = np.array([result["loss"] for result in results])
    heights = -losses if closed_loop else losses
    colours = np.where(losses == losses.min(), "C3", "C0")
    pyplot = import_extra("matplotlib.pyplot", "plot")
    rows = len(names) // 3 + 1
    figure, grid = pyplot.subplots(
        rows, 3, figsize=(10, 2.8 * rows), sharey=True, layout="constrained"
    )
    panels = grid.ravel()
    panels[0].scatter(range(len(results)), heights, c=colours)
    panels[0].set(xlabel="trial", yscale="linear" if closed_loop else "log")
    for panel, name in zip(panels[1:], names, strict=False):
        tried = [k for k, result in enumerate(results) if name in result]
        values = [results[k][name] for k in tried]
        if not all(isinstance(value, int | float) for value in values):
            values = [str(value).replace(", ", ",\n") for value in values]
        elif min(values) > 0 and max(values) > 30 * min(values):
            panel.set_xscale("log")
        panel.scatter(values, heights[tried], c=colours[tried])
        panel.set(xlabel=name, xmargin=0.2)
    for panel in panels[len(names) + 1 :]:
        panel.set_visible(False)
    figure.supylabel("valid steps" if closed_loop else "normalised MAE", fontsize="medium")
    return figure


def importances(model: Any, X: Any = None, context: Any = None, n_columns: int = 20) -> Any:
    """Draw the columns that a table model depends on most, and its selection weights for them.

    Parameters
    ----------
    model
        A fitted `GRNRegressor` or `GRNClassifier`.
    X, context
        Rows, as `predict` takes them. They add a panel with the median of each column's selection
        weights, and the range that holds 80% of the rows.
    n_columns
        The most columns to show.

    Returns
    -------
    Figure

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> figure = eg.plots.importances(eg.GRNRegressor(max_epochs=20).fit(X, X[:, 2]), X)
    >>> figure.axes[0].get_yticklabels()[0].get_text()
    'column 2'
    """
    if n_columns < 1:
        raise ValueError(f"n_columns must be at least 1, got {n_columns}")
    shares = model.feature_importances_
    names = list(getattr(model, "feature_names_in_", ()))
    shown = np.argsort(-shares, kind="stable")[:n_columns]
    places, count = np.arange(len(shown)), 1 if X is None else 2
    figure = import_extra("matplotlib.pyplot", "plot").figure(
        figsize=(2 + 3.5 * count, 1 + 0.3 * len(shown)), layout="constrained"
    )
    panels = figure.subplots(1, count, sharey=True, squeeze=False)[0]
    panels[0].barh(places, shares[shown])
    labels = [names[column] if names else f"column {column}" for column in shown]
    panels[0].set_yticks(places, labels, parse_math=False)
    panels[0].set(xlabel="importance", ylim=(len(shown) - 0.4, -0.6))
    if X is not None:
        weights = as_columns(model.selection_weights(X, context), "X", names)[:, shown]
        low, median, high = np.quantile(weights, [0.1, 0.5, 0.9], axis=0)
        panels[1].hlines(places, low, high, color="0.7", linewidth=4)
        panels[1].plot(median, places, "o")
        panels[1].set(xlabel="selection weight: median, and 80% of rows", xlim=(0, None))
    return figure
