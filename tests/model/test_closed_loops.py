"""generate, output feedback, known inputs, hybrids and ensembles, against plain loops."""

import numpy as np
import pandas as pd
import plain
import pytest
from catalog import model, problem
from numpy.testing import assert_allclose, assert_array_equal

import echogate as eg

LORENZ = eg.datasets.lorenz(700) / 20
RAW = {"readout": eg.StandardRidge(1e-3), "standardize": False, "washout": 0}


def plain_loop(esn, history, next_input, steps):
    """Runs the whole history again for each new output."""
    inputs, outputs = list(history), []
    for step in range(steps):
        outputs.append(plain.features(esn, np.array(inputs))[-1] @ esn.coef_.T + esn.intercept_)
        inputs.append(next_input(outputs[-1], step))
    return np.array(outputs)


@pytest.mark.parametrize("options", [{}, {"states_type": eg.Delays(2)}], ids=str)
def test_generate_feeds_each_output_back(options):
    esn = model(**RAW, **options).fit(LORENZ[:300])
    for generated, history in [
        (esn.generate(15), LORENZ[:300]),
        (esn.generate(15, prime=LORENZ[400:450]), LORENZ[400:450]),
    ]:
        assert_allclose(generated, plain_loop(esn, history, lambda y, _: y, 15), atol=1e-9)


@pytest.mark.parametrize("count", [3, 21])
def test_many_primes_equal_separate_calls(count):
    esn = model(**RAW).fit(LORENZ)
    primes = [LORENZ[10 * k : 12 * k + 30] for k in range(count)]
    for prime, generated in zip(primes, esn.generate(20, primes), strict=True):
        assert_allclose(generated, esn.generate(20, prime), atol=1e-10)


def test_known_inputs_join_the_loop():
    esn = model(**RAW).fit(LORENZ[:300], LORENZ[1:301, :2])
    known = LORENZ[300:316, 2:]
    expected = plain_loop(esn, LORENZ[:301], lambda y, t: np.append(y, known[t + 1]), 15)
    assert_allclose(esn.generate(15, exogenous=known[:15]), expected, atol=1e-9)
    assert_allclose(esn.generate(15, LORENZ[:301], exogenous=known[1:]), expected, atol=1e-9)


def test_fed_back_columns_are_found_by_name():
    frame = pd.DataFrame(LORENZ, columns=["x", "y", "z"])
    esn = model(**RAW).fit(frame[:300], frame["y"][1:301])
    known = frame[300:316]
    expected = plain_loop(
        esn, LORENZ[:301], lambda y, t: known.values[t + 1] * [1, 0, 1] + y * [0, 1, 0], 15
    )
    assert_allclose(esn.generate(15, exogenous=known[["z", "x"]][:15]), expected[:, 0], atol=1e-9)


def test_feedback_is_forced_in_training_and_free_afterwards():
    X, y = problem(300)
    esn = model(**RAW, feedback=eg.scaled_rand(0.1)).fit(X[:280], y[:280])
    fed = plain.delayed(y[:281, None], 1)
    readout = plain.ridge(plain.features(esn, X[:280], fed), y[:280], 1e-3)
    for t in range(281, 301):
        fed = np.vstack([fed, readout(plain.features(esn, X[:t], fed)[-1:])])
    assert_allclose(esn.predict(X[280:]), fed[281:, 0], atol=1e-7)

    stream = esn.stream()
    forced = []
    for u, target in zip(X[280:], y[280:], strict=True):
        forced.append(stream.step(u))
        stream.force(target)
    truth_fed = plain.features(esn, X, plain.delayed(y[:, None], 1))
    assert_allclose(forced, readout(truth_fed)[280:], atol=1e-7)


def imperfect_lorenz(rows):
    x, y, z = 20 * rows.T
    return rows + 0.001 * np.column_stack([10 * (y - x), x * (30 - z) - y, x * y - 8 / 3 * z])


def test_a_hybrid_sees_the_physical_prediction_in_reservoir_and_readout():
    def joined(rows):
        return np.hstack([rows, imperfect_lorenz(np.atleast_2d(rows)).reshape(rows.shape)])

    esn = model(**RAW, physical_model=imperfect_lorenz).fit(LORENZ[:300])
    F = plain.features(esn, joined(LORENZ[:400]))
    expected = plain.ridge(F[:299], LORENZ[1:300], 1e-3)(F[299:])
    assert_allclose(esn.predict(LORENZ[299:400]), expected, atol=1e-8)
    loop = plain_loop(esn, joined(LORENZ[:300]), lambda y, _: joined(y), 15)
    assert_allclose(esn.generate(15), loop, atol=1e-9)


def test_an_ensemble_averages_members_that_are_fitted_apart():
    X, y = problem()
    esn = model(**RAW, ensemble=3).fit(X, y)
    members = [plain.features(esn, X, member=k) for k in range(3)]
    assert not np.allclose(members[0], members[1])
    expected = np.mean([plain.ridge(F, y, 1e-3)(F) for F in members], axis=0)
    assert_allclose(esn.predict(X, initial_state=0), expected, atol=1e-8)


def test_calls_never_change_the_model():
    esn = model().fit(LORENZ)
    state, generated = esn.state_, esn.generate(10)
    assert_allclose(state, esn.transform(LORENZ[:-1], initial_state=0)[-1], atol=1e-12)
    esn.predict(LORENZ[:50])
    esn.generate(5, prime=LORENZ[:50])
    assert_array_equal(esn.state_, state)
    assert_array_equal(esn.generate(10), generated)


def test_a_loop_that_blows_up_names_the_step():
    doubling = 2.0 ** np.arange(10)
    esn = eg.nvar(0, 1, readout=eg.StandardRidge(0.0)).fit(doubling)
    assert_allclose(esn.generate(3), [1024, 2048, 4096])
    with pytest.raises(eg.NumericalError, match="blew up at step 11"):
        esn.generate(100)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["lorenz", "rossler", "mackey_glass"])
@pytest.mark.parametrize("parts", [1, 4])
def test_default_loops_stay_near_the_attractor(name, seed, parts):
    series = getattr(eg.datasets, name)(5000)
    esn = eg.ESN(300, random_state=seed).fit(np.split(series, parts))
    generated = esn.generate(3000, prime=series[-300:])
    assert_allclose(generated.std(axis=0), series.std(axis=0), rtol=0.3)


def test_a_target_of_another_name_is_not_fed_back_by_guess():
    frame = pd.DataFrame(LORENZ, columns=["x", "y", "z"])
    esn = model(**RAW).fit(frame[:300], frame["z"][1:301].rename("next z"))
    with pytest.raises(ValueError, match="name y after"):
        esn.generate(3, exogenous=LORENZ[:3, :2])
    with pytest.raises(ValueError, match=r"missing \['z'\]"):
        esn.generate(3, exogenous=frame[["x", "y"]][:3])
    esn.fit(frame[:300], LORENZ[1:301, 0])
    by_name = esn.generate(3, exogenous=[frame[["z", "y"]][:3]])
    assert_array_equal(by_name[0], esn.generate(3, exogenous=LORENZ[:3, 1:]))


def test_a_loop_that_is_learned_in_parts_holds():
    series = eg.datasets.mackey_glass(5000)
    esn = eg.ESN(300, random_state=0)
    for part in np.split(series, 4):
        esn.partial_fit(part)
    assert esn.generate(3000).std() == pytest.approx(series.std(), rel=0.3)


def test_the_start_up_of_new_series_is_not_scored():
    parts = np.split(eg.datasets.lorenz(3000), 3)
    assert eg.ESN(random_state=0).fit(parts[:2]).score(parts[2]) > 0.999
