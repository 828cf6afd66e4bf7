"""Reads a table as people hold it, a column at a time, as numbers or as categories."""

import datetime
import math
import numbers
import re
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ._arrays import Array, as_floats, column_names, column_order

#: Text that stands for a gap. These are what pandas reads as one, and Polars and Arrow do not.
_GAPS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"}
#: Among numbers, text without a letter or a digit is a gap too, such as "?" or "-".
_PLACEHOLDER = re.compile(r"\W*")
_TRUTHS = {"true": 1.0, "false": 0.0}
#: A leading zero marks a code, such as a postcode.
_NUMBER = re.compile(r"[$€£]?\s*([+-]?(?!0\d)(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*[%$€£]?", re.I)
_GROUPED_NUMBER = re.compile(r"[$€£(+\- ]*\d+(?:[.,'’\s]\d+)+[%$€£) ]*|\(\d+\)")  # noqa: RUF001
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].+)?")
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)


class Column(NamedTuple):
    """A column as C++ takes it. `values` are numbers, or positions in `categories`, or NaN."""

    name: str
    values: Array
    categories: list[str] | None = None


def read_table(
    X: Any, owner: str, names: Sequence[str] = (), categorical: Sequence[bool] = ()
) -> Array | list[Column]:
    """`X` as a matrix of numbers, or else as columns.

    After a fit, `names` and `categorical` give the columns' order and kinds.
    """
    given = column_names(X)
    if hasattr(X, "columns"):
        parts = _frame_columns(X)
        shape = X.shape
    else:
        X = _as_array(X)
        parts, shape = X.T, X.shape
    _check_shape(shape, owner, 0 if given and names else len(categorical))
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and not any(categorical):
        return as_floats(X, "X")
    order = column_order(given, "X", names) if given and names else range(len(parts))
    labels = (names or given) or [""] * len(parts)
    kinds: Sequence[bool | None] = categorical or [None] * len(parts)
    return [
        _read_column(parts[position], name, repr(name) if name else str(position), kind)
        for position, name, kind in zip(order, labels, kinds, strict=True)
    ]


def as_frame_like(X: Any, values: Array, names: Sequence[str]) -> Any:
    """`values`, whose columns are X's in the order of `names`, as the kind of table that X is."""
    given = column_names(X)
    if given and names:
        values = values[:, column_order(list(names), "X", given)]
    if hasattr(X, "iloc"):
        return type(X)(values, X.index, X.columns)
    if not hasattr(X, "columns"):
        return values
    return getattr(X, "from_pydict", type(X))(dict(zip(given, values.T, strict=True)))


def _frame_columns(frame: Any) -> list[Any]:
    if hasattr(frame, "iloc"):
        return [column for _, column in frame.items()]
    return list(frame.get_columns() if hasattr(frame, "get_columns") else frame.columns)


def _as_array(X: Any) -> Any:
    if X is None or hasattr(X, "tocsr"):
        return as_floats(X, "X")  # It says why not.
    if np.ma.is_masked(X):
        return np.where(X.mask, np.array(None), X.data)
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise ValueError(f"X is not a rectangular array: {error}") from None
    # NumPy would turn the numbers in rows such as [3.5, "red"] into text.
    return np.array(X, object) if array.dtype.kind == "U" else array


def _check_shape(shape: tuple[int, ...], owner: str, width: int) -> None:
    if len(shape) != 2:
        raise ValueError(
            f"X must have shape (samples, features), got {shape}. Reshape your data: "
            "X.reshape(-1, 1) is one feature, and X.reshape(1, -1) one sample"
        )
    if shape[1] == 0:
        raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    if width and shape[1] != width:
        hint = "; rows are samples, so transpose it" if shape[0] == width else ""
        raise ValueError(
            f"X has {shape[1]} features, but {owner} is expecting {width} features as input{hint}"
        )


def _read_column(source: Any, name: str, label: str, categorical: bool | None) -> Column:
    """One column, of the kind given or else of the kind that it seems. Messages use `label`."""
    dtype = source.dtype if hasattr(source, "dtype") else source.type
    if categorical is None and str(dtype).lower().startswith(("categor", "enum", "dictionary")):
        categorical = True
    # Arrow's conversion of a dictionary to NumPy can fill its gaps, so take the values from a list.
    is_arrow_dictionary = hasattr(dtype, "index_type")
    array = np.array(source.to_pylist(), object) if is_arrow_dictionary else np.asarray(source)
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: column {label} has dtype {array.dtype}")
    if array.dtype.kind in "mM":
        since = array - np.datetime64(0, "s") if array.dtype.kind == "M" else array
        array = since / np.timedelta64(1, "s")
    if array.dtype.kind in "biuf" and not categorical:
        return Column(name, as_floats(array, "X"))

    seen: dict[Any, int] = {}
    try:
        positions = np.array([seen.setdefault(cell, len(seen)) for cell in array.tolist()], int)
    except TypeError as error:
        raise TypeError(
            f"column {label}: each cell of the X argument must be a string or a number ({error})"
        ) from None
    cells = [_cleaned(cell) for cell in seen]
    if not categorical:
        values = _as_numbers(cells, label, required=categorical is not None)
        if values is not None:
            return Column(name, values[positions])
    names = [_category_name(cell) for cell in cells]
    categories = {text: place for place, text in enumerate(filter(None, dict.fromkeys(names)))}
    places = np.array([categories.get(text, math.nan) for text in names], float)
    return Column(name, places[positions], list(categories))


def _cleaned(cell: Any) -> Any:
    """None for any kind of gap, and text without the spaces around it."""
    if isinstance(cell, bytes):
        cell = cell.decode()
    if isinstance(cell, str):
        return None if cell.strip().lower() in _GAPS else cell.strip()
    same = cell == cell  # pandas' NA answers NA, and NaN and NaT answer False.
    return cell if isinstance(same, bool | np.bool_) and same else None


def _category_name(cell: Any) -> str:
    """3.0 is named as 3 is, since a gap turns a column of integers into floats."""
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        cell = int(cell)
    return "" if cell is None else str(cell)


def _as_numbers(cells: list[Any], label: str, required: bool) -> Array | None:
    """A column's distinct cells as numbers, or None if they are categories."""
    values = [_as_number(cell) for cell in cells]
    words = [cell for cell, value in zip(cells, values, strict=True) if value is None]
    count = sum(value is not None and not math.isnan(value) for value in values)
    if not words:  # Placeholders alone, such as "+" and "-", are categories.
        is_numeric = required or count > 0 or not any(cells)
        return np.array(values, float) if is_numeric else None

    grouped = [word for word in words if _GROUPED_NUMBER.fullmatch(str(word)) and "," in word]
    # A few words among many numbers are remarks, such as "unknown". Among few, they are levels.
    strays = len(words) - len(grouped)
    if not required and count + len(grouped) < 10 * max(strays, 1):
        return None
    if grouped:
        raise ValueError(
            f"column {label} holds numbers as text, such as {grouped[0]!r}, whose comma may mark "
            "decimals or thousands: say which when you read the file, as with read_csv's decimal= "
            "or thousands=, or give the column a categorical dtype"
        )
    if required and count == 0 and len(words) > 1:
        raise ValueError(f"column {label} held numbers in fit, but has text, such as {words[0]!r}")
    warnings.warn(
        f"column {label} holds numbers, so text such as {words[0]!r} is read as a gap", stacklevel=6
    )
    return np.array(values, float)


def _as_number(cell: Any) -> float | None:
    """A cell's number, NaN for a gap, or None for a word. Dates count seconds since 1970."""
    if isinstance(cell, str):
        if found := _NUMBER.fullmatch(cell):
            return float(found[1])
        if not _DATE.fullmatch(cell):
            return math.nan if _PLACEHOLDER.fullmatch(cell) else _TRUTHS.get(cell.lower())
        try:
            cell = datetime.datetime.fromisoformat(cell.replace("Z", "+00:00"))
        except ValueError:
            return None
    if isinstance(cell, datetime.datetime):
        cell = (cell if cell.tzinfo else cell.replace(tzinfo=_EPOCH.tzinfo)) - _EPOCH
    elif isinstance(cell, datetime.date):
        cell = cell - _EPOCH.date()
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    if isinstance(cell, numbers.Number | np.bool_) and not isinstance(cell, complex):
        return float(cell)  # type: ignore[arg-type]
    return math.nan if cell is None else None
