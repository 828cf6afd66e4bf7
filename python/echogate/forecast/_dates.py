"""Reads a column of dates, as people and programs write them."""

import datetime
import zoneinfo
from typing import Any

import numpy as np
import pandas as pd

_DAY_AND_MONTH = r"^(\d\d?[/.-]\d\d?[/.-](?:\d{4}|\d\d))(?!\d),?(.*)$"
_MONTH_NAME = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_UTC_OFFSET = r"(\d:\d\d(?::[\d.]+)?) ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$"

#: How text that is meant as a date begins.
_DATE_LIKE = (
    rf"(?i)\s*(?:\d{{4}}(?:[/-]\d|\.\d\d?\.\d|[ -]?[QW]\d|\d{{4}}\b)|\d\d?[/.-]\d\d?[/.-]\d\d"
    rf"|\d\d?[/-]\d{{4}}|(?:\w+,? )?(?:\d\d?\w*[ .-]+)?{_MONTH_NAME}\w*[ .,-]+\d)"
)

#: Forms that pandas would misread, or refuse, if left to itself.
_FORMATS = ("ISO8601", "%b-%y", "%b %y", "%d-%b-%y", "%d %b %y", "%m/%Y", "%m-%Y", "%m.%Y")


def holds_dates(column: Any) -> bool:
    return column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype)


def looks_like_dates(column: Any) -> bool:
    """Whether a column or an index holds dates: as such, as text, or as numbers like 20230930."""
    if holds_dates(column):
        return True
    sample = pd.Index(pd.Index(column).dropna()[:20].tolist())
    if sample.inferred_type == "string":
        return bool(np.mean(sample.str.match(_DATE_LIKE)) > 0.5)
    if sample.dtype.kind in "iuf":
        packed = _packed_dates(sample, "%Y%m%d") is not None and sample.nunique() > 0
        return packed and _packed_dates(pd.Index(column).dropna().unique(), "%Y%m%d") is not None
    return sample.inferred_type in ("date", "datetime", "datetime64")


def looks_like_years(column: Any, fewest: int = 4) -> bool:
    """Whether a column or an index counts at least `fewest` calendar years, up or down."""
    if column.dtype.kind not in "iuf":
        return False
    years = pd.Index(column).dropna().unique().to_numpy(float)
    if len(years) < fewest or not ((years >= 1700) & (years <= 2200) & (years % 1 == 0)).all():
        return False
    steps = np.diff(years) * np.sign(years[-1] - years[0])
    return bool(steps.min() > 0 and np.mean(steps == 1) > 0.7)


def as_times(column: Any, name: str, counts: bool = False) -> Any:
    """Distinct values as an index of dates, periods or integers.

    Whole numbers that spell dates are read as such, unless they are known to be `counts`.
    """
    times = pd.Index(column)
    if isinstance(times.dtype, pd.CategoricalDtype | pd.ArrowDtype):
        times = pd.Index(times.tolist())
    if isinstance(times, pd.DatetimeIndex | pd.PeriodIndex):
        return times
    if times.inferred_type == "string" and times.str.fullmatch(r"\d{6}").all():
        times = times.astype(np.int64)
    if times.dtype.kind in "iuf" or times.inferred_type == "integer":
        if (times.to_numpy(float) % 1 != 0).any():
            raise ValueError(f"{name} must hold dates or whole numbers, but has fractions")
        return times.astype(np.int64) if counts else _from_numbers(times.astype(np.int64), name)
    if times.inferred_type == "date":
        return pd.to_datetime(times)
    return _from_text(times.astype(str).str.strip(), name)


def _packed_dates(numbers: Any, form: str) -> Any:
    """The dates that numbers such as 20230930 spell, or None if any does not."""
    values = numbers.to_numpy(float)
    years = values / 100 ** (form.count("%") - 1)
    if not ((years >= 1800) & (years < 2200) & (values % 1 == 0)).all():
        return None
    dates = pd.to_datetime(values.astype(np.int64).astype(str), format=form, errors="coerce")
    return None if dates.hasnans else dates


def _from_numbers(numbers: Any, name: str) -> Any:
    if (days := _packed_dates(numbers, "%Y%m%d")) is not None:
        return days
    if (months := _packed_dates(numbers, "%Y%m")) is None:
        return numbers
    if months.year.nunique() == 1:
        raise ValueError(
            f"in {name}, {numbers[0]} could be a month, a week or a count: convert it with "
            "pandas.to_datetime, or give freq=1 for a count"
        )
    return months


def _from_text(texts: Any, name: str) -> Any:
    parts = texts.str.extract(_DAY_AND_MONTH)
    if parts[0].notna().all():
        return _most_regular_reading(parts, name)
    clock = texts.str.replace(_UTC_OFFSET, r"\1", regex=True)
    readings = {form: pd.to_datetime(clock, format=form, errors="coerce") for form in _FORMATS}
    if all(dates.hasnans for dates in readings.values()):
        # pandas would invent a missing year, and guess anew at each day and month.
        sure = clock.str.contains(r"\d{4}") & parts[0].isna().to_numpy()
        readings["mixed"] = pd.to_datetime(clock.where(sure), format="mixed", errors="coerce")
    form = min(readings, key=lambda form: readings[form].isna().sum())
    if (unread := readings[form].isna()).any():
        raise ValueError(
            f"{name} must hold dates in one form, or whole numbers; it has "
            f"{texts[unread.argmax()]!r}. Correct it, or convert it with pandas.to_datetime"
        )
    if (zoned := clock != texts).all():
        return _in_its_zone(pd.to_datetime(texts, format=form, utc=True), readings[form])
    if zoned.any():
        raise ValueError(
            f"in {name}, {texts[zoned.argmax()]!r} has a UTC offset but "
            f"{texts[zoned.argmin()]!r} has none"
        )
    return readings[form]


def _most_regular_reading(parts: Any, name: str) -> Any:
    """Tries day first, month first and year first, and keeps the most evenly spaced dates."""
    dates, rest = pd.Index(parts[0].str.replace(r"[.-]", "/", regex=True)), pd.Index(parts[1])
    readings: list[Any] = []
    unread = []
    for form in ("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d"):
        days = pd.to_datetime(dates, format=form, errors="coerce")
        unread.append(parts[0][days.isna()])
        if not days.hasnans:
            times = _from_text(days.strftime("%Y-%m-%d") + rest, name)
            readings += [] if any(times.equals(other) for other in readings) else [times]
    if not readings:
        raise ValueError(
            f"{name} has {min(unread, key=len).iloc[0]!r}, which is no date in the order of day "
            "and month that the others have"
        )
    readings.sort(key=_sparseness)
    if len(readings) > 1 and _sparseness(readings[1]) < 2 * _sparseness(readings[0]):
        row = np.argmax(readings[0] != readings[1])
        raise ValueError(
            f"in {name}, {parts[0][row]!r} could be {readings[0][row]:%d %B %Y} or "
            f"{readings[1][row]:%d %B %Y}: convert it with pandas.to_datetime and its format"
        )
    return readings[0]


def _sparseness(times: Any) -> float:
    """The mean gap between dates divided by the smallest gap: about 1 for regular dates."""
    gaps = np.diff(np.unique(times.asi8))
    return float(gaps.mean() / gaps.min()) if len(gaps) else 1.0


def _in_its_zone(instants: Any, clock: Any) -> Any:
    """Keeps a single UTC offset. For several, finds a time zone that has them, or uses UTC."""
    offsets = clock - instants.tz_localize(None)
    if offsets.nunique() == 1:
        return instants.tz_convert(datetime.timezone(offsets[0]))
    probes = {offset: instants[np.argmax(offsets == offset)] for offset in offsets.unique()}
    # Names such as CET and EST5EDT come first, as they stand for the rule and not for one place.
    keys = [key for key in zoneinfo.available_timezones() if key[0].isupper()]
    for key in sorted(keys, key=lambda key: (not key.isupper(), "/" not in key, key)):
        zone = zoneinfo.ZoneInfo(key)
        if all(at.to_pydatetime().astimezone(zone).utcoffset() == o for o, at in probes.items()):
            local = instants.tz_convert(key)
            if (local.tz_localize(None) == clock).all():
                return local
    return instants


def zone_name(zone: Any) -> str | None:
    if zone is None:
        return None
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):  # zoneinfo's, pytz's
        return str(name)
    if (offset := zone.utcoffset(None)) is not None:
        return str(datetime.timezone(offset))
    if path := getattr(zone, "_filename", None):  # dateutil's
        return str(path).rpartition("zoneinfo/")[2]
    return "UTC"
