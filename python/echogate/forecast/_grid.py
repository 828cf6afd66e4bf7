"""From rows with dates, in any order and with some missing, to one array for each series."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._arrays import Array
from ._calendar import Calendar, Integers
from ._dates import as_times
from ._frames import as_pandas, describe, encode, positions_of
from ._frequency import Neighbours
from ._panel import Encoded, Form, Panel

#: A series that would be this many times longer with its gaps has a mistyped date.
_MOST_STEPS_PER_ROW = 1000


class Rows(NamedTuple):
    series: Integers  #: Each row's place among the form's series.
    times: Any  #: A pandas series.
    values: Array  #: The target, then the covariates.


def on_grid(rows: Rows, form: Form, freq: Any, known: Calendar | None) -> tuple[Panel, bool]:
    """The panel, with the form's ends and calendar, and whether its steps are the rows as given."""
    if not (counts := np.bincount(rows.series, minlength=len(form.ends))).all():
        raise ValueError(f"{form.label(int(counts.argmin()))} has no value to forecast from")
    if (undated := rows.times.isna().to_numpy()).any():
        raise ValueError(f"{form.label(rows.series[undated.argmax()])} has a row with no date")
    counted = known.unit == "integer" if known else isinstance(freq, int | np.integer)
    codes, times = _number_times(rows.times, form.columns.time, counted)
    order = np.argsort(rows.series * len(times) + codes, kind="stable")
    series, codes, values = _merge_autumn_hour(
        rows.series[order], codes[order], rows.values[order], times
    )
    if freq is None:
        _refuse_stray_date(series, codes, times, form)
    calendar, distances = Neighbours(series, codes, times).calendar(freq, known, form.label)

    counts = np.bincount(series)
    last = np.cumsum(counts) - 1
    ends = calendar.ticks(times)[codes[last]]
    if (astray := calendar.steps_between(ends, ends) < 0).any():  # a series of one row
        index = int(astray.argmax())
        raise ValueError(f"{form.label(index)} is off the frequency at {times[codes[last[index]]]}")
    steps = np.zeros(len(series), np.int64)
    steps[1:][series[1:] == series[:-1]] = distances
    steps = np.cumsum(steps)
    steps -= steps[last - counts + 1][series]
    lengths = steps[last] + 1
    if (stretched := lengths > _MOST_STEPS_PER_ROW * counts).any():
        index = int(stretched.argmax())
        raise ValueError(
            f"{form.label(index)} has {counts[index]} rows over {lengths[index]} steps: "
            "is one of its dates wrong?"
        )

    grid = np.full((lengths.sum(), values.shape[1]), np.nan)
    grid[(np.cumsum(lengths) - lengths)[series] + steps] = values
    tables = _split(grid, lengths)
    panel = Panel(
        replace(form, ends=ends, calendar=calendar),
        [table[:, 0] for table in tables],
        [table[:, 1:] for table in tables] if form.covariates else None,
    )
    in_place = len(grid) == len(series) == len(order) and (np.diff(order) > 0).all()
    return panel, bool(in_place)


def by_date(
    data: Any, name: str, form: Form, known: list[Encoded], before: Any, after: int
) -> tuple[list[Array], list[Encoded]]:
    """Looks up each series' rows by date, and returns them with a description of their columns.

    The rows run from `before` steps before the series' end to `after` steps after it, with NaN for
    a date that the frame lacks. A frame without ids serves every series.

    """
    calendar = form.counting
    key, time, _ = form.columns
    frame = as_pandas(data, form.columns).dropna(subset=time)
    described = known or describe(frame, [c for c in frame if c not in (key, time)], name)
    values = encode(frame, described, name)
    if len(frame) == 0:
        raise ValueError(f"{name} has no rows for {form.label(0)}")
    owners = positions_of(frame[key], form) if key in frame else np.zeros(len(frame), np.int64)
    codes, times = _number_times(frame[time], time, calendar.unit == "integer")
    order = np.argsort(owners * len(times) + codes, kind="stable")
    owners, codes, values = _merge_autumn_hour(owners[order], codes[order], values[order], times)
    keys = owners * len(times) + codes

    spans = calendar.spans(form.ends, before, after)
    lengths = np.array([len(span) for span in spans], np.int64)
    series = np.repeat(np.arange(len(spans), dtype=np.int64), lengths)
    places = pd.Index(calendar.ticks(times)).get_indexer(np.concatenate(spans))
    wanted = (series if key in frame else 0) * len(times) + places
    rows = np.searchsorted(keys, wanted)
    matches = np.where(places < 0, 0, np.searchsorted(keys, wanted, "right") - rows)
    if (repeated := matches > 1).any():
        row = repeated.argmax()
        raise ValueError(
            f"{name} has a duplicate date for {form.label(series[row])}: {times[places[row]]}"
        )
    if not (found := np.bincount(series, matches)).all():
        index = int(found.argmin())
        start = calendar.times(spans[index][:1])[0]
        raise ValueError(f"{name} is missing the rows of {form.label(index)}, from {start} on")
    grid = np.full((len(wanted), values.shape[1]), np.nan)
    grid[matches > 0] = values[rows[matches > 0]]
    return _split(grid, lengths), described


def _number_times(column: Any, name: str, counted: bool) -> tuple[Integers, Any]:
    """Each row's place among the distinct times, and those times in order."""
    codes, written = pd.factorize(column)
    ranks, times = pd.factorize(as_times(written, f"column {name!r}", counted), sort=True)
    return ranks.astype(np.int64)[codes], times


def _merge_autumn_hour(
    series: Integers, codes: Integers, values: Array, times: Any
) -> tuple[Integers, Integers, Array]:
    """Averages the sorted rows of an hour that a local clock without a time zone shows twice."""
    twice = np.flatnonzero((series[1:] == series[:-1]) & (codes[1:] == codes[:-1]))
    if not len(twice) or not isinstance(times, pd.DatetimeIndex) or times.tz is not None:
        return series, codes, values
    hours = times[np.unique(codes[twice])].floor("60min").unique()
    # Clocks go back at night, once a year, in the autumn of either hemisphere.
    if not (
        hours.hour.isin([23, 0, 1, 2, 3]).all()
        and hours.month.isin([2, 3, 4, 9, 10, 11]).all()
        and hours.year.is_unique
        and (hours + pd.Timedelta(hours=1)).isin(times).all()
        and (np.diff(twice) > 1).all()
    ):
        return series, codes, values
    values[twice + 1] = (values[twice] + values[twice + 1]) / 2
    return np.delete(series, twice), np.delete(codes, twice), np.delete(values, twice, 0)


def _refuse_stray_date(series: Integers, codes: Integers, times: Any, form: Form) -> None:
    """Refuses a first or last date that is a year away from otherwise close dates, as a typo."""
    if len(times) < 8 or not isinstance(times, pd.DatetimeIndex):
        return
    gaps = times[1:] - times[:-1]
    least = max(pd.Timedelta(days=180), 10 * gaps[1:-1].max())
    for end, neighbour, code in ((0, 1, 0), (-1, -2, len(times) - 1)):
        if gaps[end] >= least:
            raise ValueError(
                f"{form.label(series[np.argmax(codes == code)])} has the date {times[end]}, far "
                f"from the next, {times[neighbour]}: is one of its dates wrong? If not, give freq"
            )


def _split(grid: Array, lengths: Integers) -> list[Array]:
    ends = np.cumsum(lengths).tolist()
    return [grid[end - length : end] for end, length in zip(ends, lengths.tolist(), strict=True)]
