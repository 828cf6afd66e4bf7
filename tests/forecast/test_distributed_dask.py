"""echogate.distributed, on a cluster of processes on loopback."""

import os
import pickle
import signal
from dataclasses import replace

import dask
import dask.array
import dask.bag
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from forecast_samples import assert_same, forecaster, long_table, seasonal

import echogate as eg
from echogate.distributed import fit_by_group, fit_esn, fit_search, fit_tiled

rng = np.random.default_rng(0)
X = [rng.normal(index, 1, (200 + 10 * index, 2)) for index in range(7)]
Y = [np.tanh(x[:, 0] * np.roll(x[:, 1], 1) / 9) for x in X]
PROBE = rng.normal(3, 2, (100, 2))

pytestmark = pytest.mark.slow  # each worker imports everything anew


def split(series):
    return [series[:3], series[3], [], series[4:]]


def assert_equal_fits(one, other, probe=PROBE):
    differences = abs(one.predict(probe) - other.predict(probe))
    assert np.quantile(differences, 0.9) < 1e-8
    assert differences.max() < 1e-6  # on novel rows, the guard's probes magnify rounding


def connect():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        yield client


client = pytest.fixture(connect, scope="module", name="client")
own_client = pytest.fixture(connect, name="own_client")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"readout": eg.StandardRidge(1e-3), "washout": 20},
        {"readout": eg.StandardRidge(0, fit_intercept=False), "standardize": False},
        {"reservoir_driver": eg.GRU(), "ensemble": 2, "noise": 0.01},
        {"feedback": eg.scaled_rand(0.1)},
        {"physical_model": lambda rows: rows[:, 0] ** 2},
        {"reservoir_driver": eg.RNN(lambda a: np.tanh(a)), "tune": False},
    ],
    ids=lambda options: ",".join(options),
)
def test_a_fit_in_parts_equals_the_local_one(client, options):
    esn = eg.ESN(40, random_state=0, **options)
    assert_equal_fits(fit_esn(replace(esn), split(X), split(Y), client=client), esn.fit(X, Y))


def test_the_closed_loop_is_stabilised_as_in_a_local_fit(client):
    series = np.split(eg.datasets.mackey_glass(4000), 4)
    local = eg.ESN(200, random_state=0).fit(series)
    esn = fit_esn(replace(local), [[], series[:1], series[1:]], client=client)
    probe = series[1]
    both = [model.predict(probe)[100:] for model in (esn, local)]
    np.testing.assert_allclose(*both, rtol=0, atol=1e-8)
    assert abs(esn.generate(2000, probe) - 1).max() < 1


def test_partitions_of_any_kind(client):
    cube = np.array([x[:200] for x in X])
    local = eg.ESN(40, random_state=0).fit(cube)
    for parts in (
        dask.array.from_array(cube, (2, 50, 1)),
        dask.bag.from_sequence(list(cube), npartitions=3),
        [dask.delayed(np.copy)(cube[:4]), client.submit(np.copy, cube[4:])],
        [cube],
    ):
        assert_equal_fits(fit_esn(eg.ESN(40, random_state=0), parts), local)


def test_weights_and_reordered_columns(client):
    frames = [pd.DataFrame(x, columns=["u", "v"]) for x in X]
    weights = [rng.random(len(x)) for x in X]
    local = eg.ESN(40, random_state=0).fit(frames, Y, sample_weight=weights)
    jumbled = frames[:3] + [frame[["v", "u"]] for frame in frames[3:]]
    esn = fit_esn(replace(local), split(jumbled), split(Y), sample_weight=split(weights))
    assert_equal_fits(esn, local)
    assert_equal_fits(esn.partial_fit(X[:2], Y[:2]), local.partial_fit(X[:2], Y[:2]))


def test_what_comes_back_does_not_grow_with_the_data(client):
    def size(count, steps):
        parts = [dask.delayed(rng.normal)(size=(3, steps, 2)) for _ in range(count)]
        return len(pickle.dumps(fit_esn(eg.ESN(40, random_state=0), parts)))

    assert size(12, 5000) == pytest.approx(size(2, 100), rel=0.01)


def test_bad_partitions_are_refused_and_leave_the_earlier_fit(client):
    esn = eg.ESN(40, random_state=0).fit(X)
    before = esn.predict(PROBE)
    with pytest.raises(ValueError, match="partition 1: X contains NaN"):
        fit_esn(esn, [X[0], X[1] * np.nan])
    with pytest.raises(ValueError, match="2 and 1 columns"):
        fit_esn(esn, [X[0], X[1][:, :1]])
    with pytest.raises(ValueError, match="X has 2 partitions, but y has 1"):
        fit_esn(esn, X[:2], Y[:1])
    with pytest.raises(ValueError, match="a series cannot be split"):
        fit_esn(esn, dask.array.from_array(X[0], 50))
    with pytest.raises(ValueError, match="only StandardRidge"):
        fit_esn(eg.ESN(readout=eg.RLS()), X)
    np.testing.assert_array_equal(esn.predict(PROBE), before)


def test_forecasters_by_group_equal_local_ones(client):
    table = long_table(seasonal())
    table["region"] = np.where(table.unique_id < "c", "north", "south")
    groups = {key: rows.drop(columns="region") for key, rows in table.groupby("region")}
    for data in (table, dask.dataframe.from_pandas(table, npartitions=4), groups):
        fitted = fit_by_group(forecaster(), data, "region", client=client)
        assert sorted(fitted) == ["north", "south"]
        for key, rows in groups.items():
            assert_same(fitted[key].predict(), forecaster().fit(rows).predict())
    with pytest.raises(ValueError, match="group 'south': series 'f' has a duplicate date"):
        fit_by_group(forecaster(), pd.concat([table, table[-1:]]), "region")
    with pytest.raises(ValueError, match="some rows have no 'region'"):
        fit_by_group(forecaster(), table.assign(region=table.region[1:]), "region")


def test_a_search_runs_its_trials_on_the_workers(client, tmp_path):
    def witness(rows):
        (tmp_path / str(os.getpid())).touch()
        return rows[:, 0] ** 2

    search = eg.ESNSearch(eg.ESN(20, physical_model=witness), 7, random_state=0, batch_size=3)
    spread = fit_search(replace(search), X[0], Y[0], client=client)
    assert {int(file.name) for file in tmp_path.iterdir()} & set(client.run(os.getpid).values())
    assert spread.trials_ == search.fit(X[0], Y[0]).trials_
    with pytest.raises(ValueError, match="batch_size"):
        fit_search(replace(search, batch_size=1), X[0], Y[0])


@pytest.mark.parametrize("options", [{}, {"tile": 3, "halo": 2, "shared": False}])
def test_a_field_in_chunks_equals_the_local_one(client, options):
    field = eg.datasets.lorenz96(400, 50)
    local = eg.TiledESN(40, random_state=0, **options).fit(field)
    spread = fit_tiled(replace(local), dask.array.from_array(field, (150, 7)), client=client)
    assert_equal_fits(spread, local, field[:50])
    field[30, 41] = np.nan
    with pytest.raises(ValueError, match="step 30, point 41"):
        fit_tiled(spread, dask.array.from_array(field, (150, 7)), client=client)


@pytest.mark.parametrize("tiled", [False, True])
def test_a_worker_that_is_killed_on_the_way_changes_nothing(own_client, tmp_path, tiled):
    client = own_client
    parent, marker = os.getpid(), tmp_path / "killed"

    def fatal(state):
        """Kills the first worker that runs a reservoir, which is after the summaries are made."""
        if os.getpid() != parent and not marker.exists():
            marker.write_text(str(os.getpid()))
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return np.tanh(state)

    workers = set(client.run(os.getpid).values())
    options = {"reservoir_driver": eg.RNN(fatal), "random_state": 0}
    if tiled:
        field, model = eg.datasets.lorenz96(200, 40), eg.TiledESN(20, tile=1, halo=2, **options)
        survivor = fit_tiled(replace(model), dask.array.from_array(field, 16), client=client)
        assert_equal_fits(survivor, model.fit(field), field)
    else:
        esn = eg.ESN(40, tune=False, **options)
        assert_equal_fits(fit_esn(replace(esn), X, Y, client=client), esn.fit(X, Y))
    assert int(marker.read_text()) in workers
