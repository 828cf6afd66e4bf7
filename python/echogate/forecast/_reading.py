"""Reads series and their covariates, in any of the forms that a Forecaster takes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._arrays import Array, as_floats
from .._extras import import_extra
from .._series import as_batch, holds_series
from ._inputs import Inputs, are_names, from_arrays, is_frame
from ._panel import Form, Panel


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
    data: Any, name: str, form: Form, names: list[str] | None
) -> tuple[list[Array], list[str]]:
    """A table for each series, or one that they all share, and the names of the columns."""
    if isinstance(data, Mapping):
        if absent := [index for index, key in enumerate(form.identifiers()) if key not in data]:
            raise ValueError(f"{name} has nothing for {form.label(absent[0])}")
        data = [data[key] for key in form.identifiers()]
        data = [item if is_frame(item) else as_floats(item, name) for item in data]
    batch = as_batch(data, name, names)
    tables = list(batch.arrays) if batch.many else list(batch.arrays) * len(form.ends)
    return tables, list(batch.names)


def _with_covariates(panel: Panel, covariates: Any, known: Form | None) -> Panel:
    if covariates is None or (are_names(covariates) and not covariates):
        return panel
    if are_names(covariates):
        raise ValueError("covariates can be column names only if y is a table with those columns")
    form, names = panel.form, (known and known.covariates) or None
    if form.calendar and is_frame(covariates) and _tables().has_times(covariates, form.columns):
        lengths = np.array([len(values) for values in panel.series])
        tables, names = _tables().by_date(
            covariates, "covariates", form, names, 1 - lengths, lengths
        )
    else:
        tables, names = _by_position(covariates, "covariates", form, names)
    return replace(panel, form=replace(form, covariates=names), covariates=tables)


def read_future(future: Any, form: Form, horizon: int) -> list[Array] | None:
    """The covariates of the `horizon` steps that follow each series."""
    if future is None:
        return None
    if form.calendar and is_frame(future) and _tables().has_times(future, form.columns):
        ones = np.ones_like(form.ends)
        return list(
            _tables().by_date(future, "future", form, form.covariates, ones, horizon * ones)[0]
        )
    return _by_position(future, "future", form, form.covariates)[0]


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
