"""Series as C++ takes them, and what is needed to give results back in the caller's form."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from .._arrays import Array
from .._parameters import Record
from ..errors import FormatError
from ._calendar import Calendar, Integers

#: One series; a row for each; a column for each; or `(series, steps, 1)`.
Shape = Literal["one", "rows", "columns", "cube"]

#: A covariate's name, and its categories if it does not hold numbers.
Encoded = tuple[str, list[str] | None]


class Columns(NamedTuple):
    """The names of a long table's columns."""

    id: str
    time: str
    value: str


@dataclass(frozen=True)
class Form:
    """Which series there are, when each ends, and what their covariates are called."""

    shape: Shape
    columns: Columns
    ends: Integers  #: Each series' last date in the calendar's ticks, or else its last position.
    ids: list[Any] | None = None
    calendar: Calendar | None = None
    covariates: list[str] = field(default_factory=list)
    statics: list[Encoded] = field(default_factory=list)
    categories: dict[str, list[str]] | None = None  #: Of the covariates that have any.

    @property
    def counting(self) -> Calendar:
        """The calendar or, for series without dates, one that counts positions."""
        return self.calendar or Calendar()

    @property
    def described(self) -> list[Encoded]:
        return [(name, (self.categories or {}).get(name)) for name in self.covariates]

    def with_covariates(self, described: list[Encoded]) -> Form:
        categories = {name: kinds for name, kinds in described if kinds is not None}
        return replace(self, covariates=[name for name, _ in described], categories=categories)

    def identifiers(self) -> list[Any]:
        """Each series' id, or else its position."""
        return list(range(len(self.ends))) if self.ids is None else self.ids

    def label(self, index: int) -> str:
        return f"series {index}" if self.ids is None else f"series '{self.ids[index]}'"

    def shaped(self, rows: Array) -> Array:
        """Results with a row for each series, laid out as the series came."""
        layouts: dict[str, Array]
        layouts = {"one": rows[0], "rows": rows, "columns": rows.T, "cube": rows[..., None]}
        return layouts[self.shape]

    def times(self, before: int, after: int, series: Any = slice(None)) -> Any:
        """For each series in turn, the times from `before` steps before its end to `after` it."""
        spans = self.counting.spans(self.ends[series], before, after)
        return self.counting.times(np.concatenate(spans))

    def to_state(self) -> Record:
        """For a pickle, which names no private class."""
        calendar = self.calendar and asdict(self.calendar)
        return vars(self) | {"columns": tuple(self.columns), "calendar": calendar}

    @classmethod
    def from_state(cls, state: Record | Form) -> Form:
        """The inverse of `to_state`. Pickles of release 0.1 hold the form itself."""
        if isinstance(state, Form):
            return state
        calendar = state["calendar"] and Calendar(**state["calendar"])
        return replace(cls(**state), columns=Columns(*state["columns"]), calendar=calendar)

    def to_labels(self) -> Record:
        """For a model file, which holds the ids as text."""
        return {
            "shape": self.shape,
            "columns": list(self.columns),
            "ends": self.ends.tolist(),
            "integer_ids": all(type(key) is int for key in self.identifiers()),
            "calendar": self.calendar and asdict(self.calendar),
            "covariates": self.covariates,
            "statics": [list(column) for column in self.statics],
            "categories": [[name, kinds] for name, kinds in (self.categories or {}).items()],
        }

    @classmethod
    def from_file(cls, labels: Any, history: Record, columns: Columns) -> Form:
        """The inverse of `to_labels`. A file that C++ wrote has none."""
        names, lengths = history["names"], np.array(history["lengths"], np.int64)
        if labels is None:
            return cls("rows", columns, lengths - 1, names or None)
        try:
            form = cls(
                labels["shape"],
                Columns(*labels["columns"]),
                np.array(labels["ends"], np.int64).reshape(lengths.shape),
                [int(name) if labels["integer_ids"] else name for name in names] or None,
                labels["calendar"] and Calendar(**labels["calendar"]),
                list(labels["covariates"]),
                [(name, categories) for name, categories in labels["statics"]],
                {name: list(kinds) for name, kinds in labels.get("categories", ())},
            )
            form.shaped(np.zeros((1, 1)))
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            raise FormatError(f"the file's labels are not valid: {error!r}") from None
        return form


@dataclass(frozen=True)
class Panel:
    form: Form
    series: list[Array]
    covariates: list[Array] | None = None
    statics: Array | None = None

    def to_native(self, horizon: int) -> tuple[Any, ...]:
        names = [str(key) for key in self.form.ids or ()]
        lengths = np.array([len(values) for values in self.series], np.int64)
        times = self.form.counting.local_seconds(self.form.ends, lengths - 1, horizon)
        return self.series, self.covariates, self.statics, names, times
