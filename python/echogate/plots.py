"""Pictures, with matplotlib (the `plot` extra). Each draws on `ax`, or on a new figure."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Array, as_columns, as_floats, column_names
from ._extras import import_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["attractor", "field", "importances", "prediction", "states"]

_MOST_PANELS = 6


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


def _like(truth: Array, values: Array, name: str) -> Array:
    if values.shape != truth.shape:
        raise ValueError(f"y_true has shape {truth.shape}, but {name} {values.shape}")
    return values


def _names(data: Any, width: int) -> list[str]:
    return column_names(data) or [f"column {k}" for k in range(width)]


def _spread(size: int, count: int) -> list[int]:
    """Up to `count` positions among `size`, from the first to the last."""
    return [int(k) for k in np.unique(np.linspace(0, size - 1, min(count, size)).round())]


def prediction(
    y_true: Any,
    y_pred: Any,
    dt: float = 1.0,
    ax: Any = None,
    *,
    band: Any = None,
    columns: Sequence[int] | None = None,
) -> Any:
    """Draw the truth and a prediction over time, in a panel for each column.

    Parameters
    ----------
    y_true, y_pred
        Series of one shape. `y_pred` may be a dict of named predictions.
    dt
        The time between rows.
    ax
        The axes to draw on, one for each column that is shown.
    band
        The lower and the upper end of a band, such as two quantiles of `ESN.sample`.
    columns
        The positions of the columns to show. By default all, or six that are evenly spread.

    Returns
    -------
    Axes or ndarray of Axes

    Examples
    --------
    >>> field = eg.datasets.lorenz96(100)
    >>> len(eg.plots.prediction(field, 0.9 * field, band=(field - 1, field + 1)))
    6
    """
    truth = _table(y_true, "y_true")
    named = y_pred if isinstance(y_pred, Mapping) else {"prediction": y_pred}
    tables = {label: _like(truth, _table(values, label), label) for label, values in named.items()}
    if band is not None and len(band) != 2:
        raise ValueError(f"band must hold a lower and an upper end, got {len(band)} items")
    ends = [] if band is None else [_like(truth, _table(end, "band"), "band") for end in band]
    width = truth.shape[1]
    if columns is None:
        columns = _spread(width, _MOST_PANELS if ax is None else np.size(ax))
    height = 1.4 + min(1.4 * len(columns), 6.5)
    axes = new_axes(len(columns), (9, height)) if ax is None else np.atleast_1d(ax)
    time, names = dt * np.arange(len(truth)), _names(y_true, width)
    for column, panel in zip(columns, axes, strict=True):
        panel.plot(time, truth[:, column], color="0.7", linewidth=2.5, label="truth")
        for label, values in tables.items():
            panel.plot(time, values[:, column], linewidth=1, label=label)
        if ends:
            lower, upper = (end[:, column] for end in ends)
            panel.fill_between(time, lower, upper, color="C0", alpha=0.2, linewidth=0, label="band")
        panel.set(xmargin=0, ylabel=names[column] if width > 1 else panel.get_ylabel())
    if len(columns) < width:
        axes[0].set_title(f"{len(columns)} of {width} columns", loc="left", fontsize="medium")
    axes[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=len(tables) + 2, frameon=False)
    axes[-1].set_xlabel("step" if dt == 1 else "time")
    return axes[0] if len(axes) == 1 else axes


def field(y_true: Any, y_pred: Any, dt: float = 1.0, variable: int | None = None) -> Any:
    """Draw a field's truth, its forecast and their difference, on one scale of colour.

    A field with one axis is drawn over space and time, and one with two axes at five moments.

    Parameters
    ----------
    y_true, y_pred
        `(steps, points)` or `(steps, height, width)`.
    dt
        The time between steps.
    variable
        If the last axis holds variables, the one to show.

    Returns
    -------
    ndarray of Axes
        A row each for the truth, the forecast and the error.

    Examples
    --------
    >>> field = eg.datasets.lorenz96(100)
    >>> eg.plots.field(field, 0.9 * field, dt=0.05).shape
    (3,)
    """
    truth = as_floats(y_true, "y_true")
    forecast = _like(truth, as_floats(y_pred, "y_pred"), "y_pred")
    if variable is not None:
        truth, forecast = truth[..., variable], forecast[..., variable]
    if truth.ndim not in (2, 3):
        raise ValueError(
            f"a field must have 1 or 2 axes of space, got shape {truth.shape}; if the last axis "
            "holds variables, choose one with variable="
        )
    middle = float(np.nanmean(truth))
    reach = float(np.nanquantile(abs(truth - middle), 0.999))
    rows = {
        "truth": (truth, middle),
        "forecast": (forecast, middle),
        "error": (forecast - truth, 0.0),
    }
    moments = _spread(len(truth), 5) if truth.ndim == 3 else [0]
    pyplot = import_extra("matplotlib.pyplot", "plot")
    figure, grid = pyplot.subplots(
        3,
        len(moments),
        figsize=(9, 5.4),
        sharex=True,
        sharey=True,
        squeeze=False,
        layout="constrained",
    )
    unit = "step" if dt == 1 else "time"
    for panels, (label, (values, centre)) in zip(grid, rows.items(), strict=True):
        style = {
            "cmap": "RdBu_r",
            "vmin": centre - reach,
            "vmax": centre + reach,
            "origin": "lower",
        }
        if truth.ndim == 2:
            extent = (0, dt * len(values), 0, values.shape[1])
            image = panels[0].imshow(values.T, extent=extent, aspect="auto", **style)
            panels[0].set(ylabel=f"{label}\npoint", xlabel=unit if label == "error" else "")
        else:
            for panel, step in zip(panels, moments, strict=True):
                image = panel.imshow(values[step], **style)
                panel.set_title(
                    f"{unit} {dt * step:.3g}" if label == "truth" else "", size="medium"
                )
            panels[0].set_ylabel(label)
        figure.colorbar(image, ax=panels, pad=0.015, aspect=10)
    return grid[:, 0] if truth.ndim == 2 else grid


def states(values: Any, n_units: int = 12, ax: Axes | None = None) -> Axes:
    """Draw a few of a reservoir's units over time.

    Parameters
    ----------
    values
        The result of `ESN.transform`.
    n_units
        How many to show, evenly spread.
    ax
        The axes to draw on.

    Returns
    -------
    Axes

    Examples
    --------
    >>> states = eg.ESN(30, tune=False).fit_transform(np.sin(np.arange(100) / 5))
    >>> len(eg.plots.states(states).lines)
    12
    """
    table = _table(values, "states")
    panel: Axes = new_axes()[0] if ax is None else ax
    panel.plot(table[:, _spread(table.shape[1], n_units)], linewidth=0.9)
    panel.set(xlabel="step", ylabel="state", xmargin=0)
    return panel


def attractor(y_true: Any, y_pred: Any = None, delay: int = 10, ax: Any = None) -> Any:
    """Draw trajectories in their first two or three columns, or one column against its own past.

    Parameters
    ----------
    y_true, y_pred
        Series of any lengths. The truth is a fine dark line on top of the prediction.
    delay
        For one column, how many steps lie between the two axes.
    ax
        The axes to draw on; for three columns, with `projection="3d"`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> eg.plots.attractor(eg.datasets.lorenz(1000)).get_zlabel()
    'column 2'
    """

    def coordinates(data: Any, name: str) -> Array:
        table = _table(data, name)
        return (
            table[:, :3].T if table.shape[1] > 1 else np.hstack([table[:-delay], table[delay:]]).T
        )

    if delay < 1:
        raise ValueError(f"delay must be at least 1, got {delay}")
    truth, width = coordinates(y_true, "y_true"), _table(y_true, "y_true").shape[1]
    if ax is None:
        ax = new_axes(size=(5.5, 5), projection="3d" if len(truth) == 3 else None)[0]
    ax.plot(*truth, color="0.15", linewidth=0.3, alpha=0.7, zorder=3, label="truth")
    if y_pred is not None:
        ax.plot(*coordinates(y_pred, "y_pred"), "C1", linewidth=1, alpha=0.6, label="prediction")
        ax.legend(frameon=False)
    names = _names(y_true, width) if width > 1 else ["value", f"value {delay} steps later"]
    ax.set(**dict(zip(("xlabel", "ylabel", "zlabel"), names, strict=False)))
    if len(truth) == 3:
        ax.set_box_aspect(None, zoom=0.88)  # leaves room for the third label
    return ax


def trials(results: list[dict[str, Any]], closed_loop: bool = False) -> Any:
    """Draw a search's results in their order, and against each parameter.

    Parameters
    ----------
    results
        `ESNSearch.trials_`.
    closed_loop
        Whether the search judged closed loops.

    Returns
    -------
    Figure

    Examples
    --------
    >>> search = eg.ESNSearch(eg.ESN(20, tune=False), n_trials=3).fit(*eg.datasets.narma(300))
    >>> figure = eg.plots.trials(search.trials_)
    """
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
