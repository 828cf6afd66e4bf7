"""Drivers, activations, layers and features against the plain equations."""

import numpy as np
import plain
import pytest
from catalog import DRIVERS, OPTIONS, STAGES, model, problem
from numpy.testing import assert_allclose

import echogate as eg

X, y = problem()
U = (X - X.mean(axis=0)) / X.std(axis=0)


def assert_features_are_plain(esn, tolerance=1e-12):
    expected = plain.features(esn.fit(X, y), U)
    alone = esn.transform(X, initial_state=0, features=True)
    in_lanes = esn.transform([X] * 19, initial_state=0, features=True)
    for features in (alone, *in_lanes):
        assert_allclose(features, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("name", DRIVERS)
@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-12), ("float32", 2e-5)])
def test_driver(name, dtype, tolerance):
    assert_features_are_plain(
        model(reservoir_driver=DRIVERS[name], dtype=dtype, tune=False), tolerance
    )


@pytest.mark.parametrize("activation", [*plain.ACTIVATIONS, np.sin, lambda a: a / (2 + a * a)])
def test_activation(activation):
    assert_features_are_plain(model(reservoir_driver=eg.RNN(activation, 0.8)))


@pytest.mark.parametrize("name", plain.ACTIVATIONS)
def test_activation_over_its_whole_range(name):
    a = np.concatenate([sign * np.logspace(-12, 2.5, 300) for sign in (1, -1)])
    unit = model(
        res_size=1,
        reservoir_driver=eg.RNN(name),
        reservoir=eg.zeros(),
        input_layer=[[1.0]],
        bias=eg.zeros(),
        standardize=False,
    )
    assert_allclose(unit.fit_transform(a, a)[:, 0], plain.ACTIVATIONS[name](a), 1e-14, 1e-15)


@pytest.mark.parametrize("stages", STAGES, ids=str)
@pytest.mark.parametrize("units", [1, 6, 7])
def test_features(stages, units):
    assert_features_are_plain(model(res_size=units, states_type=stages))


@pytest.mark.parametrize("name", ["res_size=[12, 10]", "parallel", "mixed layers", "NVAR"])
def test_architecture(name):
    assert_features_are_plain(model(**OPTIONS[name]))


def test_a_float32_model_returns_float32_but_solves_in_double():
    esn = model(dtype="float32", readout=eg.StandardRidge(1e-10), washout=0).fit(X, y)
    features = esn.transform(X, initial_state=0, features=True)
    predicted = esn.predict(X, initial_state=0)
    assert features.dtype == predicted.dtype == np.float32
    features = features.astype(float)
    assert_allclose(predicted, plain.ridge(features, y, 1e-10)(features), rtol=1e-6)


def test_noise_is_uniform_seeded_and_only_in_training():
    still = {"reservoir": eg.zeros(), "input_layer": eg.zeros(), "bias": eg.zeros()}
    esn = model(res_size=2000, noise=0.1, readout=eg.LMS(), **still).fit(X, y)
    assert abs(esn.state_).max() <= 0.1
    assert_allclose(np.quantile(esn.state_, [0.1, 0.5, 0.9]), [-0.08, 0, 0.08], atol=0.008)
    assert np.array_equal(esn.state_.copy(), esn.fit(X, y).state_)
    assert not esn.transform(X).any()
