"""Published examples, and what the defaults reach on the standard tasks."""

import numpy as np
import protocols
import pytest

import echogate as eg

PUBLISHED = {"bias": eg.zeros(), "washout": 0, "standardize": False}


@pytest.mark.parametrize(
    ("driver", "reference"),
    [
        (eg.RNN("tanh", 0.85), 1.34e-5),
        (eg.MRNN(["tanh", "half_tanh"], 0.85, [0.5, 0.3]), 2.25e-5),
        (eg.MRNN(["tanh", "scaled_atan"], 0.9, [0.45, 0.35]), 2.45e-5),
        (eg.MRNN(["tanh", "isru"], 0.9, [0.43, 0.13]), 3.26e-5),
    ],
    ids=str,
)
def test_five_sines_against_the_median_of_reservoircomputing_jl(driver, reference):
    u = eg.datasets.five_sines(5001)
    esn = eg.ESN(
        100,
        reservoir_driver=driver,
        reservoir=eg.rand_sparse(0.4, 0.1),
        input_layer=eg.weighted_init(0.3),
        readout=eg.StandardRidge(1e-5, fit_intercept=False),
        **PUBLISHED,
    )
    fits = (esn.set_params(random_state=seed).fit(u[:3001]) for seed in range(20))
    errors = [eg.metrics.nrmse(u[3001:], fit.predict(u[3000:-1]), "range") for fit in fits]
    assert np.median(errors) <= 1.5 * reference


def median(task, make, seeds=5):
    return np.median([task(make(seed).fit) for seed in range(seeds)])


@pytest.mark.parametrize(("driver", "reference"), [(eg.RNN(), 9.9), (eg.GRU(), 11.3)], ids=str)
def test_santa_fe_against_the_median_of_reservoircomputing_jl(driver, reference):
    def make(seed):
        return eg.ESN(
            300,
            reservoir_driver=driver,
            reservoir=eg.rand_sparse(1.4, 0.1),
            input_layer=eg.scaled_rand(0.1),
            states_type=eg.StandardStates(),
            readout=eg.StandardRidge(0.0, fit_intercept=False),
            random_state=seed,
            **PUBLISHED,
        )

    assert median(protocols.santa_fe, make, seeds=20) <= 1.5 * reference


def default(seed):
    return eg.ESN(300, random_state=seed)


@pytest.mark.slow
def test_the_defaults_on_the_standard_tasks():
    assert median(protocols.santa_fe, default) <= 4.5
    assert median(protocols.narma10, default) <= 0.16
    assert median(protocols.lorenz, default) >= 20


@pytest.mark.parametrize(
    ("scale", "shift"), [(1e6, 0), (1e-6, 0), (1, 1e6), (1e150, 0), (1e-150, 0)]
)
def test_the_error_does_not_depend_on_the_units(scale, shift):
    laser = protocols.laser()[:4001]

    def error(series):
        predicted = default(0).fit(series[:3001]).predict(series[3000:-1])
        return eg.metrics.nrmse(series[3001:], predicted)

    assert error(laser * scale + shift) == pytest.approx(error(laser), rel=1e-6)
