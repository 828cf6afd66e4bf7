"""Finds the calendar that a table's dates follow, or the series that follows none."""

import datetime
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._calendar import DAY, UNITS, Calendar, Integers

Mask = NDArray[np.bool_]

#: With fewer neighbours than this one step apart, dates count as irregular, not as having gaps.
_LEAST_REGULAR_SHARE = 0.4


def as_times(column: Any, name: str) -> Any:
    """Dates, periods, ISO 8601 text or whole numbers, as an index of dates, periods or integers."""
    times = pd.Index(column)
    if isinstance(times.dtype, pd.CategoricalDtype | pd.ArrowDtype):
        times = pd.Index(times.tolist())
    if isinstance(times, pd.DatetimeIndex | pd.PeriodIndex):
        return times
    if times.dtype.kind in "iuf" or times.inferred_type == "integer":
        if (times.to_numpy(float) % 1 != 0).any():
            raise ValueError(f"{name} must hold dates or whole numbers, but has fractions")
        return times.astype(np.int64)
    try:
        if times.inferred_type == "string":
            zoned = times.str.contains(r"\d:\d\d.*(?:Z|[+-]\d\d:?\d*)$").any()
            return pd.to_datetime(times, format="ISO8601", utc=zoned)
        return pd.to_datetime(times, utc=getattr(times[0], "tzinfo", None) is not None)
    except (TypeError, ValueError):
        raise ValueError(
            f"{name} must hold dates, whole numbers or text such as '2024-01-31'; it has "
            f"{times[0]!r}. Convert it with pandas.to_datetime"
        ) from None


def _zone_name(zone: Any) -> str | None:
    if zone is None:
        return None
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):  # zoneinfo's, pytz's
        return str(name)
    if (offset := zone.utcoffset(None)) is not None:
        return str(datetime.timezone(offset))
    if path := getattr(zone, "_filename", None):  # dateutil's
        return str(path).rpartition("zoneinfo/")[2]
    return "UTC"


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

    def calendar(self, freq: Any, known: Calendar | None, label: Callable[[int], str]) -> Calendar:
        """The one of `freq`, else the `known` one, else the first that fits."""
        if (repeated := (self.earlier == self.later)[self.pair]).any():
            raise self._error(
                repeated,
                label,
                "has a duplicate date: {0}. If it holds several series, set id_column",
            )
        if known is not None:
            written = self._as_written()
            candidates = [replace(written, unit=known.unit, step=known.step)]
            if written.zone is not None and known.zone is not None:
                candidates = [replace(candidates[0], zone=known.zone)]
        elif freq is not None or isinstance(self.times, pd.PeriodIndex):
            candidates = [self._of_frequency(freq)]
        else:
            candidates = list(self._candidates())
        if not candidates:
            raise ValueError("no series has two dates to show the frequency: give freq")

        failures = []
        for calendar in candidates:
            steps = self._steps(calendar)
            wrong = (steps < 1)[self.pair]
            if freq is None and calendar.period is None and not wrong.any():
                wrong = self._too_sparse(steps, whole_table=known is None)
            if not wrong.any():
                return calendar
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
            return Calendar(zone=_zone_name(self.times.tz), resolution=self.times.unit)
        return Calendar()

    def _of_frequency(self, freq: Any) -> Calendar:
        """pandas lays out some dates of that frequency, and their calendar is found."""
        if self.times.dtype.kind == "i":
            if not isinstance(freq, int | np.integer) or freq < 1:
                raise ValueError(f"the times are integers, so freq must be one too; got {freq!r}")
            return Calendar(step=int(freq))
        if isinstance(self.times, pd.PeriodIndex):
            sample = pd.period_range(self.times[0], periods=30).to_timestamp()
        elif isinstance(freq, int | np.integer):
            raise ValueError(
                f"the times are dates, so freq must be such as 'D' or 'MS'; got {freq}"
            )
        else:
            sample = pd.date_range("1971-01-01", periods=30, freq=freq)
        found = Neighbours(np.zeros(30, np.int64), np.arange(30), sample).calendar(
            None, None, lambda _: f"freq={freq!r}"
        )
        return replace(self._as_written(), unit=found.unit, step=found.step)

    def _candidates(self) -> Iterator[Calendar]:
        """Each unit, with its commonest step."""
        if self.times.dtype.kind == "i":
            units = ["integer"]
        else:
            units = [unit for unit in UNITS if unit != "integer"] if len(self.counts) else []
        for unit in units:
            calendar = replace(self._as_written(), unit=unit)
            if unit == "weekday":
                if np.ptp(calendar.ticks(self.times)) >= 7 * DAY:  # there was a weekend to skip
                    yield calendar
                continue
            sizes, size = np.unique(self._steps(calendar), return_inverse=True)
            votes = np.bincount(size, self.counts) * (sizes > 0)
            yield replace(calendar, step=max(1, int(sizes[votes.argmax()])) if len(sizes) else 1)

    def _steps(self, calendar: Calendar) -> Integers:
        """How many steps apart each pair is; 0 if it is not on one grid."""
        numbers, phases = calendar.locate(calendar.ticks(self.times))
        steps, rest = np.divmod(numbers[self.later] - numbers[self.earlier], calendar.step)
        aligned = (phases[self.earlier] == phases[self.later]) & (phases[self.later] >= 0)
        return np.where(aligned & (rest == 0), steps, 0)

    def _too_sparse(self, steps: Integers, whole_table: bool) -> Mask:
        """The rows of series that are at a lower frequency, or of a table that is mostly gaps."""
        skips = (steps > 1)[self.pair]
        pairs = np.bincount(self.series)
        slower = (pairs >= 4) & (np.bincount(self.series, skips) == pairs)
        mostly_gaps = whole_table and skips.sum() > (1 - _LEAST_REGULAR_SHARE) * len(skips)
        if whole_table and self.times.dtype.kind in "iu":  # such as 201512, 201601
            mostly_gaps |= steps[self.pair].sum() > 4 * len(skips)
        return np.asarray(skips if mostly_gaps else slower[self.series])
