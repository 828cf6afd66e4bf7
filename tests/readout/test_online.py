"""Learning as data arrives: partial_fit, RLS and LMS, in batches and through a stream."""

import numpy as np
import plain
import pytest
from catalog import model, problem
from numpy.testing import assert_allclose

import echogate as eg

X, y = problem(900)
X_NEW = problem(100, seed=1)[0]
READOUTS = [
    eg.StandardRidge(),
    eg.StandardRidge(0.0),
    eg.StandardRidge(1e-2),
    eg.RLS(0.99, 1e-2),
    eg.LMS(),
]


def raw(readout, **options):
    """Without scaling, which a fit in parts takes from the first part alone."""
    return model(
        **{"readout": readout, "standardize": False, "washout": 20, "tune": False, **options}
    )


def assert_same_model(first, second, tolerance=1e-7):
    assert_allclose(first.predict(X_NEW), second.predict(X_NEW), rtol=0, atol=tolerance)


@pytest.mark.parametrize("readout", READOUTS, ids=str)
@pytest.mark.parametrize(
    "options", [{}, {"noise": 1e-3, "feedback": eg.scaled_rand(0.01)}], ids=str
)
def test_parts_of_a_series_equal_the_whole(readout, options):
    parts = raw(readout, **options)
    for rows in np.split(np.arange(900), [15, 100, 101, 500]):
        parts.partial_fit(X[rows], y[rows])
    assert_same_model(parts, raw(readout, **options).fit(X, y))


@pytest.mark.parametrize("readout", READOUTS, ids=str)
def test_batches_of_series_equal_one_batch(readout):
    inputs, targets = X.reshape(9, 100, 2), y.reshape(9, 100)
    parts = raw(readout).partial_fit(inputs[:4], targets[:4]).partial_fit(inputs[4:], targets[4:])
    assert_same_model(parts, raw(readout).fit(inputs, targets))


def test_learning_the_next_row_in_parts_skips_none():
    parts = raw(eg.StandardRidge(1e-2)).partial_fit(X[:300]).partial_fit(X[300:])
    assert_same_model(parts, raw(eg.StandardRidge(1e-2)).fit(X))


def test_later_parts_keep_the_first_scaling():
    esn = model(readout=eg.StandardRidge(1e-2), washout=0).fit(X[:200], y[:200])
    esn.partial_fit(X[200:], y[200:])
    assert_allclose(esn.input_scale_, X[:200].std(axis=0))
    F = plain.features(esn, (X - X[:200].mean(axis=0)) / X[:200].std(axis=0))
    assert_allclose(esn.predict(X, initial_state=0), plain.ridge(F, y, 1e-2)(F), atol=1e-8)


def test_a_changed_option_is_not_ignored():
    esn = model().partial_fit(X, y).set_params(reservoir__radius=0.5)
    with pytest.raises(ValueError, match="reservoir changed"):
        esn.partial_fit(X, y)


def test_rls_without_forgetting_is_ridge():
    assert_same_model(*(raw(r).fit(X, y) for r in (eg.RLS(1.0, 0.1), eg.StandardRidge(0.1))), 1e-9)


def test_rls_follows_the_textbook_recursion():
    esn = raw(eg.RLS(0.99, 0.1, fit_intercept=False), washout=0).fit(X, y)
    w, P = np.zeros(26), np.eye(26) / 0.1
    for f, target in zip(plain.features(esn, X), y, strict=True):
        gain = P @ f / (0.99 + f @ P @ f)
        w += gain * (target - w @ f)
        P = (P - np.outer(gain, f @ P)) / 0.99
    assert_allclose(esn.coef_[0], w, rtol=1e-5)


def test_lms_follows_the_normalised_recursion():
    esn = raw(eg.LMS(0.3, fit_intercept=False), washout=0).fit(X, y)
    w = np.zeros(26)
    for f, target in zip(plain.features(esn, X), y, strict=True):
        w += 0.3 * (target - w @ f) * f / (f @ f)
    assert_allclose(esn.coef_[0], w, atol=1e-7)


@pytest.mark.parametrize("readout", [eg.RLS(), eg.RLS(0.99, 0.1), eg.LMS()], ids=str)
def test_a_stream_learns_what_a_batch_does(readout):
    esn = model(readout=readout, ensemble=2).fit(X[:300], y[:300])
    before = esn.predict(X_NEW)
    stream = esn.stream()
    for u, target in zip(X[300:], y[300:], strict=True):
        stream.step(u)
        stream.learn(target)
    assert np.array_equal(esn.predict(X_NEW), before)
    assert_same_model(stream.to_model(), esn.partial_fit(X[300:], y[300:]))


def test_rls_is_stable_over_a_million_steps_with_a_long_silence():
    u = np.random.default_rng(0).uniform(-1, 1, 1_000_000)
    u[300_000:900_000] = 0.5  # where the classical recursion's matrix overflows
    target = np.where(np.arange(len(u)) < 950_000, 1, -2) * np.roll(u, 1)
    stream = model(res_size=12, readout=eg.RLS(0.99)).fit(u[:200], target[:200]).stream()
    errors = np.zeros(len(u))
    for t in range(200, len(u)):
        errors[t] = stream.step(u[t : t + 1]) - target[t]
        stream.learn(target[t : t + 1])
    assert abs(errors[301_000:900_000]).max() < 1e-6
    assert errors[-10_000:].std() < 3 * errors[1000:11_000].std() < 0.1


def test_only_online_readouts_learn_in_a_stream():
    stream = model().fit(X, y).stream()
    stream.step(X[0])
    with pytest.raises(ValueError, match="RLS and LMS"):
        stream.learn(1.0)


def test_large_weights_do_not_make_lms_diverge():
    heavy = model(readout=eg.LMS(0.5)).fit(X, y, sample_weight=np.full(len(y), 50.0))
    assert_same_model(heavy, model(readout=eg.LMS(1.0)).fit(X, y))


def test_another_penalty_does_not_hide_a_changed_option():
    assert model().fit(X, y).with_penalty(1.0).partial_fit(X, y).reg_ == 1
    with pytest.raises(ValueError, match="res_size changed"):
        model().fit(X, y).set_params(res_size=5).with_penalty(1.0).partial_fit(X, y)
