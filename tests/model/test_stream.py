"""Streams: one step at a time, each with its own state."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from catalog import OPTIONS, model, problem
from numpy.testing import assert_allclose, assert_array_equal

import echogate as eg

X, y = problem()


def run(stream, rows=X[:30]):
    return np.array([stream.step(row) for row in rows])


@pytest.mark.parametrize("name", OPTIONS)
def test_steps_equal_predict(name):
    esn = model(**OPTIONS[name]).fit(X, y)
    tolerance = 1e-5 if esn.dtype == "float32" or "GRN" in name else 1e-9
    assert_allclose(run(esn.stream()), esn.predict(X[:30]), rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("name", ["defaults", "NVAR", "everything"])
def test_state_reset_and_copy(name):
    esn = model(**OPTIONS[name]).fit(X, y)
    stream = esn.stream()
    assert_allclose(stream.state, esn.state_, atol=1e-6)
    first = run(stream)
    state, twins = stream.state, [stream.copy(), copy.deepcopy(stream)]
    second = run(stream)
    stream.state = state
    for other in (stream, *twins):
        assert_array_equal(run(other), second)
    stream.reset()
    assert_array_equal(run(stream), first)


def test_a_stream_keeps_the_model_as_it_was():
    esn = model().fit(X, y)
    stream, expected = esn.stream(), run(esn.stream())
    esn.fit(X, -y)
    del esn
    assert_array_equal(run(stream), expected)


def test_streams_share_a_model_across_threads():
    esn = model().fit(X, y)
    inputs = [problem(2000, seed)[0] for seed in range(8)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda rows: run(esn.stream(), rows), inputs))
    assert_allclose(results, esn.predict(inputs), atol=1e-9)


def test_rows_in_any_form():
    esn = model().fit(pd.DataFrame(X, columns=["a", "b"]), y)
    named = {"b": -5, "a": 2}
    rows = [[2, -5], (2.0, -5.0), named, pd.Series(named), pd.DataFrame([named])]
    rows += [np.array([2, -5], dtype) for dtype in ("i4", "f4", ">f8")]
    rows += [np.array([[2.0, -5]]), np.array([2.0, 0, -5])[::2]]
    assert {esn.stream().step(row) for row in rows} == {esn.stream().step(np.array([2.0, -5]))}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (np.array([1, np.nan]), "NaN at column 1"),
        (np.ones(3), "3 values, but 2"),
        (np.ones((2, 2)), "one row"),
        (["1", "2"], "text"),
    ],
)
def test_a_bad_row_leaves_the_state(row, message):
    stream = model().fit(X, y).stream()
    state = stream.state
    with pytest.raises(ValueError, match=message):
        stream.step(row)
    assert_array_equal(stream.state, state)


def test_a_reset_stream_gives_back_the_model():
    esn = model().fit(X)
    stream = esn.stream()
    run(stream)
    stream.reset()
    assert_array_equal(stream.to_model().generate(3), esn.generate(3))


def test_coasting_a_model_of_next_rows_is_its_closed_loop():
    esn = model().fit(eg.datasets.lorenz(600))
    stream = esn.stream()
    assert_allclose([stream.coast() for _ in range(10)], esn.generate(10), atol=1e-7)


def test_a_missing_reading_is_predicted_if_it_can_be_and_else_held():
    frame = pd.DataFrame({"valve": X[:, 0], "level": y})
    esn = model().fit(frame[:-1], frame[["level"]][1:])
    coasting, told = esn.stream(), esn.stream()
    predicted = coasting.step([0.5, 2.5])[0]
    told.step([0.5, 2.5])
    for given, valve in (({"valve": 1.5}, 1.5), ([None, np.nan], 1.5), ([2, np.nan], 2), (None, 2)):
        expected = told.step([valve, predicted])
        assert_array_equal(coasting.coast(given), expected)
        predicted = expected[0]
    assert_array_equal(coasting.coast({"level": 2.2}), told.step([2, 2.2]))


def test_a_plant_holds_its_last_input(tmp_path):
    model().fit(X[:, 0], y).save(tmp_path / "plant")
    esn = eg.load(tmp_path / "plant")
    stream = esn.stream()
    assert stream.coast() == esn.stream().step(X[-1, 0])
    stream.step(3.0)
    assert stream.to_model().stream().coast() == stream.step(3.0)
    stream.reset()
    assert stream.coast(np.nan) == esn.stream().step(X[-1, 0])


def test_a_model_fitted_row_by_row_coasts_on_its_predictions():
    wave, esn = np.sin(np.arange(150) / 5), model(tune=False)
    for value in wave:
        esn.partial_fit([value])
    stream = esn.stream()
    assert_allclose([stream.coast() for _ in range(5)], esn.generate(5), atol=1e-7)


def test_coasting_refuses_what_is_not_a_gap():
    stream = model().fit(pd.DataFrame(X, columns=["a", "b"]), y).stream()
    state = stream.state
    for row, message in (([1, np.inf], "infinity"), ([np.nan], "1 values"), ({"c": 1}, "'c'")):
        with pytest.raises(ValueError, match=message):
            stream.coast(row)
    assert_array_equal(stream.state, state)
