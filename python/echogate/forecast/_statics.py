"""Static covariates from a frame: a row of numbers for each series."""

from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Array
from ._frames import describe, encode, positions_of, with_headers
from ._panel import Columns, Encoded, Form


def _as_frame(data: Any, columns: Columns) -> Any:
    frame = pd.DataFrame(data if hasattr(data, "iloc") else data.to_pandas())
    return with_headers(frame, [columns.id])


def static_ids(data: Any, columns: Columns) -> Any:
    """A frame's ids, from their column or its index; None if it only numbers its rows."""
    frame = _as_frame(data, columns)
    if columns.id in frame:
        return frame[columns.id]
    return None if type(frame.index) is pd.RangeIndex and not frame.index.name else frame.index


def encode_statics(
    data: Any, form: Form, known: list[Encoded] | None
) -> tuple[Array, list[Encoded]]:
    """A row for each series, and what its columns hold."""
    ids = static_ids(data, form.columns)
    frame = _as_frame(data, form.columns).drop(columns=form.columns.id, errors="ignore")
    series = np.arange(len(frame)) if ids is None else positions_of(ids, form)
    counts = np.bincount(series[series >= 0], minlength=len(form.ends))
    if len(counts) > len(form.ends):
        raise ValueError(f"static has {len(frame)} rows for {len(form.ends)} series")
    if (wrong := counts != 1).any():
        index = int(wrong.argmax())
        problem = "are missing" if counts[index] == 0 else "must be the same in all its rows"
        raise ValueError(f"the static covariates of {form.label(index)} {problem}")
    frame = frame.iloc[np.argsort(series)[-len(counts) :]]
    described = known or describe(frame, list(frame), "static", codes=True)
    return encode(frame, described, "static"), described
