"""One series or many, as C++ takes them, and results back in the same form."""

import datetime
import re
import sys
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arrays import Array, as_columns, as_floats, column_names

#: Text that looks like a date: it has a year and more, or three parts. A bare number may be an id.
_DATE = r"\d{4}\D|\D\d{4}|^\d{8}$|\d+([/.-])\w+\1\d+"


@dataclass(frozen=True)
class Batch:
    """A 3-D array, or a list of 1-D or 2-D arrays."""

    arrays: Array | list[Array]
    many: bool = True
    names: Sequence[str] = ()

    @property
    def flat(self) -> bool:
        return self.arrays[0].ndim == 1 if len(self.arrays) else False

    @property
    def width(self) -> int:
        return 1 if self.flat else int(self.arrays[0].shape[1])

    def unstack(self, rows: Array, flat: bool, length: int | None = None) -> Any:
        """Split stacked results into this batch's form; series have `length` rows, or their own."""
        if flat:
            rows = rows[:, 0]
        if not self.many:
            return rows
        if isinstance(self.arrays, np.ndarray):
            count, steps = self.arrays.shape[:2]
            return rows.reshape(count, steps if length is None else length, *rows.shape[1:])
        ends = np.cumsum([len(series) if length is None else length for series in self.arrays])
        return [rows[a:b] for a, b in zip([0, *ends[:-1].tolist()], ends.tolist(), strict=True)]


def holds_series(data: Any, univariate: bool = False) -> bool:
    """Whether a list's items are series, not rows.

    Nested lists that form a table are rows, unless series are known to be `univariate`.
    """
    if hasattr(data, "ndim"):  # NumPy or pandas, which may hold arrays as objects
        return data.ndim == 1 and data.dtype == object and holds_series(list(data), univariate)
    if _is_column_of_lists(data):
        return len(data) > 0
    if not isinstance(data, list | tuple) or not data:
        return False
    if isinstance(data[0], list | tuple) and not univariate:
        ragged = any(not hasattr(item, "__len__") or len(item) != len(data[0]) for item in data)
        return ragged or (len(data[0]) > 0 and np.ndim(data[0][0]) > 0)
    return np.ndim(data[0]) > 0


def _is_column_of_lists(data: Any) -> bool:
    """Whether `data` is an Arrow array or a Polars series whose every value is a list."""
    kind = getattr(data, "type", getattr(data, "dtype", ""))
    return re.match(r"(large_|fixed_size_)?list[<(]|array\(", str(kind), re.IGNORECASE) is not None


def _dates_are_out_of_order(data: Any) -> bool:
    """Whether a pandas index holds dates, of any type or as text, that do not rise."""
    if not hasattr(data, "iloc") or len(index := data.index) < 2:
        return False
    if hasattr(index, "freq") or index.dtype.kind == "M" or isinstance(index[0], datetime.date):
        return not index.is_monotonic_increasing
    if not isinstance(index[0], str) or not re.search(_DATE, index[0]):
        return False
    labels = index[:: len(index) // 1000 + 1]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # pandas warns when it guesses the format
        readings = [
            sys.modules["pandas"].to_datetime(labels, errors="coerce", dayfirst=dayfirst, utc=True)
            for dayfirst in (False, True)
        ]
    in_order = [dates.is_monotonic_increasing for dates in readings if not dates.hasnans]
    return bool(in_order) and not any(in_order)


def _as_series(data: Any, array: Array, name: str) -> Array:
    """`array`, which was read from `data`, once it is known to be one series in order."""
    if _dates_are_out_of_order(data):
        raise ValueError(
            f"{name}'s dates are not in order, but rows are time steps: call sort_index(), or pass "
            "several series as a list"
        )
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must be (steps,) or (steps, features), got shape {array.shape}")
    return array


def as_batch(data: Any, name: str, names: Sequence[str] | None = None, many: bool = False) -> Batch:
    """Read `data`, with data frames' columns in the order of `names`, or else of the first one.

    If it is known to hold `many` series, the rows of a table are series of one value a step.
    """
    if holds_series(data):
        data = np.asarray(data) if _is_column_of_lists(data) else data
        names = column_names(next(iter(data))) if names is None else names
        items = {f"{name}[{k}]": item for k, item in enumerate(data)}
        series = [_as_series(item, as_columns(item, at, names), at) for at, item in items.items()]
        return Batch(series, True, names)
    names = column_names(data) if names is None else names
    array = as_columns(data, name, names)
    if array.ndim == 3:
        return Batch(array)
    if many and array.ndim == 2:
        return Batch(list(array))
    return Batch([_as_series(data, array, name)], False, names)


def as_rows(data: Any, name: str) -> Array | None:
    """An optional table with a row for each series; one row may be given as a vector."""
    if data is None:
        return None
    array = as_floats(data, name)
    if array.ndim > 2:
        raise ValueError(f"{name} must have 1 or 2 dimensions, got shape {array.shape}")
    return np.atleast_2d(array)


def target_names(y: Any, batch: Batch) -> list[str]:
    """The names of a target's columns; a named pandas or Polars series has one."""
    name = getattr(next(iter(y)) if holds_series(y) else y, "name", None)
    return list(batch.names) or ([name] if batch.flat and name and isinstance(name, str) else [])
