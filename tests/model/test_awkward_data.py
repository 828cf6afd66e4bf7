"""Columns, chunks and tables that would spoil a fit without a word."""

import datetime
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow
import pytest
from catalog import model, problem
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import echogate as eg
from echogate.distributed import fit_esn

U, Y = eg.datasets.narma(3000)
GIVEN = {"readout": eg.StandardRidge(1e-6)}
MODELS = {
    "ESN": lambda: eg.ESN(100, random_state=0),
    "given penalty": lambda: eg.ESN(100, random_state=0, **GIVEN),
    "GRNRegressor": lambda: eg.GRNRegressor(8, max_epochs=5, random_state=0),
}


@pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("level", [0, 7.3])
def test_a_constant_column_has_no_effect(make, level):
    fitted = make().fit(np.c_[U, np.full(3000, level)], Y)
    assert_array_equal(fitted.predict(np.c_[U, 50 * U]), fitted.predict(np.c_[U, 0 * U + level]))


@pytest.mark.parametrize("events", [[1], [1] * 12, [5, -5, 2, 5]], ids=str)
def test_rare_events_get_a_height_of_one(events):
    flag = np.zeros(3000)
    flag[2000 - len(events) : 2000] = events
    flag[2000:] = events[-1]
    esn = eg.ESN(200, random_state=0).fit(np.c_[U, flag][:2000], Y[:2000])
    assert esn.input_scale_[1] == pytest.approx(max(events), rel=0.01)
    assert esn.score(np.c_[U, flag][2000:], Y[2000:]) > 0.6


def test_a_rare_flag_that_matters_is_learned_through_noise():
    random = np.random.default_rng(0)
    flag = random.random(3000) < 0.008
    y = U + 2 * flag + random.normal(0, 0.2, 3000)
    predicted = MODELS["ESN"]().fit(np.c_[U, flag][:2000], y[:2000]).predict(np.c_[U, flag][2000:])
    assert (predicted - U[2000:])[flag[2000:]].mean() == pytest.approx(2, abs=0.25)


@pytest.mark.parametrize(
    ("code", "step"), [(-9999, 400), (-9999, 3), (-999, 50), (1e20, 100), (-32768, 7)]
)
@pytest.mark.parametrize("side", [0, 1], ids=["X", "y"])
def test_a_code_for_missing_values_is_named(code, step, side):
    data = [20 * U, 20 * Y]
    data[side][150::step] = code
    message = rf"{'Xy'[side]} has an outlier at row 150.*{code:g}.*missing".replace("+", r"\+")
    with pytest.raises(ValueError, match=message):
        model().fit(*data)


@pytest.mark.parametrize("heights", [[1, 1, 1], [2, 0.5, 1], [3, 1, 2, 1.5, 2.5, 1.2]], ids=str)
def test_pulses_over_a_quiet_floor_are_data(heights):
    pulses = np.random.default_rng(0).normal(0, 1e-6, 3000)
    pulses[np.linspace(300, 2700, len(heights), dtype=int)] = heights
    response = lfilter([0, 0.6], [1, -0.5], pulses)
    esn = eg.ESN(50, random_state=0).fit(pulses[:2500], response[:2500])
    assert esn.score(pulses[2500:], response[2500:]) > 0.95


@pytest.mark.parametrize("side", [0, 1], ids=["X", "y"])
@pytest.mark.parametrize("feedback", [None, eg.scaled_rand(0.02)], ids=str)
def test_an_outlier_of_weight_zero_does_no_harm(side, feedback):
    data, weights = [U[:2000].copy(), Y[:2000].copy()], np.arange(2000) != 700
    esn = eg.ESN(100, feedback=feedback, random_state=0, **GIVEN)
    clean = esn.fit(*data).score(U[2000:], Y[2000:])
    data[side][700] = 1e12
    assert esn.fit(*data, sample_weight=weights).score(U[2000:], Y[2000:]) > clean - 0.01


@pytest.mark.parametrize("first", [1, 2, 30])
@pytest.mark.parametrize("next_rows", [False, True])
def test_a_short_first_chunk_fixes_no_scale(first, next_rows):
    series = eg.datasets.lorenz(1500)
    data = [series] if next_rows else [series[:, :2], series[:, 2]]
    esn = model(**GIVEN)
    for rows in (slice(first), slice(first, None)):
        esn.partial_fit(*(part[rows] for part in data))
    assert_allclose(esn.predict(data[0]), model(**GIVEN).fit(*data).predict(data[0]), atol=1e-5)


def test_an_idle_start_is_taken_back_even_after_a_save(tmp_path):
    inputs = np.r_[1e-4 * U[:400], U]
    outputs = lfilter([1], [1, -0.5], inputs**2)
    model(**GIVEN).partial_fit(inputs[:400], outputs[:400]).save(tmp_path / "model")
    esn = eg.load(tmp_path / "model").partial_fit(inputs[400:], outputs[400:])
    assert_allclose(esn.predict(U), model(**GIVEN).fit(inputs, outputs).predict(U), atol=1e-7)


def test_a_late_change_of_scale_is_refused_and_loses_nothing():
    esn = model(**GIVEN).fit(U, Y)
    before = esn.predict(U)
    with pytest.raises(ValueError, match=r"column 0 of X has grown.*call fit"):
        esn.partial_fit(500 * U, Y)
    assert_array_equal(esn.predict(U), before)


def test_a_column_that_wakes_late_is_learned():
    other = np.r_[np.zeros(1000), U[:2000]]
    inputs, y = np.c_[U, other], U + 2 * other
    esn = model(**GIVEN).fit(inputs[:1000], y[:1000]).partial_fit(inputs[1000:], y[1000:])
    assert esn.score(inputs[1000:], y[1000:]) > 0.999


def test_later_chunks_are_checked_against_all_so_far():
    esn = model().partial_fit(U, Y)
    with pytest.raises(ValueError, match="y has an outlier at row 1,"):
        esn.partial_fit(U[:3], [0.3, -9999, 0.4])


def test_chunks_from_several_threads_all_count():
    parts = [([U[row : row + 600]], [Y[row : row + 600]]) for row in range(0, 2400, 100)]
    serial, threaded = (model(**GIVEN).partial_fit([U], [Y]) for _ in range(2))
    for part in parts:
        serial.partial_fit(*part)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda part: threaded.partial_fit(*part), reversed(parts)))
    assert_allclose(threaded.predict(U), serial.predict(U), atol=1e-6)


def test_a_new_series_can_be_continued_in_chunks():
    whole = model(**GIVEN).partial_fit([U], [Y]).partial_fit([U[:900]], [Y[:900]])
    parts = model(**GIVEN).partial_fit([U], [Y]).partial_fit([U[:500]], [Y[:500]])
    assert_allclose(parts.partial_fit(U[500:900], Y[500:900]).coef_, whole.coef_, atol=1e-5)


@pytest.mark.parametrize(("first", "second"), [(None, np.sin), (np.sin, None), (np.sin, np.cos)])
def test_another_physical_model_between_chunks_is_refused(first, second):
    esn = model(physical_model=first).partial_fit(U, Y).partial_fit(U, Y)
    with pytest.raises(ValueError, match="physical_model changed"):
        esn.set_params(physical_model=second).partial_fit(U, Y)


def test_generate_after_many_series_needs_a_prime():
    series = eg.datasets.lorenz(1200)
    esn = model(**GIVEN).fit([series[:600], series[600:]])
    with pytest.raises(ValueError, match="prime"):
        esn.generate(5)
    assert esn.generate(5, series).shape == (5, 3)


def test_features_by_time_is_refused_but_a_wide_field_is_not():
    space, time = np.meshgrid(np.arange(400.0), np.arange(40.0))
    model(**GIVEN).fit(np.sin(space + 0.05 * time))
    for transposed in (np.sin(0.05 * space + time), np.random.default_rng(0).random((4, 900))):
        with pytest.raises(ValueError, match="transpose"):
            model().fit(transposed)


def test_features_by_time_is_refused_by_partial_fit_and_nvar_too():
    transposed = eg.datasets.lorenz(60).T
    for fit in (model().partial_fit, eg.nvar(order=1).fit, eg.nvar(order=1).partial_fit):
        with pytest.raises(ValueError, match="transpose data"):
            fit(transposed)
    assert eg.nvar(order=1, washout=1).fit(transposed).n_features_in_ == 60


@pytest.mark.parametrize("rows", [1, 2, 8])
def test_a_first_chunk_may_be_short_and_wide(rows):
    noise = np.random.default_rng(0).normal(size=(rows, 64))
    assert model().partial_fit(noise, noise[:, 0]).n_features_in_ == 64


def test_windows_with_one_target_each_get_a_true_message():
    with pytest.raises(ValueError, match=r"50 series.*\(50,\)"):
        model().fit(U.reshape(50, 20, 3), Y[:50])


DAYS = pd.date_range("2023-01-01", periods=400)


@pytest.mark.parametrize(
    "dates",
    [
        DAYS.strftime("%Y-%m-%d"),
        DAYS.strftime("%d/%m/%Y"),
        DAYS.strftime("%m/%d/%y"),
        pd.Index(DAYS, dtype=pd.ArrowDtype(pyarrow.timestamp("ns"))),
        pd.Index(DAYS.date),
    ],
    ids=["ISO", "day first", "month first", "Arrow", "objects"],
)
def test_dates_that_run_backwards_are_refused_in_any_form(dates):
    series = pd.Series(Y[:400], dates)
    assert_array_equal(model(**GIVEN).fit(series).coef_, model(**GIVEN).fit(Y[:400]).coef_)
    with pytest.raises(ValueError, match="dates are not in order"):
        model().fit(series[::-1])


def test_a_pyarrow_table_is_matched_by_name():
    X, y = problem()
    table = pyarrow.table({"a": X[:, 0], "b": X[:, 1]})
    esn = model(**GIVEN).fit(table, y)
    assert list(esn.feature_names_in_) == ["a", "b"]
    assert_array_equal(esn.predict(table.select(["b", "a"])), esn.predict(X))
    with pytest.raises(ValueError, match="dates or times in column 'day'"):
        esn.fit(table.append_column("day", [[datetime.date(2023, 1, 1)] * len(y)]), y)


def test_dask_judges_outliers_on_all_the_data():
    quiet = 1e-6 * U
    quiet[500] = 0.3  # an ordinary value, but for its own partition
    fit_esn(model(**GIVEN), [quiet, U], [Y, Y])
    with pytest.raises(ValueError, match=r"X\[1\] has an outlier at row 0"):
        fit_esn(model(washout=0), [U, np.full(5, 1e7)], [Y, Y[:5]])


def test_an_unseeded_dask_fit_survives_a_task_that_runs_twice(monkeypatch):
    seeds = []
    prepare = eg.distributed._prepare

    def twice(*arguments):
        seeds.extend(prepare(*arguments).weights_["W"].sum() for _ in range(2))
        return prepare(*arguments)

    monkeypatch.setattr(eg.distributed, "_prepare", twice)
    fit_esn(eg.ESN(20, **GIVEN), [U, U], [Y, Y])
    assert seeds[0] == seeds[1]


@pytest.mark.parametrize("code", [-99, -999.25])
def test_a_code_of_nines_is_named_however_near(code):
    y = 20 * Y
    y[150::330] = code
    with pytest.raises(ValueError, match=f"{code}.*missing"):
        model().fit(U, y)


def test_an_onset_in_a_chunks_last_row_is_no_outlier():
    inputs = np.r_[1e-4 * U[:99], U[:300]]
    esn = model(**GIVEN)
    for row in range(len(inputs)):
        esn.partial_fit(inputs[row : row + 1], Y[row : row + 1])
    assert esn.input_scale_ == pytest.approx(inputs.std(), rel=0.6)


def test_a_fit_begins_anew_when_its_inputs_first_move():
    esn = model(**GIVEN).partial_fit(np.zeros(12_000), np.zeros(12_000)).partial_fit(U, Y)
    assert_allclose(esn.predict(U), model(**GIVEN).fit(U, Y).predict(U), atol=1e-9)


def test_a_nearly_constant_column_that_moves_does_no_harm():
    X = np.c_[U, np.random.default_rng(0).normal(5, 1e-6, 3000)]
    esn = eg.ESN(100, tune=False, random_state=0).fit(X, Y)
    assert abs(esn.predict(X + np.array([0, 1]))).max() < 2
