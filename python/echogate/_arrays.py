"""Turns data as people hold it into arrays that C++ can view."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def as_floats(data: Any, name: str) -> Array:
    """`data` as aligned, native float32 or float64, copied only if it is neither."""
    if type(data) is np.ndarray and data.dtype in _FLOATS and data.flags.aligned:
        return data
    if data is None:
        raise ValueError(f"{name} is None; expected an array of numbers")
    if hasattr(data, "tocsr"):
        raise TypeError(f"{name} is sparse, which is not supported: pass {name}.toarray()")
    if np.ma.isMaskedArray(data) and np.ma.is_masked(data):
        raise ValueError(f"{name} has masked values: fill them first")
    _refuse_dates(data, name)
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array: {error}") from None
    if array.dtype.kind == "O":
        array = _objects_as_floats(data, array, name)
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} has dtype {array.dtype}")
    if array.dtype.kind not in "biuf":
        what = "text" if array.dtype.kind in "SUT" else f"values of dtype {array.dtype}"
        raise ValueError(f"{name} holds {what}; expected numbers")
    return np.require(array, array.dtype if array.dtype in _FLOATS else np.float64, "A")


def _is_arrow_table(data: Any) -> bool:
    return hasattr(type(data), "column_names")


def _refuse_dates(data: Any, name: str) -> None:
    """Polars would silently turn a date column into counts of days."""
    dated = []
    if hasattr(data, "to_arrow"):
        dated = [key for key, dtype in getattr(data, "schema", {}).items() if dtype.is_temporal()]
    elif _is_arrow_table(data):  # pyarrow
        kinds = ("time", "date", "duration")
        dated = [field.name for field in data.schema if str(field.type).startswith(kinds)]
    elif hasattr(data, "select_dtypes"):
        dated = [key for key, dtype in data.dtypes.items() if dtype.kind in "mM"]
    if dated:
        raise ValueError(f"{name} holds dates or times in column {dated[0]!r}; expected numbers")


def _objects_as_floats(data: Any, array: NDArray[Any], name: str) -> NDArray[Any]:
    if hasattr(data, "isna"):  # pandas' NA has no float value
        array = np.where(np.asarray(data.isna()), np.nan, array)
    for position, item in np.ndenumerate(array):
        if isinstance(item, str | bytes | complex):
            what = "a complex value" if isinstance(item, complex) else "text"
            raise ValueError(f"{name} holds {what}, {item!r}, at {position}; expected real numbers")
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must hold numbers: {error}") from None


def column_names(data: Any) -> list[str]:
    """A data frame's column names; nothing for other data, or for columns labelled 0, 1, 2..."""
    columns = list(data.column_names if _is_arrow_table(data) else getattr(data, "columns", ()))
    return [] if columns == list(range(len(columns))) else [str(column) for column in columns]


def column_order(given: list[str], name: str, expected: Sequence[str]) -> list[int]:
    """Where each of the names `expected` is among those `given`, which must be the same names."""
    if given == list(expected):
        return list(range(len(given)))
    missing = [column for column in expected if column not in given]
    unexpected = [column for column in given if column not in expected]
    if missing or unexpected:
        raise ValueError(
            f"the columns of {name} are not the expected {list(expected)}: "
            f"missing {missing}, unexpected {unexpected}"
        )
    if len(set(given)) < max(len(given), len(expected)):
        raise ValueError(
            f"{name}'s columns {given} cannot be matched to {list(expected)}: names repeat"
        )
    return [given.index(column) for column in expected]


def as_columns(data: Any, name: str, expected: Sequence[str]) -> Array:
    """Like `as_floats`, with a data frame's columns put in the order of the names `expected`."""
    given = column_names(data) if expected else []
    if not given or given == list(expected):
        return as_floats(data, name)
    order = column_order(given, name, expected)
    return as_floats(data, name)[:, order]


def as_weights(sample_weight: Any, count: int) -> Array:
    """A weight for each of `count` samples; None gives them all 1."""
    if sample_weight is None:
        return np.ones(count)
    weights = as_floats(sample_weight, "sample_weight")
    if weights.shape != (count,):
        raise ValueError(f"sample_weight must have shape ({count},), got {weights.shape}")
    if (bad := np.flatnonzero(~np.isfinite(weights) | (weights < 0))).size:
        raise ValueError(f"sample_weight is negative or not finite at row {bad[0]}")
    return weights


def in_dtype(values: Array, dtype: str) -> Array:
    """A float64 result in a model's own precision."""
    if dtype == "float64":
        return values
    if values.size and np.abs(values).max() > np.finfo(np.float32).max:
        raise OverflowError('the result is too large for float32: use dtype="float64"')
    return values.astype(np.float32)
