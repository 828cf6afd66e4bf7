"""Errors of predictions. Shapes must match, and rows whose true value has NaN are left out."""

from typing import Any, Literal

import numpy as np

from ._arrays import Array, as_columns, as_floats, column_names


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
    """The mean squared error, over all steps and columns."""
    truth, predicted = _known(y_true, y_pred)
    return float(np.mean((truth - predicted) ** 2))


def mae(y_true: Any, y_pred: Any) -> float:
    """The mean absolute error, over all steps and columns."""
    truth, predicted = _known(y_true, y_pred)
    return float(np.mean(np.abs(truth - predicted)))


def rmse(y_true: Any, y_pred: Any) -> float:
    """The root of `mse`."""
    return float(np.sqrt(mse(y_true, y_pred)))


def nrmse(y_true: Any, y_pred: Any, norm: Literal["std", "range"] = "std") -> float:
    """Each column's RMSE over its true values' standard deviation or range, averaged."""
    if norm not in ("std", "range"):
        raise ValueError(f'norm must be "std" or "range", got {norm!r}')
    truth, predicted = _known(y_true, y_pred)
    if not np.ptp(truth, axis=0).all():
        raise ValueError("a column of y_true is constant, so there is nothing to normalise by")
    scale = truth.std(axis=0) if norm == "std" else np.ptp(truth, axis=0)
    return float(np.mean(np.sqrt(np.mean(((truth - predicted) / scale) ** 2, axis=0))))


def r2(y_true: Any, y_pred: Any, sample_weight: Any = None) -> float:
    """The share of each column's variance that is explained, averaged, as in scikit-learn."""
    truth, predicted = _paired(y_true, y_pred)
    weights = (
        np.ones(len(truth)) if sample_weight is None else as_floats(sample_weight, "sample_weight")
    )
    if weights.shape != (len(truth),):
        raise ValueError(f"sample_weight must have shape ({len(truth)},), got {weights.shape}")
    weights = weights[~np.isnan(truth).any(axis=1)]
    truth, predicted = _known(truth, predicted)
    errors = weights @ (truth - predicted) ** 2
    spreads = weights @ (truth - np.average(truth, axis=0, weights=weights)) ** 2
    shares = np.divide(errors, spreads, out=(errors > 0).astype(float), where=spreads > 0)
    return float(np.mean(1 - shares))


def valid_time(
    y_true: Any, y_pred: Any, dt: float = 1.0, threshold: float = 0.4, reference: Any = None
) -> float:
    """`dt` times the steps before the error's norm first passes `threshold` of the signal's.

    The signal's norm is the root mean square of `reference` (such as the training data; by
    default `y_true`) about its mean. For Lyapunov times, multiply `dt` by the largest exponent.
    """
    truth, predicted = _paired(y_true, y_pred)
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
    """The mean absolute error over that of the seasonal naive forecast within `history`.

    For many series, pass a row for each and a list of histories; their scores are averaged.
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
    """The mean of `200 |error| / (|true| + |predicted|)`, in which 0 / 0 is no error."""
    truth, predicted = _known_values(y_true, y_pred)
    sizes = np.abs(truth) + np.abs(predicted)
    return float(200 * np.mean(np.abs(truth - predicted) / np.where(sizes == 0, 1, sizes)))


def coverage(y_true: Any, lower: Any, upper: Any) -> float:
    """The share of the true values that lie within their interval, ends included."""
    truth, low = _known_values(y_true, lower)
    _, high = _known_values(y_true, upper)
    return float(np.mean((low <= truth) & (truth <= high)))
