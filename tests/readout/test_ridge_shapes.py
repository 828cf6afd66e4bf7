"""Ridge on the shapes that take a way of their own: few rows, many outputs and many features."""

import pickle

import numpy as np
import plain
import pytest
from catalog import model, problem
from numpy.testing import assert_allclose, assert_array_equal

import echogate as eg

X, y = problem(1500)
X_NEW, Y_NEW = problem(300, seed=1)


def features(esn, series):
    return esn.transform(series, initial_state=0, features=True)


def assert_is_ridge(esn, inputs, targets, tolerance, intercept=True):
    """Its linear readout predicts as dense least squares does with the same penalty."""
    rows = slice(esn.washout_, None)
    oracle = plain.ridge(features(esn, inputs)[rows], targets[rows], esn.reg_, intercept)
    new = features(esn, X_NEW)
    predicted = (new @ np.atleast_2d(esn.coef_).T + esn.intercept_).reshape(oracle(new).shape)
    assert_allclose(predicted, oracle(new), rtol=0, atol=tolerance)


def many_targets(count, noise=0.05):
    random = np.random.default_rng(0)
    lagged = np.column_stack([np.roll(y, lag) for lag in range(5)])
    mixed = lagged @ random.normal(size=(5, count)) + noise * random.normal(size=(len(y), count))
    return mixed * np.geomspace(1e-2, 1e2, count)


@pytest.mark.parametrize("reg", ["auto", 1e-9, 1e-2])
@pytest.mark.parametrize("intercept", [True, False])
def test_few_rows(reg, intercept):
    readout = eg.StandardRidge(reg, intercept)
    esn = model(res_size=400, readout=readout, tune=False).fit(X[:90], y[:90])
    assert_is_ridge(esn, X[:90], y[:90], 1e-6, intercept)


def test_few_rows_are_saved_as_they_are_and_can_become_many():
    options = {"res_size": 200, "tune": False, "standardize": False, "washout": 10}
    esn = model(**options).fit(X[:60], y[:60])
    saved = pickle.dumps(esn)
    assert len(saved) < 8 * 200**2  # the two halves' triangles
    restored = pickle.loads(saved)
    for first, last in [(60, 80), (80, 400)]:
        for each in (esn, restored):
            each.partial_fit(X[first:last], y[first:last])
        assert_array_equal(restored.predict(X_NEW), esn.predict(X_NEW))
        assert_is_ridge(esn, X[:last], y[:last], 1e-6)


def test_the_guard_of_few_rows_sees_what_lies_outside_their_span():
    wave = np.sin(np.arange(150) / 5)
    esn = model(res_size=600, tune=False).fit(wave, np.roll(wave, 3))
    assert esn.novelty(wave, initial_state=0)[esn.washout_ :].max() < 1
    rough = wave + np.random.default_rng(0).normal(0, 0.01, 150)
    assert np.median(esn.novelty(rough, initial_state=0)) > 10
    assert np.abs(esn.predict(rough, initial_state=0) - np.roll(wave, 3))[50:].max() < 0.2


@pytest.mark.parametrize("reg", ["auto", 1e-12, 1e-2])
@pytest.mark.parametrize("outputs", [5, 300])
def test_many_outputs(reg, outputs):
    Y = many_targets(outputs)
    esn = model(res_size=45, readout=eg.StandardRidge(reg), tune=False).fit(X, Y)
    assert_is_ridge(esn, X, Y, 1e-4)


def test_many_outputs_get_the_penalty_of_a_few_like_them():
    Y = many_targets(200, noise=3)
    few, many = (model(res_size=150, tune=False).fit(X, part) for part in (Y[:, ::13], Y))
    assert 0.25 < many.reg_ / few.reg_ < 4
    assert_allclose(many.report_["validation_error"], few.report_["validation_error"], rtol=0.1)


def test_a_model_does_not_grow_with_the_square_of_its_outputs():
    esn = model(readout=eg.StandardRidge(1e-2)).fit(X, many_targets(1000))
    assert len(pickle.dumps(esn)) < 2e6  # the targets' own triangle would take 4 MB


@pytest.mark.parametrize("noise", [0, 0.03, 1.0])
def test_many_features_get_a_penalty_near_the_best(noise):
    u, target = eg.datasets.narma(5000)
    noisy = target[:3000] + noise * np.random.default_rng(0).normal(size=3000)
    esn = model(res_size=420, tune=False, guard=False).fit(u[:3000], noisy)
    errors = [
        eg.metrics.rmse(target[3000:], fitted.predict(u[3000:]))
        for fitted in (esn, *(esn.with_penalty(reg) for reg in np.logspace(-10, 4, 15)))
    ]
    assert errors[0] <= 1.1 * min(errors)


@pytest.mark.parametrize("rows", [500, 1500])
def test_many_features_through_their_gram_matrix(rows):
    esn = model(res_size=420, tune=False).fit(X[:rows], y[:rows])
    assert_is_ridge(esn, X[:rows], y[:rows], 1e-6)


def test_many_features_of_clean_data_get_a_penalty_below_the_gram_matrixs_rounding():
    flow = eg.datasets.lorenz(3000)
    esn = model(res_size=420, tune=False, sensitivity_penalty=0).fit(flow[:2501])
    assert esn.reg_ < 1e-12
    assert eg.metrics.nrmse(flow[2501:], esn.predict(flow[2500:-1])) < 1e-5


def test_a_glitch_does_not_inflate_the_penalty_of_many_features():
    u, target = eg.datasets.narma(6000)
    u[1234] += 100 * u.std()
    esn = model(res_size=420, tune=False).fit(u[:4000], target[:4000])
    assert eg.metrics.nrmse(target[4000:], esn.predict(u[4000:])) < 0.35


def test_the_guard_of_many_features_copes_with_a_repeated_input():
    twice = np.column_stack([X, X[:, 0]])
    esn = model(res_size=420, tune=False).fit(twice, y)
    new = np.column_stack([X_NEW, X_NEW[:, 0]])
    assert np.median(esn.novelty(new)) < 1
    assert np.abs(esn.predict(new + np.array([20, 0, 20.1]))).max() < 10 * y.max()
