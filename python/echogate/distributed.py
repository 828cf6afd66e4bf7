"""Fits on a Dask cluster (the `dask` extra).

Each function takes a `client`, or uses Dask's current scheduler. Data goes into the task graph,
and is never scattered, so that the work of a lost worker can be done again.
"""

from __future__ import annotations

import copy
import secrets
import time
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain
from typing import Any

from . import _core
from ._arrays import as_floats
from ._esn_arguments import training_data
from ._extras import import_extra
from ._fields import as_table, grid_of, records_of
from ._parameters import Record
from ._slots import with_own_functions, with_wrapped_functions
from .esn import ESN
from .forecast import Forecaster
from .readouts import StandardRidge
from .search import ESNSearch
from .tiled import TiledESN

__all__ = ["fit_by_group", "fit_esn", "fit_search", "fit_tiled"]


def fit_esn(
    esn: ESN, X: Any, y: Any = None, *, sample_weight: Any = None, client: Any = None
) -> ESN:
    """Fit an ESN on partitions, with the result of one fit on all their series.

    Each partition is read for the scaling, for the ridge summary and for the guard.

    Parameters
    ----------
    esn
        The model to fit. Its readout must be `StandardRidge`.
    X, y, sample_weight
        Each is a list of partitions, a Dask bag of series, or a Dask array `(series, steps,
        features)`. A partition is a series or a list of them, or a delayed object or future that
        gives one.
    client
        A `dask.distributed.Client`. By default, Dask's current scheduler runs the work.

    Returns
    -------
    ESN
        `esn` itself, fitted.

    Examples
    --------
    >>> partitions = [np.sin(np.arange(200) / 5 + phase) for phase in range(3)]
    >>> esn = eg.distributed.fit_esn(eg.ESN(20, tune=False), partitions)
    """
    if not isinstance(esn.readout, StandardRidge):
        raise ValueError(f"only StandardRidge can be fitted in parts, not {esn.readout!r}")
    inputs = _partitions(X, "X")
    others = [
        [None] * len(inputs) if data is None else _partitions(data, name, len(inputs))
        for name, data in (("y", y), ("sample_weight", sample_weight))
    ]
    parts = list(zip(inputs, *others, strict=True))
    began, options = time.perf_counter(), esn._options()
    # The seed is drawn here, so that a task which is run again draws the same weights.
    seed = secrets.randbits(63) if options["random_state"] is None else options["random_state"]
    blank = _constant(replace(esn, random_state=seed))
    return esn._adopt(_compute(_plan_fit(blank, parts), client)._native, options, began)


def _plan_fit(blank: Any, parts: list[tuple[Any, ...]]) -> Any:
    """The stages of a fit as a graph: check, scale, choose, accumulate, solve and guard."""
    if len(parts) == 1:  # it may be one series, which a local fit treats specially
        return _task(_fit_whole, blank, *parts[0])
    schema = _task(_first, [_task(_schema, *part) for part in parts])
    summaries = [_task(_summarize, blank, schema, index, *part) for index, part in enumerate(parts)]
    places = _task(_places, summaries)
    placed = [(schema, places[index], *part) for index, part in enumerate(parts)]
    sample = _task(_join_samples, schema, [_task(_sample, *part) for part in placed])
    prepared = _task(_prepare, blank, summaries, sample)
    models = [_task(_accumulate, prepared, *part) for part in placed]
    while len(models) > 1:  # a fixed tree, so that the result does not depend on the timing
        models = [_task(_merge, *models[k : k + 2]) for k in range(0, len(models), 2)]
    solved = _task(_solve, models[0], sample)
    return _task(_calibrate, solved, [_task(_witnesses, solved, *part) for part in placed])


def fit_tiled(model: TiledESN, field: Any, *, client: Any = None) -> TiledESN:
    """Fit a `TiledESN` on a field that no one worker holds, with the result of a local fit.

    Each task reads only the points of a few tiles. The caller gets the last steps of the field and
    the records of a few tiles, on which it chooses the settings.

    Parameters
    ----------
    model
        The model to fit.
    field
        A Dask array in any chunks, with time on its first axis, or a list of them. It is read
        several times, so `persist` one that is costly to compute.
    client
        A `dask.distributed.Client`. By default, Dask's current scheduler runs the work.

    Returns
    -------
    TiledESN
        `model` itself, fitted.

    Examples
    --------
    >>> import dask.array
    >>> field = dask.array.from_array(eg.datasets.lorenz96(200, 12), chunks=(100, 4))
    >>> model = eg.distributed.fit_tiled(eg.TiledESN(50, tile=2, halo=3), field)
    """
    options, arrays = model._options(), import_extra("dask.array", "dask")
    records = [arrays.asarray(record) for record in records_of(field, model._axes())]
    grid, tables = grid_of(records, model._axes()), [as_table(record) for record in records]

    def task_for(request: Record) -> Any:
        parts = [table[-(request["last_rows"] or 0) :, request["columns"]] for table in tables]
        return _task(_run_field_job, _constant(with_own_functions(request)), parts, model.n_threads)

    def run(requests: list[Record]) -> list[Any]:
        results: list[Any] = with_wrapped_functions(_compute([*map(task_for, requests)], client))
        return results

    model._native = _core.TiledESN.fit_remotely(options, grid, [len(t) for t in tables], run)
    return model


def fit_by_group(
    forecaster: Forecaster,
    data: Any,
    by: str | None = None,
    *,
    client: Any = None,
    **fit_options: Any,
) -> dict[Any, Forecaster]:
    """Fit a copy of a forecaster to each group of series.

    Parameters
    ----------
    forecaster
        The model to copy. It is not changed.
    data
        A long table from pandas, Polars or Dask. Or a dict from each group to its series, or to a
        delayed object or future that gives them.
    by
        The table's column that names the groups.
    client
        A `dask.distributed.Client`. By default, Dask's current scheduler runs the work.
    **fit_options
        Passed to every `Forecaster.fit`.

    Returns
    -------
    dict
        Each group's fitted forecaster.

    Examples
    --------
    >>> groups = {"north": [3, 4, 5, 6], "south": [9, 8, 9, 8]}
    >>> sorted(eg.distributed.fit_by_group(eg.Forecaster(2), groups))
    ['north', 'south']
    """
    settings = _constant((replace(forecaster), fit_options))
    if isinstance(data, Mapping):
        tasks = [_task(_fit_group, settings, _constant(key), _constant(data[key])) for key in data]
    elif by is None or by not in getattr(data, "columns", ()):
        raise ValueError(f"data must be a dict of groups, or a table with the column by={by!r}")
    elif hasattr(data, "to_delayed"):
        tasks = [_task(_fit_groups, settings, part, by) for part in data.shuffle(by).to_delayed()]
    else:
        tasks = [
            _task(_fit_group, settings, _constant(key), _constant(rows))
            for key, rows in _groups(data if hasattr(data, "iloc") else data.to_pandas(), by)
        ]
    return {key: model for fitted in _compute(tasks, client) for key, model in fitted.items()}


def fit_search(search: ESNSearch, X: Any, y: Any = None, *, client: Any = None) -> ESNSearch:
    """Fit a search, running each batch of its trials side by side.

    Parameters
    ----------
    search
        An `ESNSearch` whose `batch_size` is at least 2.
    X, y
        As in `ESN.fit`.
    client
        A `dask.distributed.Client`. By default, Dask's current scheduler runs the work.

    Returns
    -------
    ESNSearch
        `search` itself, fitted.

    Examples
    --------
    >>> search = eg.ESNSearch(eg.ESN(20, tune=False), n_trials=3, batch_size=2)
    >>> len(eg.distributed.fit_search(search, *eg.datasets.narma(300)).trials_)
    3
    """
    if search.batch_size < 2:
        raise ValueError("set the search's batch_size to how many trials should run at once")

    def map_trials(function: Any, candidates: Iterable[Record]) -> Any:
        shared = _constant(function)
        return _compute([_task(_call, shared, _constant(item)) for item in candidates], client)

    return search.fit(X, y, map_trials=map_trials)


def _dask() -> Any:
    return import_extra("dask", "dask")


def _task(function: Any, *arguments: Any) -> Any:
    return _dask().delayed(function, pure=False)(*arguments)


def _constant(value: Any) -> Any:
    """One node of the graph, whose inside Dask neither hashes nor rebuilds."""
    if _dask().is_dask_collection(value) or type(value).__name__ == "Future":
        return value
    return _task(_Sealed(value))


class _Sealed:
    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self) -> Any:
        return self.value


def _compute(tasks: Any, client: Any) -> Any:
    return _dask().compute(tasks, scheduler=client)[0]


def _call(function: Any, argument: Any) -> Any:
    return function(argument)


def _partitions(data: Any, name: str, count: int | None = None) -> list[Any]:
    if hasattr(data, "rechunk") and data.ndim == 3:
        data = list(data.rechunk({1: -1, 2: -1}).to_delayed().ravel())
    elif hasattr(data, "to_delayed") and not hasattr(data, "ndim"):  # a bag
        data = [_task(list, part) for part in data.to_delayed(optimize_graph=False)]
    if not isinstance(data, list | tuple) or not data:
        raise ValueError(
            f"{name} must be a list of partitions, a Dask bag of series or a 3-D Dask array: "
            "a series cannot be split between workers"
        )
    if count not in (None, len(data)):
        raise ValueError(f"X has {count} partitions, but {name} has {len(data)}")
    return [_constant(part) for part in data]


# What the workers run. Models travel as ESNs, which carry their Python callables with them.


def _is_empty(X: Any) -> bool:
    return (isinstance(X, list | tuple) or getattr(X, "ndim", 0) == 3) and len(X) == 0


def _fit_whole(esn: ESN, X: Any, y: Any, weights: Any) -> ESN:
    return copy.copy(esn).fit(X, y, sample_weight=weights)


def _schema(X: Any, y: Any, weights: Any) -> Record | None:
    return None if _is_empty(X) else training_data(X, y, weights, None)[0][-1]


def _first(results: list[Any]) -> Any:
    """That of the first partition that is not empty."""
    if not any(results):
        raise ValueError("X is empty: it holds no series")
    return next(filter(None, results))


def _summarize(esn: ESN, schema: Record, index: int, X: Any, y: Any, weights: Any) -> Record | None:
    if _is_empty(X):
        return None
    try:
        return _core.summarize_part(esn._options(), training_data(X, y, weights, None, schema)[0])
    except ValueError as error:
        raise ValueError(f"partition {index}: {error}") from None


def _places(summaries: list[Record | None]) -> list[Record]:
    """For each partition, the series and the rows before it, and the rows of all."""
    all_rows = sum(summary["rows"] for summary in summaries if summary)
    places = [{"series": 0, "rows": 0, "all_rows": all_rows}]
    for summary in summaries:
        last = places[-1]
        places.append(
            last | {key: last[key] + summary[key] for key in ("series", "rows") if summary}
        )
    return places


def _sample(schema: Record, place: Record, X: Any, y: Any, weights: Any) -> Any:
    if _is_empty(X):
        return [], [], [], []
    data, _ = training_data(X, y, weights, None, schema)
    return _core.sample_part(data, place["rows"], place["all_rows"])


def _join_samples(schema: Record, samples: list[Any]) -> tuple[Any, ...]:
    return *(list(chain(*lists)) for lists in zip(*samples, strict=True)), schema


def _prepare(esn: ESN, summaries: list[Record | None], sample: tuple[Any, ...]) -> ESN:
    options = esn._options()
    native = _core.prepare_parts(options, [*filter(None, summaries)], sample)
    return copy.copy(esn)._adopt(native, options)


def _accumulate(
    esn: ESN, schema: Record, place: Record, X: Any, y: Any, weights: Any
) -> ESN | None:
    if _is_empty(X):
        return None
    data, _ = training_data(X, y, weights, None, schema)
    return esn._with_native(_core.accumulate_part(esn._native, data, place["series"]))


def _merge(earlier: ESN | None, later: ESN | None = None) -> ESN | None:
    if earlier is None or later is None:
        return earlier or later
    return earlier._with_native(_core.merge_parts(earlier._native, later._native))


def _solve(esn: ESN, sample: tuple[Any, ...]) -> ESN:
    return esn._with_native(_core.solve_parts(esn._native, sample))


def _witnesses(esn: ESN, schema: Record, place: Record, X: Any, y: Any, weights: Any) -> list[Any]:
    if _is_empty(X):
        return []
    data, _ = training_data(X, y, weights, None, schema)
    return _core.witnesses_in_part(esn._native, data, place["series"])


def _calibrate(esn: ESN, witnesses: list[list[Any]]) -> ESN:
    return esn._with_native(_core.calibrate_on_parts(esn._native, [*filter(None, witnesses)]))


def _run_field_job(request: Record, parts: list[Any], n_threads: int | None) -> Any:
    records = [as_floats(part, "the field") for part in parts]
    return with_own_functions(
        _core.run_field_job(with_wrapped_functions(request), records, n_threads)
    )


def _groups(table: Any, by: str) -> list[tuple[Any, Any]]:
    if table[by].isna().any():
        raise ValueError(f"some rows have no {by!r}, so their series would be in no group")
    return [(key, rows.drop(columns=by)) for key, rows in table.groupby(by, observed=True)]


def _fit_group(settings: tuple[Forecaster, Record], key: Any, data: Any) -> dict[Any, Forecaster]:
    forecaster, fit_options = settings
    try:
        return {key: copy.copy(forecaster).fit(data, **fit_options)}
    except ValueError as error:
        raise ValueError(f"group {key!r}: {error}") from None


def _fit_groups(settings: tuple[Forecaster, Record], table: Any, by: str) -> dict[Any, Forecaster]:
    return {key: _fit_group(settings, key, rows)[key] for key, rows in _groups(table, by)}
