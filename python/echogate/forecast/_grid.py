"""From rows with dates, in any order and with some missing, to one array for each series."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._arrays import Array
from ._calendar import Calendar, Integers
from ._frames import as_pandas, numbers_in, positions_of
from ._frequency import Neighbours, as_times
from ._panel import Form, Panel

#: A series that would be this many times longer with its gaps has a mistyped date.
_MOST_STEPS_PER_ROW = 1000


class Rows(NamedTuple):
    series: Integers  #: Each row's place among the form's series.
    times: Any  #: A pandas series.
    values: Array  #: The target, then the covariates.


def on_grid(rows: Rows, form: Form, freq: Any, known: Calendar | None) -> tuple[Panel, bool]:
    """The panel, with the form's ends and calendar, and whether its steps are the rows as given."""
    counts = np.bincount(rows.series, minlength=len(form.ends))
    if not counts.all():
        raise ValueError(f"{form.label(int(counts.argmin()))} has no value to forecast from")
    if (undated := rows.times.isna().to_numpy()).any():
        raise ValueError(f"{form.label(rows.series[undated.argmax()])} has a row with no date")
    codes, times = _number_times(rows.times, form.columns.time)
    order = np.argsort(rows.series * len(times) + codes, kind="stable")
    series, codes = rows.series[order], codes[order]
    calendar = Neighbours(series, codes, times).calendar(freq, known, form.label)

    ticks = calendar.ticks(times)
    numbers, phases = calendar.locate(ticks)
    if (astray := (phases < 0)[codes]).any():  # a series of one row has no neighbours to show it
        row = astray.argmax()
        raise ValueError(f"{form.label(series[row])} is off the frequency at {times[codes[row]]}")
    last = np.cumsum(counts) - 1
    steps = (numbers[codes] - numbers[codes[last - counts + 1]][series]) // calendar.step
    lengths = steps[last] + 1
    if (stretched := lengths > _MOST_STEPS_PER_ROW * counts).any():
        index = int(stretched.argmax())
        raise ValueError(
            f"{form.label(index)} has {counts[index]} rows over {lengths[index]} steps: "
            "is one of its dates wrong?"
        )

    tables = _scatter(rows.values[order], series, steps, lengths)
    panel = Panel(
        replace(form, ends=ticks[codes[last]], calendar=calendar),
        [table[:, 0] for table in tables],
        [table[:, 1:] for table in tables] if form.covariates else None,
    )
    return panel, bool(lengths.sum() == len(order) and (np.diff(order) > 0).all())


def by_date(
    data: Any, name: str, form: Form, names: list[str] | None, first: Integers, lengths: Integers
) -> tuple[list[Array], list[str]]:
    """Each series' rows from `first` steps after its end, NaN where there is none, and the names
    of the columns. A frame without ids serves every series.
    """
    calendar = form.calendar or Calendar()
    key, time, _ = form.columns
    frame = as_pandas(data, form.columns).dropna(subset=time)
    names = names or [str(column) for column in frame if column not in (key, time)]
    values = numbers_in(frame, names, name)
    if len(frame) == 0:
        raise ValueError(f"{name} has no rows for {form.label(0)}")
    if key in frame:
        series = positions_of(frame[key], form)
        rows = np.flatnonzero(series >= 0)
        series = series[rows]
    else:
        series, rows = np.divmod(np.arange(len(lengths) * len(frame)), len(frame))

    codes, times = _number_times(frame[time], time)
    numbers, phases = (part[codes[rows]] for part in calendar.locate(calendar.ticks(times)))
    end_numbers, end_phases = (part[series] for part in calendar.locate(form.ends))
    steps, rest = np.divmod(numbers - end_numbers, calendar.step)
    steps -= first[series]
    wanted = (rest == 0) & (phases == end_phases) & (steps >= 0) & (steps < lengths[series])
    series, steps, rows = series[wanted], steps[wanted], rows[wanted]
    if (repeated := pd.Index(series * lengths.max() + steps).duplicated()).any():
        row = repeated.argmax()
        raise ValueError(
            f"{name} has a duplicate date for {form.label(series[row])}: {times[codes[rows[row]]]}"
        )
    if not (found := np.bincount(series, minlength=len(lengths))).all():
        index = int(found.argmin())
        start = form.times(first[[index]], [index])[0]
        raise ValueError(f"{name} is missing the rows of {form.label(index)}, from {start} on")
    return _scatter(values[rows], series, steps, lengths), names


def _number_times(column: Any, name: str) -> tuple[Integers, Any]:
    """The distinct times in order, and each row's place among them."""
    codes, written = pd.factorize(column)
    ranks, times = pd.factorize(as_times(written, f"column {name!r}"), sort=True)
    return ranks[codes], times


def _scatter(values: Array, series: Integers, steps: Integers, lengths: Integers) -> list[Array]:
    """A table for each series, with each row of `values` at its step, and NaN elsewhere."""
    ends = np.cumsum(lengths)
    grid = np.full((ends[-1], values.shape[1]), np.nan)
    grid[(ends - lengths)[series] + steps] = values
    return [
        grid[end - length : end]
        for end, length in zip(ends.tolist(), lengths.tolist(), strict=True)
    ]
