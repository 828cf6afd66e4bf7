"""Lyapunov spectra and sampled paths, on systems whose answers are known."""

import pickle

import numpy as np
import plain
import pytest
from catalog import DRIVERS, UNITS
from numpy.testing import assert_allclose, assert_array_equal

import echogate as eg

LORENZ = eg.datasets.lorenz(12_000)


def autoregression(steps, coefficient=0.8, seed=0):
    x = np.random.default_rng(seed).normal(size=steps)
    for t in range(1, steps):
        x[t] += coefficient * x[t - 1]
    return x


def test_the_spectrum_of_lorenz():
    exponents = eg.ESN(300, random_state=0).fit(LORENZ[:5000]).lyapunov_spectrum(dt=0.02)
    assert_allclose(exponents[[0, 2]], [0.906, -14.57], rtol=0.05)
    assert abs(exponents[1]) < 0.02
    assert eg.metrics.kaplan_yorke_dimension(exponents) == pytest.approx(2.06, abs=0.01)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_the_logistic_map_has_its_exponent(dtype):
    x = np.full(3000, 0.3)
    for t in range(1, len(x)):
        x[t] = 3.9 * x[t - 1] * (1 - x[t - 1])
    esn = eg.ESN(100, dtype=dtype, random_state=0).fit(x)
    exact = np.log(abs(3.9 * (1 - 2 * x))).mean()
    assert esn.lyapunov_spectrum(1)[0] == pytest.approx(exact, rel=0.05)


@pytest.mark.parametrize("name", ["RNN leak", "MRNN", "GRU", "GRU minimal", "ES2N", "EulerSN"])
def test_at_a_fixed_point_the_exponents_are_those_of_the_jacobian(name):
    options = {"standardize": False, "guard": False, "tune": False, "states_type": []}
    esn = eg.ESN(UNITS, reservoir_driver=DRIVERS[name], random_state=0, **options)
    esn.set_params(readout=eg.StandardRidge(100.0), washout=0)
    u = autoregression(500, 0.3)[:, None]
    read = plain.ridge(plain.states(esn.fit(u), u[:-1]), u[1:], 100.0)
    driver = esn.set_params(**esn.settings_).reservoir_driver
    weights = esn.get_weights()

    def step(x):
        return plain.next_state(driver, weights, x, read(x[None])[0])

    x = np.zeros(UNITS)
    for _ in range(5000):
        x = step(x)
    jacobian = [(step(x + 1e-6 * e) - step(x - 1e-6 * e)) / 2e-6 for e in np.eye(UNITS)]
    exact = np.sort(np.log(abs(np.linalg.eigvals(jacobian))))[::-1]
    assert_allclose(esn.lyapunov_spectrum(4, 5000), exact[:4], atol=0.01)


def test_bad_spectra_are_refused():
    esn = eg.ESN(20, random_state=0).fit(LORENZ[:500])
    for options, cause in (({"n_exponents": 99}, "n_exponents"), ({"dt": 0}, "dt")):
        with pytest.raises(ValueError, match=cause):
            esn.lyapunov_spectrum(**options)


@pytest.mark.parametrize("reg", ["auto", 1.0])
def test_paths_spread_as_an_autoregression_does(reg):
    x = autoregression(6000)
    esn = eg.ESN(30, readout=eg.StandardRidge(reg), random_state=0).fit(x)
    paths = esn.sample(12, 4000, random_state=0)
    ahead = np.arange(1, 13)
    assert_allclose(paths.mean(axis=0), x[-1] * 0.8**ahead, atol=0.3)
    assert_allclose(paths.std(axis=0), np.sqrt((1 - 0.64**ahead) / 0.36), rtol=0.2)


def test_bands_cover_a_noisy_flow():
    seen = LORENZ + 0.01 * LORENZ.std(0) * np.random.default_rng(0).normal(size=LORENZ.shape)
    starts, steps = range(5200, 11_500, 100), 165
    esn = eg.ESN(300, random_state=0).fit(seen[:5000])
    paths = esn.sample(steps, prime=[seen[at - 200 : at] for at in starts], random_state=0)
    truth = np.array([seen[at : at + steps] for at in starts])
    assert 0.7 < eg.metrics.coverage(truth, *np.quantile(paths, [0.1, 0.9], axis=1)) < 0.9


def test_paths_depend_only_on_the_seed():
    esn = eg.ESN(50, random_state=0).fit(LORENZ[:1500])
    paths = esn.sample(30, 40, random_state=1)
    assert paths.shape == (40, 30, 3)
    copy = pickle.loads(pickle.dumps(esn)).set_params(n_threads=1)
    assert_array_equal(copy.sample(30, 40, random_state=1), paths)
    assert not np.array_equal(esn.sample(30, 40, random_state=2), paths)


def test_a_model_of_other_targets_has_no_paths():
    with pytest.raises(ValueError, match="one-step errors"):
        eg.ESN(20, random_state=0).fit(*eg.datasets.narma(300)).sample(5)
