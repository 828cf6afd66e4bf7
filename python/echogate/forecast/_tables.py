"""Series in data frames: long tables, a column for each, or a list of pandas series."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ._frames import as_pandas, has_times, numbers_in
from ._grid import Rows, by_date, on_grid
from ._inputs import Inputs, are_names, from_arrays, is_frame
from ._panel import Form, Panel, Shape
from ._statics import encode_statics, static_ids

__all__ = ["by_date", "encode_statics", "has_times", "read_table"]


def read_table(inputs: Inputs) -> tuple[Panel, Inputs]:
    """The panel, and the inputs with what is left to read of the covariates and the statics."""
    if not is_frame(inputs.y):
        return _read_list(inputs), inputs
    frame = as_pandas(inputs.y, inputs.columns)
    if len(frame) == 0:
        raise ValueError("y is empty: it has no rows")
    if not _is_long(frame, inputs):
        return _read_wide(frame, inputs), inputs
    return _read_long(frame, inputs)


def _is_long(frame: Any, inputs: Inputs) -> bool:
    """Without ids, a frame is one series if its columns are named or used as a long table's."""
    key, time, value = inputs.columns
    if key in frame:
        return True
    return value in frame and (
        time in getattr(inputs.y, "columns", ())
        or any(are_names(names) for names in (inputs.covariates, inputs.static))
        or (inputs.known is not None and inputs.known.shape == "one" and time in frame)
    )


def _naming_hint(inputs: Inputs) -> str:
    return (
        f"A long table has the columns {list(inputs.columns)}, or others given as id_column, "
        "time_column and value_column"
    )


def _dated(rows: Rows, form: Form, inputs: Inputs) -> Panel:
    calendar = inputs.known.calendar if inputs.known else None
    panel, in_place = on_grid(rows, form, inputs.freq, calendar)
    given = inputs.covariates
    positional = not (given is None or (is_frame(given) and has_times(given, inputs.columns)))
    if positional and not in_place and not are_names(given):
        raise ValueError("y is unsorted or lacks dates, so covariates must have dates too")
    return panel


def _read_list(inputs: Inputs) -> Panel:
    time, ids = inputs.columns.time, inputs.ids
    frames: list[Any] = [as_pandas(y, inputs.columns) if is_frame(y) else () for y in inputs.y]
    names = [getattr(item, "name", None) for item in inputs.y]
    if ids is None and None not in names and len(set(names)) == len(names):
        ids = names
    dated = [time in frame for frame in frames]
    if not any(dated):
        return from_arrays(replace(inputs, ids=ids))
    if not all(dated):
        raise ValueError(f"series {dated.index(False)} has no dates, but others have")
    plain = from_arrays(replace(inputs, y=[frame.drop(columns=time) for frame in frames], ids=ids))
    series = np.repeat(np.arange(len(frames)), [len(frame) for frame in frames])
    times = pd.concat([frame[time] for frame in frames])
    return _dated(Rows(series, times, np.concatenate(plain.series)[:, None]), plain.form, inputs)


def _read_wide(frame: Any, inputs: Inputs) -> Panel:
    time = inputs.columns.time
    ids = [name for name in frame if name != time]
    if not ids:
        raise ValueError("y is empty: it has no column of values")
    try:
        values = numbers_in(frame, ids, "y").T
    except ValueError as error:
        raise ValueError(f"{error}. {_naming_hint(inputs)}") from None
    shape: Shape = "columns" if hasattr(inputs.y, "columns") else "one"
    form = Form(shape, inputs.columns, np.full(len(ids), len(frame) - 1), ids)
    if time not in frame:
        return Panel(form, list(values))
    series, steps = np.divmod(np.arange(values.size), len(frame))
    return _dated(Rows(series, frame[time].take(steps), values.reshape(-1, 1)), form, inputs)


def _read_long(frame: Any, inputs: Inputs) -> tuple[Panel, Inputs]:
    key, time, value = inputs.columns
    if missing := [name for name in (time, value) if name not in frame]:
        raise ValueError(f"y has no column {missing[0]!r}. {_naming_hint(inputs)}")
    shape: Shape = "rows" if key in frame else "one"
    frame = frame if key in frame else frame.assign(**{key: value})
    series, ids = pd.factorize(frame[key], sort=True)
    if (series < 0).any():
        raise ValueError(f"row {series.argmin()} of y has no {key}")

    covariates, static = _chosen_columns(frame, inputs)
    names = list(covariates) if are_names(covariates) else []
    if value in names:
        raise ValueError(f"{value!r} is the target, so it cannot be a covariate")
    if are_names(static) and static:
        if missing := [name for name in static if name not in frame]:
            raise ValueError(f"y has no column {missing[0]!r}; it has {list(frame.columns)}")
        static = frame[[key, *static]].dropna().drop_duplicates()
    elif shape == "rows" and static is not None and not are_names(static):
        keyed = is_frame(static) and static_ids(static, inputs.columns) is not None
        if not keyed:
            raise ValueError(f"static must name columns of y, or be a frame with {key!r}")
    rest = replace(inputs, covariates=None if names else covariates, static=static)
    form = Form(shape, inputs.columns, np.zeros(len(ids), np.int64), ids.tolist(), None, names)
    rows = Rows(series, frame[time], numbers_in(frame, [value, *names], "y"))
    return _dated(rows, form, rest), rest


def _chosen_columns(frame: Any, inputs: Inputs) -> tuple[Any, Any]:
    """The covariates and the statics as given or, for newer history, the fit's columns."""
    covariates, static, known = inputs.covariates, inputs.static, inputs.known
    if known is not None:
        names = [name for name, _ in known.statics]
        if static is None and all(name in frame for name in names):
            static = names
        return known.covariates if covariates is None else covariates, static
    unused = [name for name in frame if name not in inputs.columns]
    if unused and covariates is None and static is None:
        warnings.warn(
            f"the columns {unused} are not used: name them in covariates or static, or pass "
            "covariates=[] to leave them out",
            stacklevel=7,
        )
    return covariates, static
