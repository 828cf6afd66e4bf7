"""Keeps a daily pattern that follows the local clock in phase across a clock change."""

import functools

import numpy as np

from .._arrays import Array
from ._calendar import DAY, Calendar, Integers


def follow_local_clock(
    calendar: Calendar, ends: Integers, series: list[Array], covariates: list[Array] | None
) -> tuple[list[Array], list[Array] | None]:
    """Moves the steps before a change to where the clock at their series' end has them.

    A series that repeats better from day to day in real time, as the sun does, stays as it is.
    """
    if calendar.unit != "instant" or calendar.zone is None or DAY % calendar.step:
        return series, covariates
    day = DAY // calendar.step
    places_of = functools.cache(functools.partial(_places, calendar))
    series, covariates = list(series), covariates and list(covariates)
    for index, values in enumerate(series):
        places = places_of(int(ends[index]), len(values))
        if places is None or len(values) <= day:
            continue
        moved = _moved(values, places)
        gains = abs(values[day:] - values[:-day]) - abs(moved[day:] - moved[:-day])
        after_change = np.diff(places - np.arange(len(places)), prepend=places[0]) != 0
        # Both have the same pairs, save those that span a change; earlier ones lie a step apart.
        spanning = np.convolve(after_change, np.ones(day))[day : len(values)] > 0
        if np.nansum(gains[spanning]) > 0:
            series[index] = moved
            if covariates:
                covariates[index] = _moved(covariates[index], places)
    return series, covariates


def _places(calendar: Calendar, end: int, length: int) -> Integers | None:
    """Each step's place by the local clock, or None if no change moves it by whole steps."""
    times = calendar.times(calendar.spans(np.array([end]), length - 1, 0)[0])
    clock = times.tz_localize(None).as_unit("us").asi8
    steps, rest = np.divmod(clock - clock[-1], calendar.step)
    places: Integers = steps + length - 1
    return None if rest.any() or np.array_equal(places, np.arange(length)) else places


def _moved(values: Array, places: Integers) -> Array:
    """A skipped hour becomes a gap, and a repeated one keeps its later value."""
    inside = (places >= 0) & (places < len(values))
    moved = np.full(values.shape, np.nan)
    moved[places[inside]] = values[inside]
    return moved
