"""Forecasts from past origins, scored beside the seasonal naive forecast."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from .. import metrics
from .._arrays import Array
from .._extras import import_extra
from ._panel import Panel
from ._result import percent


@dataclass(frozen=True)
class Scores:
    """How good a forecast was in a backtest.

    Attributes
    ----------
    mase
        The mean absolute error over that of the seasonal naive forecast within each series'
        history, averaged over the series.
    smape
        The symmetric mean absolute error in percent, over all values.
    coverage
        For each level, the share of all values that fell within its interval.
    mase_by_series
        Each series' own MASE, or NaN if it has none.
    """

    mase: float
    smape: float
    coverage: dict[float, float]
    mase_by_series: Array  #: NaN for a series that has none.


@dataclass(frozen=True, repr=False)
class Backtest(Scores):
    """The `Scores` of a forecaster's median, beside those of a seasonal naive forecast.

    Attributes
    ----------
    naive
        The scores of repeating the last `naive_season` steps. Both MASEs are scaled by the main
        season.
    naive_season
        The one of the fit's seasons whose naive forecast scores best.
    ids
        The series, in the order of `mase_by_series`.
    unscored
        The series that have no MASE, because at every origin they were too short or their seasonal
        naive error was zero.
    """

    naive: Scores
    ids: list[Any]
    unscored: list[Any]
    naive_season: int | None = None  #: None in a pickle of release 0.1.

    def _table(self) -> dict[str, dict[str, float]]:
        return {
            name: {"MASE": scores.mase, "sMAPE": scores.smape}
            | {f"coverage_{percent(level)}": share for level, share in scores.coverage.items()}
            for name, scores in (("forecaster", self), ("seasonal naive", self.naive))
        }

    def to_frame(self) -> Any:
        """Return the scores as a table (the `pandas` extra).

        Returns
        -------
        pandas.DataFrame
            A row for the forecaster, and one for the seasonal naive forecast.

        Examples
        --------
        >>> sales = np.arange(40) + np.tile([20, 5, 0, 40], 10)
        >>> list(eg.Forecaster(4, 4).backtest(sales, levels=0.8).to_frame().columns)
        ['MASE', 'sMAPE', 'coverage_80']
        """
        return import_extra("pandas", "pandas").DataFrame(self._table()).T

    def __repr__(self) -> str:
        table = self._table()
        lines = [" " * 14 + "".join(f"{column:>13}" for column in table["forecaster"])]
        for name, row in table.items():
            lines.append(f"{name:14}" + "".join(f"{value:13.3f}" for value in row.values()))
        if self.unscored:
            lines.append(
                f"{len(self.unscored)} of {len(self.ids)} series have no MASE: see unscored"
            )
        return "\n".join(lines)


class _Tally:
    """One method's forecasts, as `(origin, series, step)`; NaN where a series was too short."""

    def __init__(self, shape: tuple[int, int, int], levels: list[float]) -> None:
        self.points = np.full(shape, np.nan)
        self.bands = {level: np.full((2, *shape), np.nan) for level in levels}
        self.mase = np.full(shape[:2], np.nan)

    def add(
        self,
        point: Array,
        interval: Callable[[float], Any],
        place: Any,
        truth: Array,
        past: list[Array],
        season: int,
    ) -> None:
        self.points[place] = point
        self.mase[place] = metrics.mase_by_series(truth, point, past, season)
        for level, (lower, upper) in self.bands.items():
            lower[place], upper[place] = interval(level)

    def scores(self, truth: Array) -> Scores:
        by_series = metrics.mean_of_known(self.mase, axis=0)
        return Scores(
            float(metrics.mean_of_known(by_series, axis=0)),
            metrics.smape(truth, self.points),
            {level: metrics.coverage(truth, *band) for level, band in self.bands.items()},
            by_series,
        )


class _SeasonalNaive:
    """Repeats each phase's last value. Its bands are those of a seasonal random walk."""

    def __init__(self, histories: list[Array], horizon: int, season_length: int) -> None:
        self.mean = np.empty((len(histories), horizon))
        self.spread = np.empty_like(self.mean)
        for row, history in enumerate(histories):
            lag = season_length if len(history) > season_length else 1
            seen = np.flatnonzero(~np.isnan(history))
            cycle = np.full(lag, history[seen[-1]])
            cycle[(seen - len(history)) % lag] = history[seen]  # the latest is written last
            self.mean[row] = np.resize(cycle, horizon)
            size = np.nan_to_num(metrics.naive_error(history, lag)) * np.sqrt(np.pi / 2)
            self.spread[row] = size * np.sqrt(1 + np.arange(horizon) // lag)

    def interval(self, level: float) -> tuple[Array, Array]:
        reach = NormalDist().inv_cdf((1 + level) / 2) * self.spread
        return self.mean - reach, self.mean + reach


def _cut(panel: Panel, back: int, horizon: int) -> tuple[list[int], Panel, Array, Any]:
    """The series that had a value `back` steps ago: which, their panel then, and what followed."""
    kept = [k for k, values in enumerate(panel.series) if not np.isnan(values[:-back]).all()]
    if not kept:
        raise ValueError(f"no series has a value before its last {back} steps: use fewer windows")
    truth = np.array([panel.series[k][-back:][:horizon] for k in kept], float)
    past = future = None
    if panel.covariates is not None:
        past = [panel.covariates[k][:-back] for k in kept]
        future = [panel.covariates[k][-back:][:horizon].copy() for k in kept]
        for rows, values in zip(future, truth, strict=True):
            rows[np.isnan(values)] = 0  # these steps are not scored, and their dates may be missing
    keys = panel.form.identifiers()
    ends = np.concatenate(panel.form.counting.spans(panel.form.ends[kept], back, -back))
    earlier = Panel(
        replace(panel.form, ids=[keys[k] for k in kept], ends=ends),
        [panel.series[k][:-back] for k in kept],
        past,
        None if panel.statics is None else panel.statics[kept],
    )
    return kept, earlier, truth, future


def run_backtest(
    fit: Callable[[Panel], Any],
    panel: Panel,
    horizon: int,
    origins: range,
    refit: bool,
    levels: list[float],
    n_threads: int | None,
) -> Backtest:
    """`fit` gives a compiled model; `origins` count back from each series' end, earliest first."""
    shape = (len(origins), len(panel.series), horizon)
    ours, truths = _Tally(shape, levels), np.full(shape, np.nan)
    cuts: list[tuple[Any, Array, list[Array], int]] = []
    seasons: set[int] = set()
    model = None
    for window, back in enumerate(origins):
        kept, earlier, truth, future = _cut(panel, back, horizon)
        if refit or model is None:
            model = fit(earlier)
        forecast = model.predict_from(earlier.to_native(horizon), future, n_threads)
        seasons.update(model.seasons())
        truths[window, kept] = truth
        cuts.append(((window, kept), truth, earlier.series, model.seasons()[0]))
        ours.add(forecast.median(), forecast.interval, *cuts[-1])
    scores, ids = ours.scores(truths), list(panel.form.identifiers())
    unscored = [ids[k] for k in np.flatnonzero(np.isnan(scores.mase_by_series))]
    rivals = {}
    for season in sorted(seasons):
        naive = _Tally(shape, levels)
        for cut in cuts:
            baseline = _SeasonalNaive(cut[2], horizon, season)
            naive.add(baseline.mean, baseline.interval, *cut)
        rivals[season] = naive.scores(truths)
    best = min(rivals, key=lambda season: rivals[season].mase)
    return Backtest(
        **vars(scores), naive=rivals[best], ids=ids, unscored=unscored, naive_season=best
    )
