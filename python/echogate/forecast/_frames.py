"""What every reader of pandas and Polars frames needs: tidy columns, numbers and ids."""

import re
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Array, as_floats
from ._calendar import Integers
from ._dates import holds_dates, looks_like_dates, looks_like_years
from ._panel import Columns, Encoded, Form

_MOST_CATEGORIES = 200

#: Headers under which anything is meant as a time.
_TIME_HEADERS = ("date", "datetime", "timestamp", "time", "period", "year", "month", "week", "day")

_DATE_PARTS = {"year": range(1700, 2201), "month": range(1, 13), "day": range(1, 32)}


def header(name: Any) -> str:
    """A column's name without the case and the spaces that it was typed with."""
    return str(name).strip().casefold()


def as_pandas(data: Any, columns: Columns) -> Any:
    """A pandas frame whose ids and times, if it has any, are columns under these names."""
    frame = data if hasattr(data, "iloc") else data.to_pandas()
    if isinstance(frame, pd.Series):
        keyed = frame.index.nlevels > 1 or columns.id in frame.index.names or frame.name is None
        frame = frame.to_frame(columns.value if keyed else frame.name)
    if frame.columns.has_duplicates:
        raise ValueError(f"the column {frame.columns[frame.columns.duplicated()][0]!r} repeats")
    _refuse_misread_file(frame)
    frame = with_headers(frame, columns)
    frame = _with_index_as_columns(frame, columns)
    if columns.time not in frame and (found := _time_column(frame, columns)) is not None:
        frame = frame.rename(columns={found: columns.time})
    # read_csv's names for a saved index of row numbers, and for what follows a closing comma
    unnamed = [name for name in frame if re.fullmatch(r"Unnamed: \d+", str(name))]
    frame = frame.drop(columns=[name for name in unnamed if _is_blank_or_counts(frame[name])])
    if columns.time not in frame:
        return frame
    frame = frame.dropna(how="all") if frame[columns.time].hasnans else frame
    return _with_time_of_day(frame, columns) if looks_like_dates(frame[columns.time]) else frame


def _refuse_misread_file(frame: Any) -> None:
    for name, column in frame.items():
        if frame.shape[1] == 1 and re.search(r"\S[;\t]\S", str(name)):
            raise ValueError(
                f"the only column is {name!r}: give read_csv the file's sep, and its decimal"
            )
        if re.fullmatch(r"Unnamed: [1-9]\d*", str(name)) and holds_text(column):
            raise ValueError(
                f"column {name!r} has no header, but holds {column.dropna().iloc[0]!r}: if lines "
                "precede the headers, give read_csv skiprows"
            )


def with_headers(frame: Any, names: Any) -> Any:
    """The frame with these names for the columns that have them in another case."""
    typed = {header(column): column for column in frame.columns}
    absent = [name for name in names if name not in frame and header(name) in typed]
    renamed = {typed[header(name)]: name for name in absent if typed[header(name)] not in names}
    return frame.rename(columns=renamed) if renamed else frame


def _is_blank_or_counts(column: Any) -> bool:
    return bool(column.isna().all() or (column.name.endswith(" 0") and column.dtype.kind in "iuf"))


def _with_index_as_columns(frame: Any, columns: Columns) -> Any:
    index = frame.index
    known = {header(name): name for name in columns[:2]}
    names = [known.get(header(name)) for name in index.names]
    others = [level for level, name in enumerate(names) if name is None]
    if columns.time not in frame and columns.time not in names:
        levels = {level: index.get_level_values(level) for level in others}
        dated = [level for level in others if looks_like_dates(levels[level])]
        dated = dated or [level for level in others if looks_like_years(levels[level])]
        # A nameless index of integers only numbers the rows.
        counted = index.inferred_type == "integer" and index.name is not None
        if dated or (others and counted and _time_column(frame, columns) is None):
            names[(dated or others)[-1]] = columns.time
    if names.count(None) == 1 and columns.time in names and columns.id not in [*frame, *names]:
        names[names.index(None)] = columns.id
    moved = {
        name: index.get_level_values(level)
        for level, name in enumerate(names)
        if name is not None and name not in frame
    }
    return frame.reset_index(drop=True).assign(**moved)


def _time_column(frame: Any, columns: Columns) -> Any:
    """The one column that holds dates or, failing that, years."""
    if frame.shape[1] < 2:
        return None
    others = {name: column for name, column in frame.items() if name not in columns}
    for holds_times in (holds_dates, looks_like_dates, looks_like_years):
        found = [name for name, column in others.items() if holds_times(column)]
        if len(found) > 1 and holds_times is not looks_like_years:
            raise ValueError(f"the columns {found} all hold dates: name one as time_column")
        if len(found) == 1:
            return found[0]
    named = [name for name in others if header(name) in _TIME_HEADERS]
    if len(named) != 1:
        return None
    column = others[named[0]].dropna()  # "day" may also be a series, beside "night"
    return named[0] if columns.id in frame or holds_text(column) or _in_order(column) else None


def _in_order(column: Any) -> bool:
    return bool(column.is_monotonic_increasing or column.is_monotonic_decreasing)


def _with_time_of_day(frame: Any, columns: Columns) -> Any:
    """Joins a column such as "13:30" to the dates."""
    for name, column in frame.items():
        if name in columns or not holds_text(column) or column.isna().all():
            continue
        if re.fullmatch(r"\d\d?:\d\d(:\d\d)?( ?[AP]M)?", str(column.dropna().iloc[0]).strip()):
            days = frame[columns.time]
            joined = (days.astype(str) + " " + column.astype(str)).where(days.notna())
            return frame.drop(columns=name).assign(**{columns.time: joined})
    return frame


def has_times(data: Any, columns: Columns) -> bool:
    return columns.time in as_pandas(data, columns).columns


def refuse_parts_of_dates(frame: Any, time: str) -> None:
    """A column of years or months among a wide table's series is surely not one to forecast."""
    for name, column in frame.items():
        if name == time or column.dtype.kind not in "iuf":
            continue
        named = (
            header(name) in _DATE_PARTS and column.dropna().isin(_DATE_PARTS[header(name)]).all()
        )
        if named or (
            looks_like_years(column, 2) and _in_order(column) and column.duplicated().any()
        ):
            raise ValueError(
                f"column {name!r} of y is part of a date, not a series: leave it out, or join the "
                "parts into one column with pandas.to_datetime"
            )


def holds_text(column: Any) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    return column.dtype.kind in "OUST" and pd.api.types.infer_dtype(column).startswith(
        ("string", "mixed")
    )


def _column(frame: Any, wanted: Any, name: str) -> Any:
    for spelling in (str, header):
        for column in frame.columns:
            if spelling(column) == spelling(wanted):
                return frame[column]
    raise ValueError(f"{name} has no column {wanted!r}; it has {list(frame.columns)}")


def numbers_in(frame: Any, names: list[Any], name: str) -> Array:
    """The columns under exactly these names."""
    table = np.empty((len(frame), len(names)))
    for index, column in enumerate(names):
        table[:, index] = as_floats(frame[column], f"column {column!r} of {name}")
    return table


def describe(frame: Any, names: list[Any], name: str, codes: bool = False) -> list[Encoded]:
    """Each column's name, and its categories if it does not hold numbers.

    Numbers as text are a mistake, unless they may be `codes`, such as postcodes.
    """
    described: list[Encoded] = []
    for wanted in names:
        column, kinds = _column(frame, wanted, name), None
        if holds_text(column) or holds_dates(column):
            kinds = sorted({as_text(item) for item in column.dropna().unique()})
            numeric = pd.Index(kinds, dtype=object).str.fullmatch(r"[-+$€£]?[\d.,]+ ?%?")
            meant = codes or isinstance(column.dtype, pd.CategoricalDtype)
            if 2 * np.sum(numeric) > len(kinds) and not meant:
                raise ValueError(
                    f"column {wanted!r} of {name} holds numbers as text, such as "
                    f"{kinds[np.argmin(numeric)]!r}: convert it to numbers, or to a category"
                )
            if len(kinds) > _MOST_CATEGORIES:
                raise ValueError(
                    f"column {wanted!r} of {name} has {len(kinds)} categories, and at most "
                    f"{_MOST_CATEGORIES} can be learned: merge the rare ones, or leave it out"
                )
        described.append((str(wanted), kinds))
    return described


def encode(frame: Any, described: list[Encoded], name: str) -> Array:
    """Numbers as they are, and a column of 0 or 1 for each category. An unknown one is all 0."""
    parts: list[Any] = [np.empty((len(frame), 0))]
    for wanted, kinds in described:
        column = _column(frame, wanted, name)
        if kinds is None:
            parts.append(numbers_in(frame, [column.name], name))
        else:
            parts.append(_places(column, kinds)[:, None] == np.arange(len(kinds)))
    return np.hstack(parts)


def as_text(key: Any) -> str:
    """An id or a category as it is compared: files hold text, and read_csv turns 1 into 1.0."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", str(key).strip())


def _places(column: Any, keys: list[Any]) -> Integers:
    codes, distinct = pd.factorize(column)
    known = {as_text(key): index for index, key in enumerate(keys)}
    places = [known.get(as_text(key), -1) for key in distinct]
    return np.asarray(np.take([*places, -1], codes), np.int64)


def positions_of(column: Any, form: Form) -> Integers:
    """Which of the form's series each id is, or -1."""
    return _places(column, form.identifiers())


def number_ids(column: Any) -> tuple[Integers, list[Any]]:
    """Each row's place among the sorted ids, or -1 if it has none, and those ids."""
    codes, ids = pd.factorize(column, sort=True)
    if ids.dtype.kind == "f" and (ids % 1 == 0).all():
        ids = ids.astype(np.int64)
    first = {as_text(key): key for key in ids.tolist()[::-1]}
    kept = [key for key in ids.tolist() if first[as_text(key)] == key]
    return np.append(_places(ids, kept), -1)[codes], kept
