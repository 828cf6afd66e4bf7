"""Reads a table as people hold it, a column at a time, as numbers or as categories."""

import datetime
import math
import numbers
import re
import unicodedata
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
_NUMBER = re.compile(r"[+-]?(?!0\d)(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?", re.I)
#: What spreadsheets add to a number: units, and unambiguous marks between thousands.
_ORNAMENTS = re.compile(r"\s*[%$€£¥]\s*|(?<=\d)[ '’](?=\d{3}(?!\d))")  # noqa: RUF001
#: Accounts write -5 as (5) or 5-.
_NEGATIVE = re.compile(r"\((.+)\)|(.+)-|−(.+)")  # noqa: RUF001
_GROUPED_NUMBER = re.compile(r"\W*\d+(?:[., ]\d+)+\W*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].+)?")
#: Dates whose order of day and month, or whose language, only their owner knows.
_LOCAL_DATE = re.compile(r"(\d{1,4}[/. -]\w{1,9}[/. -]|\w{3,9} \d\d?, )\d{2,4}( .+)?")
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)
#: Up to this many rows, a pandas frame is read faster as rows than as a Series for each column.
_FEW_ROWS = 16
#: The stack level of the user's call, as seen from a function that `_read_cells` calls.
_CALLER = 7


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
    if hasattr(X, "iloc") and hasattr(X, "columns") and categorical and len(X) <= _FEW_ROWS:
        X = X.to_numpy(object if any(categorical) else None)
    if hasattr(X, "columns"):
        parts = _frame_columns(X)
        shape = X.shape
    else:
        X = _as_array(X)
        parts, shape = X.T, X.shape
    _check_shape(shape, owner, 0 if given and names else len(categorical))
    order = column_order(given, "X", names) if given and names else range(len(parts))
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and not any(categorical):
        return as_floats(X[:, order] if given else X, "X")
    if isinstance(X, np.ndarray) and X.dtype == object:
        parts = X.T.tolist()
    labels = (names or given) or [""] * len(parts)
    kinds: Sequence[bool | None] = categorical or [None] * len(parts)
    columns = []
    for position, name, kind in zip(order, labels, kinds, strict=True):
        label = repr(name) if name else str(position)
        columns.append(_read_column(parts[position], name, label, kind))
    return columns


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
    if isinstance(source, list):
        return _read_cells(source, name, label, categorical)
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

    return _read_cells(array.tolist(), name, label, categorical)


def _read_cells(cells: list[Any], name: str, label: str, categorical: bool | None) -> Column:
    """The same for a list of any objects. Each distinct one is looked at once."""
    try:
        distinct = dict.fromkeys(cells)
    except TypeError as error:
        raise TypeError(
            f"column {label}: each cell of the X argument must be a string or a number ({error})"
        ) from None
    cleaned = list(map(_cleaned, distinct))
    values = None if categorical else _as_numbers(cleaned, label, required=categorical is not None)
    categories = None
    if values is None:
        names = list(map(_category_name, cleaned))
        categories = list(filter(None, dict.fromkeys(names)))
        places = {text: place for place, text in enumerate(categories)}
        values = [places.get(text, math.nan) for text in names]
        if categorical is None:
            _warn_of_doubtful_categories(categories, len(cells), label)
    if len(distinct) < len(cells):
        values = list(map(dict(zip(distinct, values, strict=True)).__getitem__, cells))
    return Column(name, np.array(values, float), categories)


def _warn_of_doubtful_categories(categories: list[str], rows: int, label: str) -> None:
    """Text that was not parsed, such as dates or a file's whole lines, would go unused."""
    if len(categories) > 1 and all(map(_LOCAL_DATE.fullmatch, categories)):
        problem = "seems to hold dates, but is read as categories: parse it, as with pd.to_datetime"
    elif len(categories) > max(20, 0.9 * rows):
        problem = "has other text in nearly every row, which teaches nothing: drop it, or parse it"
    else:
        return
    warnings.warn(f"column {label}, such as {categories[0]!r}, {problem}", stacklevel=_CALLER)


def _cleaned(cell: Any) -> Any:
    """None for any kind of gap, and text in one spelling of its characters and spaces."""
    if isinstance(cell, bytes):
        cell = cell.decode()
    if isinstance(cell, str):
        text = unicodedata.normalize("NFKC", cell).strip()
        return None if text.lower() in _GAPS else text
    same = cell == cell  # pandas' NA answers NA, and NaN and NaT answer False.
    return cell if same is True or same is np.True_ else None


def _category_name(cell: Any) -> str:
    """3.0 is named as 3 is, since a gap turns a column of integers into floats."""
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        cell = int(cell)
    return "" if cell is None else str(cell)


def _as_numbers(cells: list[Any], label: str, required: bool) -> list[Any] | None:
    """A column's distinct cells as numbers, or None if they are categories."""
    values = list(map(_as_number, cells))
    if required and None not in values:
        return values
    words = [cell for cell, value in zip(cells, values, strict=True) if value is None]
    count = sum(value is not None and not math.isnan(value) for value in values)
    if not words:  # Placeholders alone, such as "+" and "-", are categories.
        return values if count > 0 or not any(cells) else None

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
        f"column {label} holds numbers, so text such as {words[0]!r} is read as a gap",
        stacklevel=_CALLER,
    )
    return values


def _as_number(cell: Any) -> float | None:
    """A cell's number, NaN for a gap, or None for a word. Dates count seconds since 1970."""
    if isinstance(cell, int | float):
        return float(cell)
    if isinstance(cell, str):
        plain = _NEGATIVE.sub(r"-\1\2\3", _ORNAMENTS.sub("", cell))
        if _NUMBER.fullmatch(plain):
            return float(plain)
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
