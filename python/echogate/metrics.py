"""Errors of predictions. Shapes must match, and rows whose true value has NaN are left out."""

from typing import Any, Literal

import numpy as np

from ._arrays import Array, as_columns, as_floats, as_weights, column_names

__all__ = [
    "coverage",
    "kaplan_yorke_dimension",
    "mae",
    "mase",
    "mse",
    "nrmse",
    "r2",
    "rmse",
    "smape",
    "valid_time",
]


def _paired(y_true: Any, y_pred: Any) -> tuple[Array, Array]:
    """Both as float64 tables of one shape; `(steps,)` matches `(steps, 1)`."""
    truth = as_floats(y_true, "y_true").astype(np.float64, copy=False)
    predicted = as_columns(y_pred, "y_pred", column_names(y_true)).astype(np.float64, copy=False)
    if truth.size == 0 or truth.ndim == 0:
        raise ValueError(f"y_true must hold at least one step, got shape {truth.shape}")
    truth, predicted = (a[:, None] if a.ndim == 1 else a for a in (truth, predicted))
    if truth.shape != predicted.shape:
        raise ValueError(f"y_true has shape {np.shape(y_true)}, but y_pred {np.shape(y_pred)}")
    return truth.reshape(-1, truth.shape[-1]), predicted.reshape(-1, truth.shape[-1])


def _known(y_true: Any, y_pred: Any) -> tuple[Array, Array]:
    truth, predicted = _paired(y_true, y_pred)
    known = ~np.isnan(truth).any(axis=1)
    if not known.any():
        raise ValueError("every row of y_true has NaN")
    return truth[known], predicted[known]


def mse(y_true: Any, y_pred: Any) -> float:
    """The mean squared error, over all steps and columns.

    Parameters
    ----------
    y_true, y_pred
        The true and the predicted values.

    Returns
    -------
    float

    Examples
    --------
    >>> eg.metrics.mse([1, 2], [1, 4])
    2.0
    """
    truth, predicted = _known(y_true, y_pred)
    return float(np.mean((truth - predicted) ** 2))


def mae(y_true: Any, y_pred: Any) -> float:
    """The mean absolute error, over all steps and columns.

    Parameters
    ----------
    y_true, y_pred
        The true and the predicted values.

    Returns
    -------
    float

    Examples
    --------
    >>> eg.metrics.mae([1, 2], [1, 4])
    1.0
    """
    truth, predicted = _known(y_true, y_pred)
    return float(np.mean(np.abs(truth - predicted)))


def rmse(y_true: Any, y_pred: Any) -> float:
    """The root of the mean squared error, over all steps and columns.

    Parameters
    ----------
    y_true, y_pred
        The true and the predicted values.

    Returns
    -------
    float

    Examples
    --------
    >>> eg.metrics.rmse([1, 2], [4, 5])
    3.0
    """
    return float(np.sqrt(mse(y_true, y_pred)))


def nrmse(y_true: Any, y_pred: Any, norm: Literal["std", "range"] = "std") -> float:
    """Each column's RMSE over the spread of its true values, averaged over the columns.

    Parameters
    ----------
    y_true, y_pred
        The true and the predicted values.
    norm
        Whether the spread is the standard deviation or the range.

    Returns
    -------
    float
        0 is perfect. With "std", always guessing the mean gives 1.

    Examples
    --------
    >>> eg.metrics.nrmse([0, 4], [1, 3]), eg.metrics.nrmse([0, 4], [1, 3], norm="range")
    (0.5, 0.25)
    """
    if norm not in ("std", "range"):
        raise ValueError(f'norm must be "std" or "range", got {norm!r}')
    truth, predicted = _known(y_true, y_pred)
    if not np.ptp(truth, axis=0).all():
        raise ValueError("a column of y_true is constant, so there is nothing to normalise by")
    scale = truth.std(axis=0) if norm == "std" else np.ptp(truth, axis=0)
    return float(np.mean(np.sqrt(np.mean(((truth - predicted) / scale) ** 2, axis=0))))


def r2(y_true: Any, y_pred: Any, sample_weight: Any = None) -> float:
    """The share of each column's variance that is explained, averaged, as in scikit-learn.

    Parameters
    ----------
    y_true, y_pred
        The true and the predicted values.
    sample_weight
        A weight for each row.

    Returns
    -------
    float
        1 is perfect, and always guessing the mean gives 0.

    Examples
    --------
    >>> eg.metrics.r2([0, 4], [1, 3])
    0.75
    """
    truth, predicted = _paired(y_true, y_pred)
    weights = as_weights(sample_weight, len(truth))[~np.isnan(truth).any(axis=1)]
    truth, predicted = _known(truth, predicted)
    errors = weights @ (truth - predicted) ** 2
    spreads = weights @ (truth - np.average(truth, axis=0, weights=weights)) ** 2
    shares = np.divide(errors, spreads, out=(errors > 0).astype(float), where=spreads > 0)
    return float(np.mean(1 - shares))


def valid_time(
    y_true: Any, y_pred: Any, dt: float = 1.0, threshold: float = 0.4, reference: Any = None
) -> float:
    """Measure how long a forecast stays near the truth.

    Parameters
    ----------
    y_true, y_pred
        The true and the predicted values, of one series or one field.
    dt
        The time between rows. For Lyapunov times, multiply it by the largest exponent.
    threshold
        The forecast fails at the first row whose error has a norm above this share of the signal's
        size.
    reference
        The rows, such as the training data, whose root mean square distance from their mean is the
        signal's size. By default they are `y_true`.

    Returns
    -------
    float
        `dt` times the number of rows before the failure.

    Examples
    --------
    >>> eg.metrics.valid_time([1, -1, 1, -1], [1, -0.9, 0.8, 0], dt=0.5)
    1.5
    """
    truth, predicted = _paired(y_true, y_pred)
    if np.ndim(y_true) > 2:  # a field, whose step is all that follows the first axis
        truth, predicted = (table.reshape(len(y_true), -1) for table in (truth, predicted))
    signal = truth if reference is None else as_floats(reference, "reference")
    limit = threshold * np.sqrt(np.nanvar(signal, axis=0).sum())
    close = np.linalg.norm(truth - predicted, axis=1) <= limit
    failures = np.flatnonzero(~close & ~np.isnan(truth).any(axis=1))
    return float(dt * (failures[0] if failures.size else len(truth)))


def kaplan_yorke_dimension(exponents: Any) -> float:
    """Estimate an attractor's dimension from its Lyapunov exponents.

    If the `k` largest still have a sum `s` that is not negative, and the next exponent `e` makes it
    negative, the dimension is `k + s / |e|`.

    Parameters
    ----------
    exponents
        The largest exponents, in any order. Their sum must be negative.

    Returns
    -------
    float

    Examples
    --------
    >>> round(eg.metrics.kaplan_yorke_dimension([0.906, 0, -14.57]), 3)
    2.062
    """
    values = as_floats(exponents, "exponents").astype(np.float64)
    if values.ndim != 1 or np.isnan(values).any():
        raise ValueError(f"exponents must be a vector without NaN, got {values!r}")
    falling = np.sort(values)[::-1]
    if not falling.sum() < 0:
        raise ValueError(f"these {len(falling)} exponents do not sum to below zero: measure more")
    count = int(np.argmax(np.cumsum(falling) < 0))
    return float(count + falling[:count].sum() / -falling[count])


def mean_of_known(values: Array, axis: int) -> Array:
    """The mean of what is not NaN along an axis; NaN where nothing is."""
    counts = np.count_nonzero(~np.isnan(values), axis=axis)
    return np.asarray(np.nansum(values, axis=axis) / np.where(counts > 0, counts, np.nan))


def naive_error(history: Any, season_length: int = 1) -> float:
    """The mean absolute change over a season, or over one step if the history is no longer."""
    if season_length < 1:
        raise ValueError(f"season_length must be at least 1, got {season_length}")
    values = as_floats(history, "history").astype(np.float64, copy=False)
    if values.ndim == 0 or values.size != len(values):
        raise ValueError(f"history must be one series or a list of them, got shape {values.shape}")
    lag = season_length if len(values) > season_length else 1
    return float(mean_of_known(np.abs(values[lag:] - values[:-lag]).ravel(), axis=0))


def mase_by_series(y_true: Any, y_pred: Any, histories: Any, season_length: int = 1) -> Array:
    """The MASE of each row of `(series, steps)`; NaN where its history has no naive error."""
    truth, predicted = _paired(y_true, y_pred)
    if len(histories) != len(truth):
        raise ValueError(
            f"y_true has {len(truth)} series, but there are {len(histories)} histories"
        )
    scales = np.array([naive_error(history, season_length) for history in histories])
    errors = np.where(np.isnan(predicted), np.inf, np.abs(truth - predicted))
    known = np.where(np.isnan(truth), np.nan, errors)
    return mean_of_known(known, axis=1) / np.where(scales > 0, scales, np.nan)


def mase(y_true: Any, y_pred: Any, history: Any, season_length: int = 1) -> float:
    """The mean absolute scaled error of a forecast.

    It is the mean absolute error, over that of repeating the last season within the history.

    Parameters
    ----------
    y_true, y_pred
        The true and the forecast values. For many series, give a row for each; their scores are
        averaged.
    history
        The values before the forecast, or a list with those of each series.
    season_length
        The steps in a season.

    Returns
    -------
    float

    Examples
    --------
    >>> eg.metrics.mase([6, 8], [5, 7], history=[0, 2, 4])
    0.5
    """
    if np.ndim(y_true) == 1:
        truth, predicted = _paired(y_true, y_pred)
        y_true, y_pred, history = truth.T, predicted.T, [history]
    scores = mase_by_series(y_true, y_pred, history, season_length)
    if np.isnan(scores).any():
        raise ValueError(
            f"series {np.isnan(scores).argmax()} has no MASE: it has no true value, or its "
            "history never changes from one season to the next"
        )
    return float(scores.mean())


def _known_values(y_true: Any, y_pred: Any) -> tuple[Array, Array]:
    """Like `_known`, value by value."""
    truth, predicted = _paired(y_true, y_pred)
    return _known(truth.ravel(), predicted.ravel())


def smape(y_true: Any, y_pred: Any) -> float:
    """The symmetric mean absolute error, in percent.

    It is the mean of `200 |error| / (|true| + |predicted|)`, in which 0 / 0 is no error.

    Parameters
    ----------
    y_true, y_pred
        The true and the predicted values.

    Returns
    -------
    float
        From 0 to 200.

    Examples
    --------
    >>> eg.metrics.smape([0, 1], [0, 3])
    50.0
    """
    truth, predicted = _known_values(y_true, y_pred)
    sizes = np.abs(truth) + np.abs(predicted)
    return float(200 * np.mean(np.abs(truth - predicted) / np.where(sizes == 0, 1, sizes)))


def coverage(y_true: Any, lower: Any, upper: Any) -> float:
    """The share of the true values that lie within their interval, ends included.

    Parameters
    ----------
    y_true
        The true values.
    lower, upper
        The ends of each value's interval.

    Returns
    -------
    float

    Examples
    --------
    >>> eg.metrics.coverage([1, 5], lower=[0, 0], upper=[2, 2])
    0.5
    """
    truth, low = _known_values(y_true, lower)
    _, high = _known_values(y_true, upper)
    return float(np.mean((low <= truth) & (truth <= high)))
