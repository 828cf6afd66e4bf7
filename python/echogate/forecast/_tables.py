"""Series in data frames: long tables, a column for each, or a list of pandas series."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Array
from ._frames import (
    as_pandas,
    describe,
    encode,
    has_times,
    header,
    holds_text,
    number_ids,
    numbers_in,
    refuse_parts_of_dates,
    with_headers,
)
from ._grid import Rows, by_date, on_grid
from ._inputs import Inputs, are_names, from_arrays, is_frame
from ._panel import Encoded, Form, Panel, Shape
from ._statics import encode_statics, static_ids

__all__ = ["by_date", "encode_statics", "has_times", "read_table", "with_categories"]


def read_table(inputs: Inputs) -> tuple[Panel, Inputs]:
    """The panel, and the inputs with the covariates and statics that remain to be read."""
    if not is_frame(inputs.y):
        return _read_list(inputs), inputs
    frame = as_pandas(inputs.y, inputs.columns)
    if len(frame) == 0:
        raise ValueError("y is empty: it has no rows")
    frame = _with_roles(frame, inputs)
    if not _is_long(frame, inputs):
        return _read_wide(frame, inputs), inputs
    return _read_long(frame, inputs)


def with_categories(
    frames: list[Any], known: list[Encoded], name: str
) -> tuple[list[Array], list[Encoded]] | None:
    """Frames without dates as numbers, and what their columns hold; None without categories."""
    frames = [pd.DataFrame(f if hasattr(f, "iloc") else f.to_pandas()) for f in frames]
    if not known and any(holds_text(column) for _, column in frames[0].items()):
        known = describe(pd.concat(frames), list(frames[0]), name)
    if all(kinds is None for _, kinds in known):
        return None
    return [encode(frame, known, name) for frame in frames], known


def _named_columns(inputs: Inputs) -> list[str]:
    """The covariates, static or not, that are to be found among the table's columns."""
    names = [n for given in (inputs.covariates, inputs.static) if are_names(given) for n in given]
    if inputs.known is not None:
        names += [name for name, _ in inputs.known.described + inputs.known.statics]
    return names


def _with_roles(frame: Any, inputs: Inputs) -> Any:
    """Names a long table's id and value columns, where only one column can be each."""
    key, time, value = inputs.columns
    named = _named_columns(inputs)
    frame = with_headers(frame, [*inputs.columns, *named])
    if time not in frame:
        return frame
    spare = [name for name in frame if name not in (*inputs.columns, *named)]
    texts = [name for name in spare if holds_text(frame[name])]
    if key not in frame and len(texts) == 1 and len(spare) == 1 + (value not in frame):
        ids = frame[texts[0]]
        if frame[time].duplicated().any() or ids.nunique() == 1:
            frame = frame.rename(columns={texts[0]: key})
            spare.remove(texts[0])
    if value not in frame and len(spare) == 1 and (key in frame or any(n in frame for n in named)):
        frame = frame.rename(columns={spare[0]: value})
    return frame


def _is_long(frame: Any, inputs: Inputs) -> bool:
    """Without ids, a frame is one series if its columns are named or used as a long table's."""
    key, time, value = inputs.columns
    if key in frame:
        return True
    return value in frame and (
        header(time) in map(header, getattr(inputs.y, "columns", ()))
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
    refuse_parts_of_dates(frame, time)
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
    series, ids = number_ids(frame[key])
    if (series < 0).any():
        raise ValueError(f"row {series.argmin()} of y has no {key}")

    covariates, static = _chosen_columns(frame, inputs)
    names = list(covariates) if are_names(covariates) else []
    if value in names:
        raise ValueError(f"{value!r} is the target, so it cannot be a covariate")
    if are_names(static) and static:
        if missing := [name for name in static if name not in frame]:
            raise ValueError(f"y has no column {missing[0]!r}; it has {list(frame.columns)}")
        static = frame[[key, *static]].groupby(series).ffill().groupby(series).bfill()
        static = static.assign(
            **{key: pd.Index(ids, tupleize_cols=False)[series]}
        ).drop_duplicates()
    elif shape == "rows" and static is not None and not are_names(static):
        keyed = is_frame(static) and static_ids(static, inputs.columns) is not None
        if not keyed:
            raise ValueError(f"static must name columns of y, or be a frame with {key!r}")
    rest = replace(inputs, covariates=None if names else covariates, static=static)
    known = inputs.known.described if inputs.known else []
    described = known if names == [name for name, _ in known] else describe(frame, names, "y")
    form = Form(shape, inputs.columns, np.zeros(len(ids), np.int64), ids).with_covariates(described)
    values = np.hstack([numbers_in(frame, [value], "y"), encode(frame, described, "y")])
    return _dated(Rows(series, frame[time], values), form, rest), rest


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
