"""What every reader of pandas and Polars frames needs."""

from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Array, as_floats
from ._calendar import Integers
from ._panel import Columns, Form


def as_pandas(data: Any, columns: Columns) -> Any:
    """A pandas frame, with any ids and times that are in the index moved to columns."""
    frame = data if hasattr(data, "iloc") else data.to_pandas()
    if isinstance(frame, pd.Series):
        keyed = columns.id in frame.index.names or frame.name is None
        frame = frame.to_frame(columns.value if keyed else frame.name)
    if columns.time not in frame.columns and _holds_times(frame.index):
        frame = frame.rename_axis(columns.time)
    levels = [name for name in columns[:2] if name in frame.index.names and name not in frame]
    frame = frame.reset_index(levels) if levels else frame
    dates = [name for name, dtype in frame.dtypes.items() if _is_date_type(dtype)]
    if columns.time not in frame.columns and len(dates) == 1:
        frame = frame.rename(columns={dates[0]: columns.time})
    if frame.columns.has_duplicates:
        raise ValueError(f"the column {frame.columns[frame.columns.duplicated()][0]!r} repeats")
    return frame


def _is_date_type(dtype: Any) -> bool:
    return dtype.kind == "M" or isinstance(dtype, pd.PeriodDtype)


def _holds_times(index: Any) -> bool:
    if index.inferred_type == "string":
        return bool(index.str.match(r"\d{4}-\d\d").all())
    if index.inferred_type == "integer":  # a nameless one only numbers the rows
        return index.name is not None
    return _is_date_type(index.dtype) or index.inferred_type in ("date", "datetime")


def has_times(data: Any, columns: Columns) -> bool:
    return columns.time in as_pandas(data, columns).columns


def numbers_in(frame: Any, names: list[Any], name: str) -> Array:
    by_text = {str(column): column for column in frame.columns}
    if missing := [column for column in names if str(column) not in by_text]:
        raise ValueError(f"{name} has no column {missing[0]!r}; it has {list(frame.columns)}")
    table = np.empty((len(frame), len(names)))
    for index, column in enumerate(names):
        table[:, index] = as_floats(frame[by_text[str(column)]], f"column {column!r} of {name}")
    return table


def positions_of(column: Any, form: Form) -> Integers:
    """Which of the form's series each id is, or -1. Files hold ids as text, so text is compared."""
    codes, ids = pd.factorize(column)
    known = {str(key): index for index, key in enumerate(form.identifiers())}
    return np.asarray(np.take([*(known.get(str(key), -1) for key in ids), -1], codes))
