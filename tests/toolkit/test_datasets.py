"""The benchmark series against their equations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

from echogate import datasets


@pytest.mark.parametrize(
    ("generate", "flow"),
    [
        (datasets.lorenz, lambda x, y, z: [10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z]),
        (datasets.rossler, lambda x, y, z: [-y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)]),
    ],
    ids=["Lorenz", "Rössler"],
)
def test_flows(generate, flow):
    series = generate(1001, dt=0.002, discard=0)
    exact = solve_ivp(
        lambda _, v: flow(*v),
        (0, 2),
        [1, 1, 1],
        t_eval=np.linspace(0, 2, 1001),
        rtol=1e-11,
        atol=1e-11,
    )
    assert_allclose(series, exact.y.T, atol=1e-5)
    assert_allclose(generate(5, dt=0.002, discard=100), series[100:105])


def test_mackey_glass_satisfies_its_equation():
    x = datasets.mackey_glass(3000, dt=0.1)
    past = x[1:-171]
    slope = (x[172:] - x[170:-2]) / 0.2
    assert_allclose(slope, 0.2 * past / (1 + past**10) - 0.1 * x[171:-1], atol=1e-4)
    assert_allclose(datasets.mackey_glass(100, discard=100), x[:1000:10], atol=1e-4)


def test_narma():
    u, targets = datasets.narma(200)
    assert_allclose(u, np.random.default_rng(0).uniform(0, 0.5, 200))
    y = np.append(0, targets)
    for t in range(9, 200):
        following = 0.3 * y[t] + 0.05 * y[t] * y[t - 9 : t + 1].sum() + 1.5 * u[t - 9] * u[t] + 0.1
        assert y[t + 1] == pytest.approx(following)


def test_five_sines():
    expected = sum(np.sin(3 * rate) for rate in (1, 0.51, 0.22, 0.1002, 0.05343))
    assert datasets.five_sines(301)[300] == pytest.approx(expected)


def test_a_series_that_diverges_raises():
    with pytest.raises(ArithmeticError, match="diverge"):
        datasets.lorenz(100, dt=1)


def test_lorenz96_follows_its_equation():
    field = datasets.lorenz96(11, n_variables=13, forcing=10)

    def flow(_, x):
        return (np.roll(x, -1) - np.roll(x, 2)) * np.roll(x, 1) - x + 10

    exact = solve_ivp(flow, (0, 0.5), field[0], t_eval=np.linspace(0, 0.5, 11), rtol=1e-10)
    assert_allclose(field, exact.y.T, atol=0.01)
    assert field.std() > 3


def test_kuramoto_sivashinsky_follows_its_equation():
    field = datasets.kuramoto_sivashinsky(9, length=36, n_points=64)
    k = 2 * np.pi * np.fft.rfftfreq(64, 36 / 64)

    def flow(_, u):
        return np.fft.irfft((k**2 - k**4) * np.fft.rfft(u) - 0.5j * k * np.fft.rfft(u**2))

    times = np.linspace(0, 2, 9)
    exact = solve_ivp(flow, (0, 2), field[0], t_eval=times, rtol=1e-9, atol=1e-9)
    assert_allclose(field, exact.y.T, atol=1e-3)
    assert field.std() > 0.5
