"""Reads series and their covariates, in any of the forms that a Forecaster takes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._arrays import Array, as_floats
from .._extras import import_extra
from .._series import as_batch, holds_series
from ._inputs import Inputs, are_names, from_arrays, is_frame
from ._panel import Encoded, Form, Panel


def _tables() -> Any:
    """The readers that need pandas."""
    import_extra("pandas", "pandas")
    from . import _tables

    return _tables


def read_panel(inputs: Inputs) -> Panel:
    covariates, static = (
        [x] if isinstance(x, str) else x for x in (inputs.covariates, inputs.static)
    )
    inputs = replace(inputs, covariates=covariates, static=static)
    if isinstance(inputs.y, Mapping):
        inputs = replace(inputs, y=list(inputs.y.values()), ids=list(inputs.y))
    listed = holds_series(inputs.y, univariate=True)
    if is_frame(inputs.y) or (listed and any(map(is_frame, inputs.y))):
        panel, inputs = _tables().read_table(inputs)
    else:
        panel = from_arrays(inputs)
    panel = _with_covariates(panel, inputs.covariates, inputs.known)
    return _with_statics(panel, inputs.static, inputs.known)


def _by_position(
    data: Any, name: str, form: Form, known: list[Encoded]
) -> tuple[list[Array], list[Encoded]]:
    """A table for each series, or one that they all share, and what their columns hold."""
    if isinstance(data, Mapping):
        if absent := [index for index, key in enumerate(form.identifiers()) if key not in data]:
            raise ValueError(f"{name} has nothing for {form.label(absent[0])}")
        data = [data[key] for key in form.identifiers()]
        data = [item if is_frame(item) else as_floats(item, name) for item in data]
    frames = data if holds_series(data) else [data]
    if all(map(is_frame, frames)) and (coded := _tables().with_categories(frames, known, name)):
        tables, described = coded
        return tables if frames is data else tables * len(form.ends), described
    batch = as_batch(data, name, [column for column, _ in known] or None)
    tables = list(batch.arrays) if batch.many else list(batch.arrays) * len(form.ends)
    return tables, known or [(column, None) for column in batch.names]


def _read_covariates(
    data: Any, name: str, form: Form, known: list[Encoded], before: Any, after: int
) -> tuple[list[Array], list[Encoded]]:
    if form.calendar and is_frame(data) and _tables().has_times(data, form.columns):
        tables, described = _tables().by_date(data, name, form, known, before, after)
        return tables, described
    return _by_position(data, name, form, known)


def _with_covariates(panel: Panel, covariates: Any, known: Form | None) -> Panel:
    if covariates is None or (are_names(covariates) and not covariates):
        return panel
    if are_names(covariates):
        raise ValueError("covariates can be column names only if y is a table with those columns")
    before = np.array([len(values) - 1 for values in panel.series])
    tables, described = _read_covariates(
        covariates, "covariates", panel.form, known.described if known else [], before, 0
    )
    return replace(panel, form=panel.form.with_covariates(described), covariates=tables)


def read_future(future: Any, form: Form, horizon: int) -> list[Array] | None:
    """The covariates of the `horizon` steps that follow each series."""
    if future is None:
        return None
    return _read_covariates(future, "future", form, form.described, -1, horizon)[0]


def _with_statics(panel: Panel, static: Any, known: Form | None) -> Panel:
    if static is None or (are_names(static) and not static):
        return panel
    if are_names(static):
        raise ValueError("static can be column names only if y is a table with those columns")
    if is_frame(static):
        statics, described = _tables().encode_statics(static, panel.form, known and known.statics)
        return replace(panel, form=replace(panel.form, statics=described), statics=statics)
    array = as_floats(static, "static")
    if array.ndim > 2 or array.size == 0:
        raise ValueError(f"static must have a row for each series, got shape {array.shape}")
    if array.ndim < 2:
        array = array.reshape((1, -1) if len(panel.series) == 1 else (-1, 1))
    return replace(panel, statics=array)
