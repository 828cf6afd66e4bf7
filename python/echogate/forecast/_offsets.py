"""pandas offsets as plain data, whose meaning does not depend on the version of pandas."""

import re
from typing import Any

import numpy as np
import pandas as pd

from .._parameters import Record

#: Aliases that some version of pandas writes and another refuses or reads differently.
_ALIASES = {
    "A": "YearEnd", "Y": "YearEnd", "AS": "YearBegin", "BA": "BYearEnd", "BY": "BYearEnd",
    "BAS": "BYearBegin", "Q": "QuarterEnd", "BQ": "BQuarterEnd", "M": "MonthEnd",
    "BM": "BusinessMonthEnd", "SM": "SemiMonthEnd", "BH": "BusinessHour", "H": "Hour",
    "T": "Minute", "S": "Second", "L": "Milli", "U": "Micro", "N": "Nano",
}  # fmt: skip


def as_offset(freq: Any) -> Any:
    """An offset, from itself or from an alias of any version of pandas."""
    parts = re.fullmatch(r"(\d*)([A-Z]+)(?:-([A-Z]{3}))?", freq) if isinstance(freq, str) else None
    if parts is None or parts[2] not in _ALIASES:
        return pd.tseries.frequencies.to_offset(freq)
    count, alias, month = parts.groups()
    anchor = "startingMonth" if "Q" in alias else "month"
    arguments = {anchor: pd.Timestamp(f"{month} 2000").month} if month else {}
    return getattr(pd.offsets, _ALIASES[alias])(int(count or 1), **arguments)


def arguments_of(offset: Any) -> Record:
    """What the offset's class needs to make it again, as numbers and text."""
    if shift := offset.kwds.get("offset"):
        raise ValueError(f"freq must not be shifted by {shift}: shift the dates themselves")
    arguments = {k: v for k, v in offset.kwds.items() if k not in ("offset", "calendar")}
    if "weekmask" in arguments:  # these include what its holiday calendar has
        arguments["weekmask"] = "".join(str(int(day)) for day in offset.calendar.weekmask)
        arguments["holidays"] = np.array(offset.holidays, "M8[D]").astype(str).tolist()
    if hasattr(offset, "start"):
        for end in ("start", "end"):
            arguments[end] = [f"{time:%H:%M}" for time in getattr(offset, end)]
    return arguments
