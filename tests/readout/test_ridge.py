"""Ridge against dense least squares on the same features."""

import numpy as np
import plain
import pytest
from catalog import model, problem
from numpy.testing import assert_allclose

import echogate as eg

X, y = problem(900)
X_NEW = problem(100, seed=1)[0]


def features(esn, series=X):
    return esn.transform(series, initial_state=0, features=True)


def assert_predicts_as(esn, oracle, tolerance=1e-8):
    predicted = esn.predict(X_NEW, initial_state=0)
    assert_allclose(predicted, oracle(features(esn, X_NEW)), rtol=0, atol=tolerance)


@pytest.mark.parametrize("units", [5, 24, 131, 450])
@pytest.mark.parametrize("reg", [1e-9, 1e-5, 1e-2, 100])
@pytest.mark.parametrize("intercept", [True, False])
def test_a_given_penalty(units, reg, intercept):
    esn = model(res_size=units, readout=eg.StandardRidge(reg, intercept), washout=20).fit(X, y)
    assert_predicts_as(esn, plain.ridge(features(esn)[20:], y[20:], reg, intercept), 1e-6)


def test_the_weights_can_be_read():
    Y = np.column_stack([y, 1e3 * X[:, 0] ** 2])
    esn = model(guard=False, tune=False).fit(X, Y)
    assert esn.coef_.shape == (2, 26)
    assert_predicts_as(esn, lambda F: F @ esn.coef_.T + esn.intercept_, 1e-6)
    oracle = plain.ridge(features(esn)[esn.washout_ :], Y[esn.washout_ :], esn.reg_)
    assert_predicts_as(esn, oracle, 1e-5)


@pytest.mark.parametrize(("rows", "units"), [(3000, 100), (3000, 300), (60, 200)])
def test_no_penalty_does_as_well_as_lstsq_on_collinear_states(rows, units):
    series = eg.datasets.five_sines(rows + 301, dt=0.01 if rows > 100 else 0.3)
    inputs, targets = series[:-1], series[1:]
    washout = 100 if rows > 100 else 0
    esn = model(res_size=units, readout=eg.StandardRidge(0.0), washout=washout)
    F = features(esn.fit(inputs[:rows], targets[:rows]), inputs)
    oracle = plain.ridge(F[washout:rows], targets[washout:rows], 0)
    ours = eg.metrics.rmse(targets[rows:], esn.predict(inputs[rows:]))
    assert ours <= 2 * eg.metrics.rmse(targets[rows:], oracle(F[rows:])) + 1e-12


def test_no_penalty_shares_weight_between_equal_columns():
    twice = np.column_stack([X[:, 0], X[:, 0]])
    esn = eg.nvar(0, 1, readout=eg.StandardRidge(0.0), standardize=False).fit(twice, 4 * X[:, 0])
    assert_allclose(esn.coef_, [[2, 2]])


@pytest.mark.parametrize("noise", [0, 0.03, 1.0])
def test_the_automatic_penalty_is_near_the_best_on_unseen_data(noise):
    u, target = eg.datasets.narma(6000)
    noisy = target[:2000] + noise * np.random.default_rng(0).normal(size=2000)
    esn = model(res_size=150).fit(u[:2000], noisy)
    errors = [
        eg.metrics.rmse(target[2000:], fitted.predict(u[2000:]))
        for fitted in (esn, *(esn.with_penalty(reg) for reg in np.logspace(-14, 4, 19)))
    ]
    assert errors[0] <= 1.1 * min(errors)


@pytest.mark.parametrize("row", [500, 1234, 3000])
def test_a_glitch_in_the_input_does_not_inflate_the_automatic_penalty(row):
    u, target = eg.datasets.narma(6000)
    u[row] += 100 * u.std()
    esn = model(res_size=300).fit(u[:4000], target[:4000])
    assert eg.metrics.nrmse(target[4000:], esn.predict(u[4000:])) < 0.35


def test_another_penalty_equals_a_new_fit():
    esn = model(washout=0).fit(X, y)
    before = esn.predict(X_NEW)
    assert_predicts_as(esn.with_penalty(0.5), plain.ridge(features(esn), y, 0.5))
    assert np.array_equal(esn.predict(X_NEW), before)
    with pytest.raises(ValueError, match="cannot go below"):
        model(readout=eg.StandardRidge(1.0)).fit(X, y).with_penalty(0.5)


@pytest.mark.parametrize("reg", [0.0, 1e-2])
def test_sample_weights(reg):
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    esn = model(readout=eg.StandardRidge(reg), washout=0).fit(X, y, sample_weight=weights)
    assert_predicts_as(esn, plain.ridge(features(esn), y, reg, weights=weights))


def test_rows_without_a_target_drive_the_reservoir_but_are_not_fitted():
    known = np.arange(len(y)) % 3 != 0
    esn = model(readout=eg.StandardRidge(1e-2), washout=0).fit(X, np.where(known, y, np.nan))
    assert_predicts_as(esn, plain.ridge(features(esn)[known], y[known], 1e-2))


def test_many_series_each_start_from_zero_and_drop_their_washout():
    inputs, targets = zip(*(problem(steps, seed=steps) for steps in range(11, 90, 3)), strict=True)
    esn = model(readout=eg.StandardRidge(1e-2), washout=10).fit(inputs, targets)
    F = np.vstack([features(esn, series)[10:] for series in inputs])
    assert_predicts_as(esn, plain.ridge(F, np.concatenate([t[10:] for t in targets]), 1e-2))
    assert not esn.state_.any()


@pytest.mark.parametrize("reg", [1e-9, 1.0])
@pytest.mark.parametrize("lengths", [[80_000], [40_000, 50, 30_000]], ids=["one", "three"])
def test_more_rows_than_one_window_holds(reg, lengths):
    inputs, targets = zip(*(problem(steps) for steps in lengths), strict=True)
    esn = model(readout=eg.StandardRidge(reg), washout=0).fit(inputs, targets)
    F = np.vstack(features(esn, inputs))
    assert_predicts_as(esn, plain.ridge(F, np.concatenate(targets), reg))
