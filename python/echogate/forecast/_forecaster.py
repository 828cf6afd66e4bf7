"""The Forecaster."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from .. import _core
from .._model import Model
from .._parameters import SEED, Record, to_record
from .._slots import SLOT
from ..drivers import RNN, Driver
from ..initializers import Slot, rand_sparse, scaled_rand
from ..readouts import GRNReadout
from ._backtest import Backtest, run_backtest
from ._inputs import Inputs
from ._panel import Columns, Form, Panel
from ._reading import read_future, read_panel
from ._result import LEVELS, FittedHistory, Forecast, as_levels

if TYPE_CHECKING:
    from typing_extensions import Self

#: Parameters that say how to read a table, and that C++ does not see.
_TABLE_PARAMETERS = ("id_column", "time_column", "value_column", "freq")

_MOST_STEPS = 10**8

#: What a file holds for a `freq` that is an offset object, which its calendar describes.
_OWN_FREQUENCY = "the calendar's"


def _encode_frequency(freq: Any) -> Any:
    return to_record(freq) if isinstance(freq, str | int | np.integer | None) else _OWN_FREQUENCY


@dataclass(repr=False, eq=False)
class Forecaster(Model):
    """Forecasts one series or thousands, with intervals.

    Each series' history gives a base path (covariates, calendar, seasons, level and trend) and a
    scale. Reservoirs read the scaled values, and readouts shared by all series learn the distance
    from that path.

    Series are an array, a list or dict of arrays, a pandas series, a frame with a column for each,
    or a long table with the columns `unique_id`, `ds` and `y`. NaN and missing dates are gaps.

    Parameters
    ----------
    horizon
        How many steps to forecast.
    season_length
        The steps in one cycle, a list of them for several seasons, or 1 for none. None takes it
        from the dates, or else the values. Beside a single season, a multiple of it is added if
        the series clearly repeat after that too.
    res_size, reservoir_driver, reservoir, input_layer, bias
        These describe each reservoir, as in `ESN`. `res_size=0` leaves the reservoirs out.
    ensemble
        How many reservoirs are averaged.
    reg
        The penalty of the ridge readouts, which pulls the forecast towards the base path.
    readout
        A `GRNReadout` that learns what the ridge readouts leave, with the static covariates as
        its context. "auto" has one if at least 20 series have static covariates.
    nonnegative
        Whether the forecast stops at zero for a series with no recent negative value.
    id_column, time_column, value_column
        The names of a long table's columns.
    freq
        The dates' frequency, a pandas offset or its alias. Needed only where dates do not show it.
    n_threads, random_state
        As in `ESN`.

    Examples
    --------
    >>> sales = [120, 95, 80, 140, 128, 99, 88, 151, 137, 108, 90, 162]
    >>> forecast = eg.Forecaster(4, 4, random_state=0).fit(sales).predict()
    >>> int(forecast.mean.argmax())  # the fourth quarter
    3
    """

    horizon: int
    season_length: int | Sequence[int] | None = None
    _: KW_ONLY
    res_size: int | Sequence[int] = 64
    reservoir_driver: Driver | Sequence[Driver] = field(default_factory=lambda: RNN("tanh", 0.4))
    reservoir: Slot = field(default_factory=lambda: rand_sparse(0.95), metadata=SLOT)
    input_layer: Slot = field(default_factory=lambda: scaled_rand(1.0), metadata=SLOT)
    bias: Slot = field(default_factory=lambda: scaled_rand(0.3), metadata=SLOT)
    ensemble: int = 2
    reg: float = 50.0
    readout: GRNReadout | Literal["auto"] | None = "auto"
    nonnegative: bool = True
    id_column: str = "unique_id"
    time_column: str = "ds"
    value_column: str = "y"
    freq: Any = field(default=None, metadata={"encode": _encode_frequency})
    n_threads: int | None = None
    random_state: int | np.random.Generator | None = field(default=None, metadata=SEED)

    def fit(self, y: Any, *, covariates: Any = None, static: Any = None) -> Self:
        """Learn from these series, and keep their latest values to forecast from.

        Parameters
        ----------
        y
            One series or many, in any of the forms that the class lists.
        covariates
            Inputs whose future will be known, such as prices, with a row for each step. For a long
            table, this may be a list of its columns.
        static
            What describes each series, with a row for each; or a list of a long table's columns.

        Returns
        -------
        self
            This forecaster, fitted.

        Examples
        --------
        >>> sales = [120, 95, 80, 140, 128, 99, 88, 151, 137, 108, 90, 162]
        >>> eg.Forecaster(horizon=4, season_length=4).fit(sales).seasons_
        [4]
        """
        panel = self._read(y, covariates, static)
        vars(self).update(_form=panel.form.to_state(), _native=self._fit_native(panel))
        return self

    def predict(
        self, history: Any = None, *, future: Any = None, covariates: Any = None, static: Any = None
    ) -> Forecast:
        """Forecast the `horizon` steps that follow each series.

        Parameters
        ----------
        history
            Newer values, or other series of the same kind, which need no refit. By default, the
            fitted series.
        future
            The covariates of the forecast's steps, if the fit had any.
        covariates, static
            The covariates of `history`, as in `fit`. A fitted series keeps its static ones.

        Returns
        -------
        Forecast
            The mean, the median, and any quantile or interval.

        Examples
        --------
        >>> sales = [120, 95, 80, 140, 128, 99, 88, 151, 137, 108, 90, 162]
        >>> forecaster = eg.Forecaster(horizon=4, season_length=4).fit(sales)
        >>> forecaster.predict([*sales, 145, 113])
        Forecast(1 series, horizon 4)
        """
        native, form = self._fitted_with_form()
        if history is None:
            if covariates is not None or static is not None:
                raise ValueError(
                    "covariates and static go with a history; pass future ones as future="
                )
            rows = read_future(future, form, native.horizon())
            return Forecast(native.predict(rows, self.n_threads), form, FittedHistory(native))
        if isinstance(history, int):
            raise ValueError(f"predict takes a history, not a count: fit with horizon={history}")
        panel = self._read(history, covariates, static, form)
        if panel.statics is None and (statics := native.statics()).size:
            panel = replace(panel, statics=statics[_fitted_rows(panel.form, form)])
        rows = read_future(future, panel.form, native.horizon())
        forecast = native.predict_from(panel.to_native(native.horizon()), rows, self.n_threads)
        return Forecast(forecast, panel.form, panel.series)

    def backtest(
        self,
        y: Any,
        n_windows: int = 3,
        step: int | None = None,
        *,
        refit: bool = True,
        levels: float | Sequence[float] = LEVELS,
        covariates: Any = None,
        static: Any = None,
    ) -> Backtest:
        """Score forecasts made from past origins. This forecaster stays as it is.

        Every fit sees only what precedes its origin, and the last window ends with each series.

        Parameters
        ----------
        y, covariates, static
            As in `fit`.
        n_windows
            How many origins there are.
        step
            How far apart they lie. By default, a horizon.
        refit
            Whether each origin has its own fit. Otherwise the earliest serves all.
        levels
            The intervals whose coverage is measured.

        Returns
        -------
        Backtest
            The scores, beside those of a seasonal naive forecast. Print it for a table.

        Examples
        --------
        >>> sales = np.arange(100, 140) * np.tile([1.2, 1.0, 0.8, 1.4], 10)
        >>> result = eg.Forecaster(horizon=4, season_length=4).backtest(sales, n_windows=2)
        >>> result.mase < result.naive.mase
        True
        """
        step = self.horizon if step is None else step
        for name, count in {"horizon": self.horizon, "n_windows": n_windows, "step": step}.items():
            if not isinstance(count, int | np.integer) or count < 1:
                raise ValueError(f"{name} must be a whole number of at least 1, got {count!r}")
        panel = self._read(y, covariates, static)
        _core.check_panel(panel.to_native(0))
        origins = range(self.horizon + (n_windows - 1) * step, self.horizon - 1, -step)
        return run_backtest(
            self._fit_native, panel, self.horizon, origins, refit, as_levels(levels), self.n_threads
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        native, form = self._fitted_with_form()
        labels = form.to_labels() | {"freq": _encode_frequency(self.freq)}
        _core.write_model_file(path, native.to_record() | {"labels": labels})

    @property
    def season_length_(self) -> int:
        """The main season: the shortest that the fit used, or 1 for none."""
        return self.seasons_[0]

    @property
    def seasons_(self) -> list[int]:
        """The lengths of all seasons that the fit used, shortest first."""
        return list(self._fitted().seasons())

    def __setstate__(self, state: Record) -> None:
        super().__setstate__(state)
        if isinstance(form := state.get("_form"), Form):  # as release 0.1 pickled it
            vars(self)["_form"] = form.to_state()

    def _columns(self) -> Columns:
        return Columns(self.id_column, self.time_column, self.value_column)

    def _read(self, y: Any, covariates: Any, static: Any, known: Form | None = None) -> Panel:
        return read_panel(Inputs(y, covariates, static, self._columns(), self.freq, known))

    def _fit_native(self, panel: Panel) -> Any:
        options = {k: v for k, v in self._options().items() if k not in _TABLE_PARAMETERS}
        if self.season_length is None and panel.form.calendar is not None:
            options["season_length"] = panel.form.calendar.season_length()
        # C++ says what is wrong with a horizon that the times cannot be laid out for.
        usable = isinstance(self.horizon, int | np.integer) and 0 < self.horizon < _MOST_STEPS
        return _core.Forecaster.fit(options, panel.to_native(self.horizon if usable else 0))

    def _fitted_with_form(self) -> tuple[Any, Form]:
        self._fitted()
        state = vars(self).copy()  # both of one fit, whatever other threads do
        return state["_native"], Form.from_state(state["_form"])

    @classmethod
    def _from_file(cls, record: Record) -> Self:
        model = super()._from_file(record)
        labels = record.get("labels")
        form = Form.from_file(labels, record["history"], model._columns())
        vars(model)["_form"] = form.to_state()
        model.id_column, model.time_column, model.value_column = form.columns
        model.freq = labels and labels.get("freq")
        if model.freq == _OWN_FREQUENCY:
            model.freq = form.counting.frequency()
        return model


def _fitted_rows(form: Form, fitted: Form) -> list[int]:
    """Where each series was in the fit. Series without ids must be the same ones, in order."""
    rows = {str(key): row for row, key in enumerate(fitted.identifiers())}
    comparable = form.ids is not None or len(form.ends) == len(fitted.ends)
    for index, key in enumerate(form.identifiers()):
        if not comparable or str(key) not in rows:
            raise ValueError(
                f"the static covariates of {form.label(index)} are missing: pass static"
            )
    return [rows[str(key)] for key in form.identifiers()]
