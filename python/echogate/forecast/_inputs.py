"""What the caller passed, and series that are plain arrays."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._arrays import Array, as_floats
from .._series import holds_series
from ._panel import Columns, Form, Panel, Shape


@dataclass(frozen=True)
class Inputs:
    y: Any
    covariates: Any
    static: Any
    columns: Columns
    freq: Any
    known: Form | None  #: The form of the fit, when `y` is newer history.
    ids: list[Any] | None = None


def is_frame(data: Any) -> bool:
    """Whether this is a pandas or Polars data frame, or a pandas series."""
    return hasattr(data, "iloc") or (hasattr(data, "columns") and hasattr(data, "to_pandas"))


def are_names(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


def from_arrays(inputs: Inputs) -> Panel:
    data, ids = inputs.y, inputs.ids
    shape: Shape = "rows"
    if holds_series(data, univariate=True):
        keys = ids or range(len(data))
        series = [
            _one_series(item, f"series {key!r}") for key, item in zip(keys, data, strict=True)
        ]
    elif (array := as_floats(data, "y")).ndim == 2:
        shape, series = "columns", list(array.T)
        if array.shape[1] > array.shape[0]:
            warnings.warn(
                f"y of shape {array.shape} is read as {array.shape[1]} series of {len(array)} "
                "steps. Pass list(y) if each row is a series, or list(y.T) to keep this reading",
                stacklevel=5,
            )
    elif array.ndim == 3:
        shape, series = "cube", [_one_series(item, "each series of a 3-D array") for item in array]
    else:
        shape, series = "one", [_one_series(array, "y")]
    ends = np.array([len(values) - 1 for values in series], np.int64)
    return Panel(Form(shape, inputs.columns, ends, ids), series)


def _one_series(data: Any, name: str) -> Array:
    array = as_floats(data, name)
    if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must have one value a step, got shape {array.shape}")
    return array if array.ndim == 1 else array[:, 0]
