"""Regular grids of dates: where a date lies on one, which dates follow, and the season."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._extras import import_extra

Integers = NDArray[np.int64]

#: Dates are microseconds since 1970, on the local clock unless their unit is "instant".
DAY = 86_400_000_000


class Unit(NamedTuple):
    """Numbered periods. A series' dates all lie the same time after the starts of theirs."""

    number: Callable[[Integers], Integers]
    start: Callable[[Integers], Integers]
    reach: int  #: That time is below this.


def _recast(values: NDArray[Any], given: str, wanted: str) -> Integers:
    return values.astype(f"M8[{given}]").astype(f"M8[{wanted}]").astype(np.int64)


def _weekday(days: Any, count: Any, roll: Any = "forward") -> Integers:
    return _recast(np.busday_offset(np.asarray(days).astype("M8[D]"), count, roll), "D", "us")


def _month(dates: Integers) -> Integers:
    return _recast(dates, "us", "M")


def _first_day(months: Integers) -> Integers:
    return _recast(months, "M", "D")


def _count_weekdays(dates: Integers) -> Integers:
    return np.asarray(np.busday_count("1970-01-01", (dates // DAY).astype("M8[D]")), np.int64)


_TICKS = Unit(lambda ticks: ticks, lambda ticks: ticks, 1)

#: In the order in which they are tried.
UNITS = {
    "month end": Unit(_month, lambda n: (_first_day(n + 1) - 1) * DAY, DAY),
    "month": Unit(_month, lambda n: _first_day(n) * DAY, 31 * DAY),
    "first weekday of month": Unit(_month, lambda n: _weekday(_first_day(n), 0), DAY),
    "last weekday of month": Unit(_month, lambda n: _weekday(_first_day(n + 1), -1), DAY),
    "weekday": Unit(_count_weekdays, lambda n: _weekday(0, n), DAY),
    "day": Unit(lambda dates: dates // DAY, lambda n: n * DAY, DAY),
    "instant": _TICKS,
    "clock": _TICKS,
    "integer": _TICKS,
}


@dataclass(frozen=True)
class Calendar:
    """Every `step`th period of a unit, and how the caller wrote the dates."""

    unit: str = "integer"
    step: int = 1
    zone: str | None = None
    resolution: str = "ns"
    period: str | None = None

    def season_length(self) -> int | None:
        """The steps in a year, a week, a day, an hour or a minute. Integers say nothing of it."""
        if self.unit == "integer":
            return None
        if "month" in self.unit:
            return 12 // self.step if 12 % self.step == 0 else 1
        if self.unit == "weekday":
            return 5
        duration = self.step * (DAY if self.unit == "day" else 1)
        for cycle in (DAY, DAY // 24, DAY // 1440, 7 * DAY, 364 * DAY):
            if cycle % duration == 0 and 2 <= cycle // duration <= 1440:
                return cycle // duration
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

    def locate(self, ticks: Integers) -> tuple[Integers, Integers]:
        """Each date's period and its time within it, which is negative if it cannot be in one."""
        unit = UNITS[self.unit]
        numbers = unit.number(ticks)
        phases = ticks - unit.start(numbers)
        return numbers, np.where(phases < unit.reach, phases, -1)

    def advance(self, ticks: Integers, steps: Integers) -> Integers:
        """For each date in turn, the ticks that lie `steps` later."""
        numbers, phases = self.locate(ticks)
        periods, within = numbers[:, None] + self.step * steps, phases[:, None]
        later = UNITS[self.unit].start(periods) + within
        if self.unit == "month":  # February has no 30th
            later = np.minimum(later, UNITS["month end"].start(periods) + within % DAY)
        return later.ravel()

    def times(self, ticks: Integers, steps: Integers) -> Any:
        """The same, in the caller's own form."""
        later = self.advance(ticks, steps)
        if self.unit == "integer":
            return later
        dates = import_extra("pandas", "pandas").DatetimeIndex(later.astype("M8[us]"))
        if self.period is not None:
            return dates.to_period(self.period)
        if self.zone is not None and self.unit == "instant":
            dates = dates.tz_localize("UTC").tz_convert(self.zone)
        elif self.zone is not None:
            summer = np.ones(len(dates), bool)
            dates = dates.tz_localize(self.zone, ambiguous=summer, nonexistent="shift_forward")
        return dates.as_unit(self.resolution)
