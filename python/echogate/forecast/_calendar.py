"""Regular grids of dates: how far apart two dates lie on one, which follow, and the season."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Array
from .._extras import import_extra
from .._parameters import Record

Integers = NDArray[np.int64]

#: Ticks are microseconds since 1970, on the local clock unless their unit is "instant".
DAY = 86_400_000_000

#: Units of a fixed number of ticks.
_FIXED = {"day": DAY, "instant": 1, "clock": 1, "integer": 1}

#: The other units, and their classes in `pandas.offsets`.
_OFFSETS = {
    "month end": "MonthEnd",
    "month": "DateOffset",
    "first weekday of month": "BusinessMonthBegin",
    "last weekday of month": "BusinessMonthEnd",
    "weekday": "BusinessDay",
    "open day": "CustomBusinessDay",
    "business hour": "BusinessHour",
    "open hour": "CustomBusinessHour",
    "half month": "SemiMonthBegin",
    "half month end": "SemiMonthEnd",
    "first open day of month": "CustomBusinessMonthBegin",
    "last open day of month": "CustomBusinessMonthEnd",
    "week of month": "WeekOfMonth",
    "last week of month": "LastWeekOfMonth",
    "fiscal year": "FY5253",
    "fiscal quarter": "FY5253Quarter",
}


def _pandas() -> Any:
    return import_extra("pandas", "pandas")


def _dates(ticks: Any) -> Any:
    return _pandas().DatetimeIndex(np.asarray(ticks, np.int64).astype("M8[us]"))


@dataclass(frozen=True)
class Calendar:
    """Every `step`th date of a unit, and how the caller wrote the dates."""

    unit: str = "integer"
    step: int = 1
    zone: str | None = None
    resolution: str = "ns"
    period: str | None = None
    arguments: Record | None = None  #: Of the unit's offset, such as the weekdays that are open.

    def __post_init__(self) -> None:
        if self.unit not in _FIXED | _OFFSETS or not 1 <= self.step < 2**62:
            raise ValueError(f"there is no such calendar as {self}")

    def at_frequency(self, freq: Any) -> Calendar:
        """With the unit and step of a pandas offset or alias. Its anchor is left to the dates."""
        from ._offsets import arguments_of, as_offset

        offset = as_offset(freq)
        name, count = type(offset).__name__, offset.n
        if count < 1:
            raise ValueError(f"freq must go forward in time, got {freq!r}")
        if name == "DateOffset" and offset.kwds.keys() <= {"years", "months"}:
            months = 12 * offset.kwds.get("years", 0) + offset.kwds.get("months", 0)
            return replace(self, unit="month", step=count * months)
        if parts := re.fullmatch("(B|Business|)(Month|Quarter|Year)(Begin|End)", name):
            units = ["month", "month end", "first weekday of month", "last weekday of month"]
            unit = units[2 * bool(parts[1]) + (parts[3] == "End")]
            months = {"Month": 1, "Quarter": 3, "Year": 12}[parts[2]]
            return replace(self, unit=unit, step=count * months)
        for unit, known in _OFFSETS.items():
            if name == known != "DateOffset":
                return replace(self, unit=unit, step=count, arguments=arguments_of(offset))
        first, second = _pandas().date_range("2000", periods=2, freq=offset).as_unit("us").asi8
        if (ticks := int(second - first)) % DAY == 0:
            return replace(self, unit="day", step=ticks // DAY)
        return replace(self, unit="instant", step=ticks)

    def frequency(self) -> Any:
        """The inverse of `at_frequency`."""
        if self.unit in _FIXED:
            duration = _pandas().Timedelta(self.step * _FIXED[self.unit], "us")
            return _pandas().tseries.frequencies.to_offset(duration)
        return self.step * self._offset()

    def season_length(self) -> int | None:
        """The steps in the natural cycle of this frequency, such as a day for hours.

        Times that are plain integers have none.
        """
        if self.unit == "integer":
            return None
        if self.unit in _FIXED:
            duration = self.step * _FIXED[self.unit]
            for cycle in (DAY, DAY // 24, DAY // 1440, 7 * DAY, 364 * DAY):
                if cycle % duration == 0 and 2 <= cycle // duration <= 1440:
                    return cycle // duration
            return 1
        dates = _pandas().date_range("2001", periods=80, freq=self._offset())
        for period in "DWY":
            if (count := int(dates.to_period(period).value_counts().median())) > 1:
                return count // self.step if count % self.step == 0 else 1
        return 1

    def ticks(self, times: Any) -> Integers:
        """A pandas index of dates or integers, as the numbers that this calendar counts in."""
        if (self.unit == "integer") != (times.dtype.kind in "iu"):
            expected = "integers" if self.unit == "integer" else "dates"
            raise ValueError(f"the times must be {expected}, as in the fit; got {times.dtype}")
        if self.unit == "integer":
            return np.asarray(times, np.int64)
        dates = times.to_timestamp() if hasattr(times, "to_timestamp") else times
        if self.zone is not None and dates.tz is not None:
            dates = dates.tz_convert(self.zone)
        elif self.zone is not None and self.unit == "instant":
            raise ValueError(f"the dates have no time zone, but the series are in {self.zone}")
        if self.unit != "instant" or self.zone is None:
            dates = dates.tz_localize(None)
        return np.asarray(dates.as_unit("us").asi8)

    def steps_between(self, earlier: Integers, later: Integers) -> Integers:
        """How many steps each later date follows the earlier one; -1 if they share no grid."""
        size = self.step * _FIXED.get(self.unit, 1)
        if self.unit in _FIXED:
            distances = later - earlier
        else:
            distances = np.full(len(earlier), -size, np.int64)
            for members, grid in self._grids(earlier, 0, 0, later.max(initial=-(2**62))):
                members &= np.isin(later, grid)
                starts, ends = (np.searchsorted(grid, ticks[members]) for ticks in (earlier, later))
                distances[members] = ends - starts
        return np.where(distances % size == 0, distances // size, -1)

    def spans(self, ticks: Integers, before: Any, after: Any) -> list[Integers]:
        """For each date, the ticks from `before` steps earlier to `after` steps later."""
        before, after = (np.broadcast_to(np.int64(n), len(ticks)) for n in (before, after))
        if self.unit in _FIXED:
            size = self.step * _FIXED[self.unit]
            return [
                np.arange(-back, ahead + 1, dtype=np.int64) * size + tick
                for tick, back, ahead in zip(ticks, before, after, strict=True)
            ]
        before, after, spans = before * self.step, after * self.step, {}
        for members, grid in self._grids(ticks, before.max(), after.max(), ticks.max()):
            places = np.searchsorted(grid, ticks)
            for k in np.flatnonzero(members).tolist():
                spans[k] = grid[places[k] - before[k] : places[k] + after[k] + 1 : self.step]
        return [spans[k] for k in range(len(ticks))]

    def times(self, ticks: Integers) -> Any:
        """The inverse of `ticks`: dates or integers in the caller's own form."""
        if self.unit == "integer":
            return ticks
        dates = _dates(ticks)
        if self.period is not None:
            from ._offsets import as_offset

            return dates.to_period(as_offset(self.period))
        if self.zone is not None and self.unit == "instant":
            dates = dates.tz_localize("UTC").tz_convert(self.zone)
        elif self.zone is not None:
            summer = np.ones(len(dates), bool)
            dates = dates.tz_localize(self.zone, ambiguous=summer, nonexistent="shift_forward")
        return dates.as_unit(self.resolution)

    def local_seconds(self, ends: Integers, before: Integers, after: int) -> list[Array] | None:
        """Like `spans`, in seconds on the local clock, if steps are from a minute to a week."""
        duration = self.step * _FIXED.get(self.unit, 0)
        fixed = self.unit != "integer" and DAY // 1440 <= duration <= 7 * DAY
        if not fixed and self.unit not in ("weekday", "open day", "business hour", "open hour"):
            return None
        distinct, which = np.unique(ends, return_inverse=True)
        longest = np.zeros(len(distinct), np.int64)
        np.maximum.at(longest, which, before)
        spans = self.spans(distinct, longest, after)
        if self.unit == "instant" and self.zone is not None:
            local = replace(self, resolution="us")
            spans = [local.times(span).tz_localize(None).asi8 for span in spans]
        seconds = [(span // 1_000_000).astype(np.float64) for span in spans]
        return [seconds[k][longest[k] - count :] for k, count in zip(which, before, strict=True)]

    def _offset(self, anchor: Any = None) -> Any:
        """One unit as an offset. Months keep the `anchor`'s day, unless the calendar has one."""
        arguments = self.arguments or {}
        if self.unit == "month":
            arguments = {"months": 1} | ({"day": anchor.day} if anchor else {}) | arguments
        return getattr(_pandas().offsets, _OFFSETS[self.unit])(**arguments)

    def _grids(
        self, anchors: Integers, before: int, after: int, last: int
    ) -> Iterator[tuple[NDArray[np.bool_], Integers]]:
        """Ranges of dates, one unit apart, that cover the anchors with a margin on both sides.

        Each comes with the anchors that lie on it. Series that differ in their time of day, or
        their day of the month, need a range each.
        """
        left = np.ones(len(anchors), bool)
        while left.any():
            earliest = anchors[left].min()
            anchor, end = _dates([earliest, max(earliest, last)])
            offset = self._offset(anchor)
            if not offset.is_on_offset(anchor):
                left &= anchors != earliest
                continue
            start = anchor - (max(int(before), 0) + 1) * offset + offset
            end += (max(int(after), 0) + 1) * offset
            grid = _pandas().date_range(start, end, freq=offset).as_unit("us").asi8
            members = left & np.isin(anchors, grid)
            left &= ~members & (anchors != earliest)
            yield members, grid
