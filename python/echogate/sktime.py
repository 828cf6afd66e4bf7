"""The Forecaster as an sktime forecaster, which learns across the series of a panel."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ._extras import import_extra
from .forecast import Forecast, Forecaster

if TYPE_CHECKING:
    import pandas as pd
    from sktime.forecasting.base import BaseForecaster
else:
    BaseForecaster = import_extra("sktime.forecasting.base", "sktime").BaseForecaster
    pd = import_extra("pandas", "sktime")

__all__ = ["EchogateForecaster"]

_FRAMES = ["pd.DataFrame", "pd-multiindex", "pd_multiindex_hier"]


class EchogateForecaster(BaseForecaster):  # type: ignore[misc]
    """`echogate.Forecaster` behind sktime's interface.

    `predict` gives the mean. `X` holds covariates whose future is known, and must have a row for
    every step up to the last of `fh`. `update(update_params=False)` needs no refit.

    Parameters
    ----------
    season_length, res_size, ensemble, reg, nonnegative, n_threads, random_state
        As in `echogate.Forecaster`.

    Attributes
    ----------
    forecaster_
        The fitted `echogate.Forecaster`.

    Examples
    --------
    >>> from sktime.datasets import load_airline
    >>> from echogate.sktime import EchogateForecaster
    >>> passengers = EchogateForecaster().fit(load_airline(), fh=[1, 2, 3]).predict()
    """

    _tags: ClassVar[dict[str, Any]] = {
        "authors": "echogate",
        "maintainers": "echogate",
        "y_inner_mtype": _FRAMES,
        "X_inner_mtype": _FRAMES,
        "requires-fh-in-fit": True,
        "capability:exogenous": True,
        "capability:categorical_in_X": False,
        "capability:non_contiguous_X": False,
        "capability:missing_values": True,
        "capability:insample": False,
        "capability:pred_int": True,
        "capability:pred_int:insample": False,
        "capability:update": True,
        "capability:random_state": True,
        "property:randomness": "derandomized",
    }

    def __init__(
        self,
        season_length: int | list[int] | None = None,
        res_size: int = 64,
        ensemble: int = 2,
        reg: float = 50.0,
        nonnegative: bool = True,
        n_threads: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.season_length = season_length
        self.res_size = res_size
        self.ensemble = ensemble
        self.reg = reg
        self.nonnegative = nonnegative
        self.n_threads = n_threads
        self.random_state = random_state
        super().__init__()

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """Give the arguments with which sktime's `check_estimator` tests this class.

        Parameters
        ----------
        parameter_set
            Ignored, as there is only one set.

        Returns
        -------
        list of dict
            The arguments of each instance to test.

        Examples
        --------
        >>> len(EchogateForecaster.get_test_params())
        2
        """
        return [{"res_size": 8, "random_state": 0}, {"season_length": 4, "res_size": 0}]

    def _fit(self, y: Any, X: Any, fh: Any) -> EchogateForecaster:
        self._values, self._covariates = y, X
        horizon = int(fh.to_relative(self.cutoff).to_numpy().max())
        series, covariates = self._history()
        model = Forecaster(horizon, **self.get_params(deep=False))
        self.forecaster_ = model.fit(series, covariates=covariates)
        return self

    def _update(self, y: Any, X: Any = None, update_params: bool = True) -> EchogateForecaster:
        self._values = y.combine_first(self._values)
        if X is not None and self._covariates is not None:
            self._covariates = X.combine_first(self._covariates)
        if update_params:
            series, covariates = self._history()
            self.forecaster_.fit(series, covariates=covariates)
        return self

    def _predict(self, fh: Any, X: Any) -> Any:
        return self._frame([self._forecast(X).mean], fh, self._values.columns)

    def _predict_quantiles(self, fh: Any, X: Any, alpha: list[float]) -> Any:
        forecast = self._forecast(X)
        columns = pd.MultiIndex.from_product([self._get_varnames(), alpha])
        levels = np.clip(alpha, 1e-9, 1 - 1e-9)  # sktime allows 0 and 1
        return self._frame([forecast.quantile(level) for level in levels], fh, columns)

    def _instances(self, frame: Any) -> dict[Any, Any]:
        """Each series' rows, indexed by time alone."""
        if frame.index.nlevels == 1:
            return {(): frame}
        levels = list(range(frame.index.nlevels - 1))
        groups = frame.groupby([frame.index.get_level_values(k) for k in levels], sort=False)
        return {key: rows.droplevel(levels) for key, rows in groups}

    def _history(self) -> tuple[Any, Any]:
        """A column for each series up to the cutoff, and each one's covariates at those times."""
        instances = self._instances(self._values)
        columns = [rows.iloc[:, 0] for rows in instances.values()]
        wide = pd.concat(columns, axis=1, ignore_index=True, sort=True).loc[: self.cutoff[0]]
        wide = wide.rename_axis("ds")
        return wide, self._rows_at(self._covariates, wide.index)

    def _rows_at(self, X: Any, times: Any) -> list[Any] | None:
        if self._covariates is None:
            return None
        if X is None:
            raise ValueError("the fit had X, so a forecast needs its future rows as X")
        rows = self._instances(X[self._covariates.columns])
        return [rows[key].reindex(times).to_numpy(float) for key in self._instances(self._values)]

    def _forecast(self, X: Any) -> Forecast:
        steps = range(1, self.forecaster_.horizon + 1)
        times = type(self.fh)(steps, freq=self.cutoff).to_absolute_index(self.cutoff)
        series, covariates = self._history()
        future = self._rows_at(X, times)
        return self.forecaster_.predict(series, covariates=covariates, future=future)

    def _frame(self, tables: list[Any], fh: Any, columns: Any) -> Any:
        """From `(horizon, n_series)` tables, one for each column."""
        steps = fh.to_relative(self.cutoff).to_numpy().astype(int) - 1
        index = fh.get_expected_pred_idx(self._values, cutoff=self.cutoff)
        values = np.column_stack([table[steps].T.ravel() for table in tables])
        return pd.DataFrame(values, index, columns)
