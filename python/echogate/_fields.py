"""Records of a field, as C++ takes them, and results back in the same form."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._arrays import Array, as_floats
from ._parameters import Record

#: Where nothing else says, a last axis of up to this size holds variables, and is not space.
_MOST_VARIABLES = 7


def records_of(data: Any, grid_ndim: int | None) -> list[Any]:
    """The records that a fit is given: one array, or a list of them."""
    if not isinstance(data, list | tuple) or not data or np.ndim(data[0]) <= (grid_ndim or 1):
        return [_time_first(data)]
    shapes = {np.shape(item) for item in data}
    if grid_ndim is None and len(shapes) == 1 and len(data) > len(data[0]):
        raise ValueError(
            f"a list of {len(data)} arrays of shape {shapes.pop()} may hold steps or records: "
            "stack steps into one array, or give grid_ndim"
        )
    return [_time_first(item) for item in data]


def _time_first(data: Any) -> Any:
    """xarray names its axes, so there time may be anywhere."""
    return data.transpose("time", ...) if "time" in getattr(data, "dims", ()) else data


def grid_of(records: list[Any], grid_ndim: int | None) -> Record:
    """The grid of records that have a `shape`."""
    shape = tuple(records[0].shape[1:])
    if grid_ndim is None:
        grid_ndim = len(shape) - (len(shape) > 1 and shape[-1] <= _MOST_VARIABLES)
    if grid_ndim < 1 or len(shape) - grid_ndim not in (0, 1):
        raise ValueError(
            f"the field has shape {records[0].shape}, but should have steps, then {grid_ndim or 1} "
            "axes of space, and then perhaps variables"
        )
    for index, record in enumerate(records):
        _check_shape(record, f"the field[{index}]", shape)
    sizes = [int(size) for size in shape]
    return {"sizes": sizes[:grid_ndim], "variables": next(iter(sizes[grid_ndim:]), None)}


def step_shape(grid: Record) -> tuple[int, ...]:
    """The shape of one step of a field on this grid."""
    return (*grid["sizes"], *([] if grid["variables"] is None else [grid["variables"]]))


def as_table(record: Any) -> Any:
    """A row for each step."""
    return record.reshape(record.shape[0], math.prod(record.shape[1:]))


def _check_shape(record: Any, name: str, shape: tuple[int, ...]) -> None:
    if tuple(record.shape[1:]) != shape:
        raise ValueError(
            f"{name} has shape {record.shape}, but the grid needs "
            f"(steps, {', '.join(map(str, shape))})"
        )


@dataclass(frozen=True)
class Fields:
    """Records on a known grid: one, a list, or an array with a leading axis for them."""

    tables: list[Array]
    shape: tuple[int, ...]
    form: type | None = None  #: What held the records, if there are many.

    @classmethod
    def read(cls, data: Any, name: str, grid: Record) -> Fields:
        shape, data = step_shape(grid), _time_first(data)
        form: type | None = None
        if isinstance(data, list | tuple):
            form = list if data and np.ndim(data[0]) > len(shape) else None
        elif np.ndim(data) == len(shape) + 2 and np.shape(data)[2:] == shape and len(data):
            form = np.ndarray
        named = {f"{name}[{k}]": item for k, item in enumerate(data)} if form else {name: data}
        records = {at: as_floats(_time_first(item), at) for at, item in named.items()}
        for at, record in records.items():
            _check_shape(record, at, shape)
        return cls([as_table(record) for record in records.values()], shape, form)

    def unstack(self, rows: Array, length: int | None = None) -> Any:
        """Split stacked results into this form; records have `length` steps, or their own."""
        steps = rows.reshape(len(rows), *self.shape)
        lengths = [len(table) if length is None else length for table in self.tables]
        if self.form is np.ndarray:
            return steps.reshape(len(lengths), lengths[0], *self.shape)
        return np.split(steps, np.cumsum(lengths[:-1], dtype=int)) if self.form else steps
