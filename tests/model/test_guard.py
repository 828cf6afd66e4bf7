"""The guard: familiar rows keep the textbook result, and novel ones get a sane one."""

import numpy as np
import plain
import pytest
from catalog import QUICK_GRN, model, problem
from numpy.testing import assert_allclose, assert_array_equal

import echogate as eg

LORENZ = eg.datasets.lorenz(6000)
X, Z = LORENZ[:, 0], LORENZ[:, 2]


def observer(size=200, **options):
    return eg.ESN(size, tune=False, random_state=0, **options).fit(X[:3000], Z[:3000])


@pytest.fixture(scope="module")
def guarded():
    return observer()


def test_training_rows_get_plain_ridge():
    inputs, y = problem(900)
    esn = model(tune=False, washout=20).fit(inputs, y)
    F = plain.features(esn, (inputs - esn.input_offset_) / esn.input_scale_)[20:]
    expected = plain.ridge(F, y[20:], esn.reg_)(F)
    assert_allclose(esn.predict(inputs, initial_state=0)[20:], expected, atol=1e-7)


@pytest.mark.parametrize("rows", [3000, 40_000], ids=["one window", "several"])
def test_the_most_novel_training_row_scores_two_thirds(rows):
    series = eg.datasets.lorenz(rows)
    esn = eg.ESN(50, tune=False, random_state=0).fit(series[:, 0], series[:, 2])
    assert esn.novelty(series[:, 0], initial_state=0)[100:].max() == pytest.approx(2 / 3, rel=1e-4)


def test_novelty_estimates_the_mahalanobis_norm():
    inputs, y = problem(900)
    esn = model(readout=eg.StandardRidge(1e-4), guard=True, washout=20).fit(inputs, y)
    F = esn.transform(inputs, initial_state=0, features=True)[20:]
    others = inputs * np.geomspace(0.3, 10, 900)[:, None]
    G = esn.transform(others, features=True) - F.mean(0)
    gram = (F - F.mean(0)).T @ (F - F.mean(0)) + 1e-4 * np.eye(F.shape[1])
    exact = np.sqrt(np.sum(G * np.linalg.solve(gram, G.T).T, axis=1))
    assert np.corrcoef(np.log(exact), np.log(esn.novelty(others)))[0, 1] > 0.95


@pytest.mark.parametrize(
    ("change", "least"),
    [(np.flip, -3), (lambda x: x.round(3), 0.98), (lambda x: x + 0.5, 0.9)],
    ids=["backwards", "rounded", "offset"],
)
def test_records_unlike_the_training_one(guarded, change, least):
    assert observer(guard=False).score(change(X[3500:]), Z[3500:]) < -100
    assert guarded.score(change(X[3500:]), Z[3500:]) > least


@pytest.mark.parametrize(
    "options",
    [{}, {"ensemble": 2}, {"dtype": "float32"}, {"readout": eg.GRNReadout(**QUICK_GRN)}],
    ids=str,
)
def test_streams_lanes_and_files_agree_on_novel_rows(options, tmp_path):
    esn, rows = observer(40, **options), 1.3 * X[4000:5000]
    tolerance = 0.05 if options.get("dtype") else 1e-5
    stream = esn.stream()
    assert stream.novelty is None
    steps = np.array([(stream.step(value), stream.novelty) for value in rows])
    assert (steps[:, 1] > 1).any()
    assert_allclose(steps[:, 0], esn.predict(rows), tolerance, tolerance)
    assert_allclose(steps[:, 1], esn.novelty(rows), tolerance, tolerance)
    esn.save(tmp_path / "model")
    assert_array_equal(eg.load(tmp_path / "model").predict(rows), esn.predict(rows))


def test_a_glitch_stands_out_and_passes(guarded):
    rows = X[3000:4000].copy()
    rows[500] += 0.05
    scores = guarded.novelty(rows)
    assert np.median(scores[:500]) < 0.5
    assert scores[500] > 20 * scores[:500].max()
    assert np.median(scores[600:]) < 0.5


def test_a_given_penalty_has_no_guard(guarded):
    for esn in (observer(readout=eg.StandardRidge(1e-3)), guarded.with_penalty(1e-3)):
        F = esn.transform(3 * X[:200], features=True)
        assert_allclose(esn.predict(3 * X[:200]), F @ esn.coef_[0] + esn.intercept_, atol=1e-6)
        assert esn.stream().novelty is None
        with pytest.raises(ValueError, match="guard=True"):
            esn.novelty(X)
    with pytest.raises(ValueError, match="guard=True needs"):
        observer(readout=eg.RLS(), guard=True)


def test_a_fit_in_parts_is_guarded_too():
    esn = eg.ESN(200, tune=False, random_state=0)
    for first in range(0, 3000, 500):
        esn.partial_fit(X[first : first + 500], Z[first : first + 500])
    assert esn.novelty(X[:3000], initial_state=0)[100:].max() < 1
    assert esn.score(X[4000:].round(3), Z[4000:]) > 0.98


STEPS = np.arange(1500.0)


@pytest.mark.parametrize("make", [lambda: model(res_size=100), eg.nvar], ids=["ESN", "NVAR"])
@pytest.mark.parametrize("series", [3 * STEPS - 70, 1.008**STEPS], ids=["trend", "growth"])
def test_a_trend_or_exact_growth_goes_on(make, series):
    assert_allclose(make().fit(series[:1000]).generate(500), series[1000:], rtol=0.01)


def test_a_loop_that_leaves_the_data_raises_early():
    noise = np.random.default_rng(0).normal(size=(400, 1))
    doubling = eg.nvar(0, 1).fit(noise, 2 * noise)
    assert_allclose(doubling.generate(3, prime=[[1.0]]).ravel(), [2, 4, 8])
    with pytest.raises(eg.NumericalError, match="blew up at step 5"):
        doubling.generate(12, prime=[[1.0]])


def test_the_report_says_whether_the_loop_held():
    chaos = eg.ESN(200, tune=False, random_state=0).fit(LORENZ[:4000]).report_
    assert (chaos["rows"], chaos["guarded"], chaos["closed_loop_held"]) == (3899, True, True)
    assert chaos["validation_error"] < 1e-3
    assert chaos["seconds"] > 0
    # The best forecast of noise is its mean, so its loop comes to rest.
    noise = model().fit(np.random.default_rng(0).normal(size=2000)).report_
    assert noise["closed_loop_held"] is False
    assert noise["validation_error"] == pytest.approx(1, abs=0.05)
    assert model().fit(*problem()).report_["closed_loop_held"] is None


def test_the_sensitivity_penalty_acts_as_input_noise_would():
    steps = np.arange(20_000)
    series = np.sin(0.3 * steps) + np.sin(0.5 * steps)
    noisy = series + 0.1 * series.std() * np.random.default_rng(0).normal(size=len(series))
    linear = eg.nvar(3, 1, readout=eg.StandardRidge(1e-9))

    def error(fitted):
        return eg.metrics.rmse(series[10:], fitted.predict(noisy)[9:-1])

    best = error(linear.fit(noisy[:-1], series[1:]))
    assert error(linear.fit(series)) > 2 * best
    penalized = linear.set_params(sensitivity_penalty=0.1).fit(series)
    assert error(penalized) == pytest.approx(best, rel=0.01)
    assert_allclose(penalized.with_penalty(1e-9).predict(series)[9:-1], series[10:], atol=1e-6)
