"""The Forecaster as a model: its options, its files, threads and interruptions."""

import _thread
import copy
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from forecast_samples import assert_same, forecaster, long_table, seasonal
from hypothesis import given, settings
from hypothesis import strategies as st

import echogate as eg
from echogate import _core

SERIES = seasonal()
OPTIONS = [
    {"horizon": 7},
    {"season_length": 1},
    {"season_length": [3, 12]},
    {"res_size": 0},
    {"res_size": [8, 8]},
    {"reservoir_driver": eg.GRU()},
    {"reservoir": eg.simple_cycle()},
    {"input_layer": eg.scaled_rand(0.2)},
    {"bias": eg.zeros()},
    {"ensemble": 3},
    {"reg": 1.0},
    {"readout": eg.GRNReadout(max_epochs=3)},
    {"random_state": 1},
]


def copies(model, path):
    model.save(path)
    return eg.load(path), pickle.loads(pickle.dumps(model)), copy.deepcopy(model)


@pytest.mark.parametrize("option", OPTIONS, ids=str)
def test_each_option_takes_effect_and_survives_a_round_trip(option, tmp_path):
    model = forecaster(6, 12).fit(SERIES)
    before = model.predict()
    assert_same(model.set_params(**option).predict(), before)
    after = model.fit(SERIES).predict()
    assert not np.array_equal(after.mean, before.mean)
    for other in copies(model, tmp_path / "model"):
        assert_same(other.predict(), after)
        assert_same(other.fit(SERIES).predict(), after)


def test_dates_names_and_covariates_survive_a_round_trip(tmp_path):
    table = long_table(seasonal(24, 36, 7), "D", tz="Asia/Tokyo").rename(columns={"y": "sales"})
    table["unique_id"] = table.unique_id.map(ord)
    table = table.assign(price=np.sin(table.index), kind=np.where(table.unique_id % 2, "x", "y"))
    past = table.groupby("unique_id").head(30)
    model = forecaster(value_column="sales", freq="D").fit(past, covariates="price", static="kind")
    forecast = model.predict(future=table)
    for other in copies(model, tmp_path / "model"):
        assert other.predict(future=table).to_frame().equals(forecast.to_frame())
        assert_same(other.predict(past, future=table), forecast)
        assert (other.value_column, other.freq) == ("sales", "D")
    assert pickle.loads(pickle.dumps(forecast)).to_frame().equals(forecast.to_frame())


def test_python_and_cpp_have_the_same_defaults(tmp_path):
    native = _core.Forecaster.fit({"horizon": 6, "random_state": 0}, (SERIES, None, None, [], None))
    _core.write_model_file(tmp_path / "model", native.to_record())
    model = eg.Forecaster(6, random_state=0)
    assert repr(eg.load(tmp_path / "model")) == repr(model)
    assert_same(eg.load(tmp_path / "model").predict(), model.fit(SERIES).predict())


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("options/horizon", 10**7),
        ("options/res_size", [10**6]),
        ("options/ensemble", 3),
        ("recipe/seasons", [0]),
        ("recipe/seasons", [12, 4]),
        ("recipe/revision", 1),
        ("recipe/step_days", -1.0),
        ("blend", np.zeros((6, 1))),
        ("spread_weights", np.zeros(3)),
        ("members/0/sparse_weights", np.zeros((3, 6))),
        ("history/times", np.zeros(7)),
        ("members/0/weights", np.zeros((3, 6))),
        ("members/1/layers", []),
        ("calibrations/0/quantiles", np.zeros((6, 0))),
        ("calibrations/0/evidence", np.full(6, np.nan)),
        ("history/lengths", [10**15]),
        ("history/lengths", [-1]),
        ("history/rows", np.full((360, 1), np.nan)),
        ("history/statics", np.ones((6, 2))),
        ("history/names", ["one"]),
        ("labels/ends", [1]),
        ("labels/shape", "round"),
        ("labels/calendar/unit", "fortnight"),
        ("labels", 3),
    ],
)
def test_a_file_with_a_valid_checksum_and_wrong_content_is_refused(path, value, tmp_path):
    file = tmp_path / "model"
    forecaster().fit(long_table(SERIES)).save(file)
    record = place = _core.read_model_file(file)
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("/"))
    for key in parents:
        place = place[key]
    place[last] = value
    _core.write_model_file(file, record)
    with pytest.raises(eg.FormatError):
        eg.load(file)


def test_a_damaged_file_is_refused(tmp_path):
    file = tmp_path / "model"
    forecaster().fit(SERIES).save(file)
    whole = file.read_bytes()
    for damaged in (whole[:-9], whole[:999] + bytes([whole[999] ^ 1]) + whole[1000:]):
        file.write_bytes(damaged)
        with pytest.raises(eg.FormatError):
            eg.load(file)


@pytest.mark.parametrize(
    ("option", "error", "message"),
    [
        ({"horizon": 0}, ValueError, "horizon must be from 1"),
        ({"horizon": 1.5}, ValueError, "horizon"),
        ({"season_length": 0}, ValueError, "season_length must be from 1"),
        ({"season_length": []}, ValueError, "season_length is empty"),
        ({"ensemble": 0}, ValueError, "ensemble must be from 1"),
        ({"reg": -1}, ValueError, "reg must be"),
        ({"readout": eg.RLS()}, ValueError, "readout: expected 'GRNReadout'"),
        ({"res_size": 10**7}, MemoryError, "bytes"),
        ({"horizon": 10**8}, MemoryError, "bytes"),
    ],
)
def test_a_failed_fit_says_why_and_leaves_the_earlier_one(option, error, message):
    model = forecaster().fit(long_table(SERIES))
    before = model.predict().to_frame()
    with pytest.raises(error, match=message):
        model.set_params(**option).fit(SERIES[:2])
    assert model.predict().to_frame().equals(before)


def test_a_horizon_given_to_predict_is_sent_to_the_constructor():
    with pytest.raises(ValueError, match="horizon=12"):
        forecaster().fit(SERIES).predict(12)


def test_a_level_in_percent_is_refused():
    with pytest.raises(ValueError, match=r"such as 0\.8"):
        forecaster().fit(SERIES).predict().interval(80)


def test_ctrl_c_stops_a_fit_and_leaves_the_earlier_one():
    model = forecaster(24).fit(SERIES)
    before, many = model.predict(), SERIES * 1000
    timer = threading.Timer(0.3, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        model.set_params(ensemble=1000).fit(many)
    timer.join()
    assert_same(model.predict(), before)


def test_threads_do_not_change_the_result():
    series, static = seasonal(300, 40), np.arange(300) % 3
    models = [
        forecaster(3, 12, readout=eg.GRNReadout(max_epochs=2), n_threads=count).fit(
            series, static=static
        )
        for count in (1, 2, 5)
    ]
    with ThreadPoolExecutor(4) as pool:
        for forecast in pool.map(eg.Forecaster.predict, models * 3):
            assert_same(forecast, models[0].predict())


def test_threads_do_not_change_what_is_learned_from_a_long_history():
    table = long_table(seasonal(2, 900, 24), "60min").assign(price=np.sin(np.arange(1800)))
    past = table.groupby("unique_id").head(890)
    one, three = (forecaster(n_threads=count).fit(past, covariates="price") for count in (1, 3))
    assert_same(one.predict(future=table), three.predict(future=table))


def test_the_model_does_not_follow_later_changes_to_the_data():
    series = [y.copy() for y in SERIES]
    model = forecaster().fit(series)
    before = model.predict()
    series[0][:] = 0
    assert_same(model.predict(), before)


def test_arrays_need_no_pandas():
    code = (
        "import sys; sys.modules['pandas'] = None; import echogate as eg;"
        "model = eg.Forecaster(2); model.fit([1, 2, 3]).predict().interval();"
        "print(model.backtest(list(range(20))))"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


VALUES = st.floats(-1e100, 1e100) | st.sampled_from([0.0, 1.0, np.nan])


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.lists(VALUES, min_size=1, max_size=40).filter(lambda y: np.isfinite(y).any()),
        min_size=1,
        max_size=3,
    ),
    st.integers(1, 9),
    st.none() | st.integers(1, 12),
    st.booleans(),
)
def test_any_series_get_finite_nested_bands(series, horizon, season, with_covariates):
    past = [np.cos(np.arange(len(y))) for y in series] if with_covariates else None
    model = forecaster(horizon, season, res_size=4).fit(series, covariates=past)
    forecast = model.predict(future=np.zeros(horizon) if with_covariates else None)
    (low, high), (lowest, highest) = forecast.interval(0.5), forecast.interval(0.99)
    ladder = np.array([lowest, low, forecast.median, high, highest])
    assert ladder.shape == (5, len(series), horizon)
    assert np.isfinite([*ladder, forecast.mean]).all()
    assert (np.diff(ladder, axis=0) >= 0).all()
