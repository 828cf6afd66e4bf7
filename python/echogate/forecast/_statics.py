"""Static covariates from a frame: a row of numbers for each series."""

from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Array
from ._frames import numbers_in, positions_of
from ._panel import Columns, Form, StaticColumn

_MOST_CATEGORIES = 200


def static_ids(data: Any, columns: Columns) -> Any:
    """A frame's ids, from their column or its index; None if it only numbers its rows."""
    if columns.id in getattr(data, "columns", ()):
        return pd.Series(data[columns.id].to_numpy())
    index = getattr(data, "index", None)
    return None if index is None or (type(index) is pd.RangeIndex and not index.name) else index


def encode_statics(
    data: Any, form: Form, known: list[StaticColumn] | None
) -> tuple[Array, list[StaticColumn]]:
    """A row for each series, with a column of 0 or 1 for each category, and their description."""
    ids = static_ids(data, form.columns)
    frame = pd.DataFrame(data if hasattr(data, "iloc") else data.to_pandas())
    frame = frame.drop(columns=form.columns.id, errors="ignore").rename(columns=str)
    series = np.arange(len(frame)) if ids is None else positions_of(ids, form)
    counts = np.bincount(series[series >= 0], minlength=len(form.ends))
    if len(counts) > len(form.ends):
        raise ValueError(f"static has {len(frame)} rows for {len(form.ends)} series")
    if (wrong := counts != 1).any():
        index = int(wrong.argmax())
        problem = "are missing" if counts[index] == 0 else "must be the same in all its rows"
        raise ValueError(f"the static covariates of {form.label(index)} {problem}")
    frame = frame.iloc[np.argsort(series)[-len(counts) :]]

    described = known or [
        (name, None if column.dtype.kind in "biuf" else sorted(set(map(str, column.dropna()))))
        for name, column in frame.items()
    ]
    if missing := [name for name, _ in described if name not in frame]:
        raise ValueError(f"static has no column {missing[0]!r}; it has {list(frame.columns)}")
    parts = [
        numbers_in(frame, [name], "static") if kinds is None else _one_hot(frame[name], kinds, form)
        for name, kinds in described
    ]
    return np.hstack([np.empty((len(frame), 0)), *parts]), described


def _one_hot(column: Any, categories: list[str], form: Form) -> Array:
    if len(categories) > _MOST_CATEGORIES:
        raise ValueError(
            f"static column {column.name!r} has {len(categories)} categories, and at most "
            f"{_MOST_CATEGORIES} can be learned: merge the rare ones, or leave it out"
        )
    codes = pd.Index(categories).get_indexer([str(item) for item in column])
    if (codes < 0).any():
        index = int(codes.argmin())
        raise ValueError(
            f"{form.label(index)} has {column.name}={column.iloc[index]!r}, which is not among "
            f"the fit's {categories}"
        )
    return np.asarray(np.eye(len(categories))[codes])
