"""Lanes and threads must never show in a result."""

import numpy as np
import pytest
from catalog import OPTIONS, model, problem
from numpy.testing import assert_allclose, assert_array_equal

import echogate as eg

STEPS = 40_000
NOISE = np.random.default_rng(0).normal(size=STEPS)
RESTLESS = {"reservoir": eg.rand_sparse(1.4), "bias": eg.zeros(), "input_layer": eg.scaled_rand(2)}


def with_silence(start, length):
    series = NOISE.copy()
    series[start : start + length] *= 1e-4
    return series


FORGETTING = {
    "fast": ({"reservoir": eg.rand_sparse(0.4)}, NOISE),
    "by default": ({}, NOISE),
    "slowly": ({"reservoir_driver": eg.RNN("tanh", 0.05)}, NOISE),
    "with a GRU": ({"reservoir_driver": eg.GRU()}, NOISE),
    "through delays": ({"states_type": eg.Delays(1, 150)}, NOISE),
    "down a delay line": ({"reservoir": eg.delay_line(1.0), "bias": eg.zeros()}, NOISE),
    "never": (RESTLESS, NOISE * 1e-4),
    "never, linearly": (
        {"reservoir_driver": eg.RNN("identity"), "reservoir": eg.orthogonal(1)},
        NOISE,
    ),
    "but for a long spell": (RESTLESS, with_silence(11_000, 9000)),
    "but for a short spell": (RESTLESS, with_silence(23_456, 700)),
    "half of the time": (RESTLESS, NOISE * np.where(np.arange(STEPS) % 3000 < 1500, 1, 1e-4)),
}


@pytest.mark.parametrize("name", FORGETTING)
@pytest.mark.parametrize("seed", range(3))
def test_cutting_a_series_changes_no_state(name, seed):
    options, series = FORGETTING[name]
    esn = eg.ESN(100, standardize=False, random_state=seed, **options).fit(series[:300])
    cut = esn.transform(series, features=True)
    whole = esn.set_params(time_parallel=False).fit(series[:300]).transform(series, features=True)
    assert abs(cut - whole).max() <= 1e-12


def test_a_long_series_is_really_cut():
    cut, whole = (
        eg.ESN(100, time_parallel=allowed, random_state=0).fit_transform(NOISE)
        for allowed in (True, False)
    )
    assert 0 < abs(cut - whole).max() < 1e-12


@pytest.mark.parametrize("name", OPTIONS)
def test_a_batch_equals_separate_calls(name):
    esn = model(**OPTIONS[name]).fit(*problem())
    batch = [problem(steps, seed=steps)[0] for steps in (1, 2, 60, *range(5, 40, 2))]
    tolerance = 1e-4 if esn.dtype == "float32" or "GRN" in name else 1e-7
    for series, together in zip(batch, esn.predict(batch), strict=True):
        assert_allclose(together, esn.predict(series), rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"readout": eg.StandardRidge(1e-3), "res_size": 500},
        {"readout": eg.StandardRidge(0.0)},
        {"readout": eg.RLS(0.9999)},
        {"reservoir_driver": eg.GRU(), "noise": 1e-3, "dtype": "float32"},
    ],
    ids=str,
)
@pytest.mark.parametrize("lengths", [[9000], range(100, 400, 7)], ids=["one", "many"])
def test_results_are_the_same_bits_on_any_number_of_threads(options, lengths):
    X, y = zip(*(problem(steps) for steps in lengths), strict=True)
    results = []
    for n_threads in (1, 1, 2, 5):
        esn = model(**{"res_size": 150, **options}, n_threads=n_threads).fit(X, y)
        results.append(np.concatenate([esn.coef_.ravel(), *esn.predict(X)]))
    for result in results[1:]:
        assert_array_equal(result, results[0])
