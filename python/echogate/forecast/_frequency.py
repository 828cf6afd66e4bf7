"""Finds the calendar that a table's dates follow, or the series that follows none."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._calendar import DAY, Calendar, Integers
from ._dates import zone_name

Mask = NDArray[np.bool_]

#: If a smaller share of neighbours is one step apart, the dates are irregular, not just gappy.
_LEAST_REGULAR_SHARE = 0.4


class Neighbours:
    """Each row and the next of its series, from rows sorted by series and then by time.

    `series` and `codes` number each row's series, and its time among the distinct `times`.
    """

    def __init__(self, series: Integers, codes: Integers, times: Any) -> None:
        same = series[1:] == series[:-1]
        self.times = times
        self.series = series[1:][same]
        # Most tables repeat a few pairs of dates many times, so only distinct pairs are examined.
        self.pair, pairs = pd.factorize((codes[:-1] * len(times) + codes[1:])[same])
        self.earlier, self.later = np.divmod(pairs, len(times))
        self.counts = np.bincount(self.pair)

    def calendar(
        self, freq: Any, known: Calendar | None, label: Callable[[int], str]
    ) -> tuple[Calendar, Integers]:
        """The calendar, and how many of its steps lie between each pair of neighbours.

        It is the `known` one if there is one, then that of `freq`, and then the first that fits.
        """
        if (repeated := (self.earlier == self.later)[self.pair]).any():
            raise self._error(
                repeated,
                label,
                "has a duplicate date: {0}. If it holds several series, set id_column",
            )
        candidates: Any
        if known is not None:
            written = self._as_written()
            zone = written.zone and (known.zone or written.zone)
            candidates = [
                replace(known, zone=zone, resolution=written.resolution, period=written.period)
            ]
        elif freq is not None or isinstance(self.times, pd.PeriodIndex):
            candidates = [self._of_frequency(freq)]
        elif len(self.counts) or self.times.dtype.kind == "i":
            candidates = map(self._with_commonest_step, self._units())
        else:
            raise ValueError("no series has two dates to show the frequency: give freq")

        failures = []
        for calendar in candidates:
            steps = self._steps(calendar)
            wrong = (steps < 1)[self.pair]
            if freq is None and calendar.period is None and not wrong.any():
                wrong = self._too_sparse(steps, whole_table=known is None)
            if not wrong.any():
                return calendar, steps[self.pair]
            failures.append(wrong)
        raise self._error(
            min(failures, key=np.count_nonzero),
            label,
            "has an irregular frequency: it goes from {0} to {1}. All series must follow one "
            "regular frequency; resample them or, if dates are only missing, give freq",
        )

    def _error(self, wrong: Mask, label: Callable[[int], str], problem: str) -> ValueError:
        row = np.argmax(wrong)
        pair = self.pair[row]
        times = self.times[self.earlier[pair]], self.times[self.later[pair]]
        return ValueError(f"{label(self.series[row])} {problem.format(*times)}")

    def _as_written(self) -> Calendar:
        if isinstance(self.times, pd.PeriodIndex):
            return Calendar(period=self.times.freqstr)
        if isinstance(self.times, pd.DatetimeIndex):
            return Calendar(zone=zone_name(self.times.tz), resolution=self.times.unit)
        return Calendar()

    def _of_frequency(self, freq: Any) -> Calendar:
        if self.times.dtype.kind == "i":
            if not isinstance(freq, int | np.integer) or freq < 1:
                raise ValueError(f"the times are integers, so freq must be one too; got {freq!r}")
            return Calendar(step=int(freq))
        if isinstance(self.times, pd.PeriodIndex):  # counted by the dates that they start on
            calendar = self._as_written().at_frequency(self.times.freq)
            return replace(calendar, unit=calendar.unit.removesuffix(" end"))
        if isinstance(freq, int | np.integer):
            raise ValueError(
                f"the times are dates, so freq must be such as 'D' or 'MS'; got {freq}"
            )
        return self._on_late_day(self._as_written().at_frequency(freq))

    def _on_late_day(self, calendar: Calendar) -> Calendar:
        """Months that fall on the 29th or the 30th keep to it after a short February."""
        days = self.times.day[~self.times.is_month_end].unique()
        late = calendar.unit == "month" and len(days) == 1 and days[0] > 28
        return replace(calendar, arguments={"day": int(days[0])}) if late else calendar

    def _units(self) -> Iterator[Calendar]:
        """The calendars that these dates might follow, coarsest first."""
        written = self._as_written()
        if self.times.dtype.kind == "i":
            yield written
            return
        clock = replace(written, unit="clock").ticks(self.times)
        shortest = np.min(clock[self.later] - clock[self.earlier])
        offsets: list[Any] = []
        if shortest >= 26 * DAY:
            offsets += [pd.offsets.MonthEnd(), "MS", "BMS", pd.offsets.BusinessMonthEnd()]
        if shortest >= 13 * DAY:
            offsets += ["SMS", pd.offsets.SemiMonthEnd()]
        weekdays = np.bincount(self.times.day_of_week, minlength=7)
        if shortest >= DAY and shortest % (7 * DAY) and np.ptp(clock) >= 7 * DAY:
            if not weekdays.all() and weekdays[weekdays > 0].min() >= 3:
                offsets.append(pd.offsets.CustomBusinessDay(weekmask=(weekdays > 0).tolist()))
            if not weekdays[5:].any():
                offsets.append("B")
        yield from (self._on_late_day(written.at_frequency(offset)) for offset in offsets)
        yield from (replace(written, unit=unit) for unit in ("day", "instant", "clock"))

    def _with_commonest_step(self, calendar: Calendar) -> Calendar:
        sizes, size = np.unique(self._steps(calendar), return_inverse=True)
        votes = np.bincount(size, self.counts) * (sizes > 0)
        return replace(calendar, step=max(1, int(sizes[votes.argmax()])) if len(sizes) else 1)

    def _steps(self, calendar: Calendar) -> Integers:
        ticks = calendar.ticks(self.times)
        return calendar.steps_between(ticks[self.earlier], ticks[self.later])

    def _too_sparse(self, steps: Integers, whole_table: bool) -> Mask:
        """The rows of series that are at a lower frequency, or of a table that is mostly gaps."""
        skips = (steps > 1)[self.pair]
        pairs = np.bincount(self.series)
        slower = (pairs >= 4) & (np.bincount(self.series, skips) == pairs)
        mostly_gaps = whole_table and skips.sum() > (1 - _LEAST_REGULAR_SHARE) * len(skips)
        if whole_table and self.times.dtype.kind in "iu":  # such as the weeks 201552, 201601
            mostly_gaps |= steps[self.pair].sum() > 4 * len(skips) or self._skips_each_year(steps)
        return np.asarray(skips if mostly_gaps else slower[self.series])

    def _skips_each_year(self, steps: Integers) -> bool:
        """Whether whole numbers jump from such as 202352 to 202401."""
        earlier, later = (self.times[codes[steps > 1]] for codes in (self.earlier, self.later))
        return bool(((earlier > 180_000) & (earlier % 100 // 2 == 26) & (later % 100 == 1)).any())
