"""Files saved with trainable=False."""

import numpy as np
import pytest
from catalog import OPTIONS, QUICK_GRN, model, problem
from numpy.testing import assert_array_equal

import echogate as eg

X, y = problem()


def reloaded(esn, path):
    esn.save(path, trainable=False)
    return eg.load(path)


@pytest.mark.parametrize(
    "options",
    [OPTIONS[name] for name in ("defaults", "NVAR", "everything", "ensemble=3")]
    + [{"readout": eg.LMS()}, {"readout": eg.GRNReadout(**QUICK_GRN)}],
)
def test_it_predicts_the_same_bits_on_familiar_and_novel_rows(options, tmp_path):
    esn = model(**options).fit(X, y)
    rows = np.vstack([X[:30], 3 * X[:30]])
    assert_array_equal(reloaded(esn, tmp_path / "model").predict(rows), esn.predict(rows))


@pytest.mark.slow
def test_a_default_model_is_under_200_kb(tmp_path):
    flow = eg.datasets.lorenz(
        3000
    )  # three columns, and clean enough for the guard's longest ladder
    esn = eg.ESN(random_state=0).fit(flow)
    loaded = reloaded(esn, tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 200_000
    assert_array_equal(loaded.generate(100), esn.generate(100))
    assert_array_equal(loaded.novelty(flow[:50]), esn.novelty(flow[:50]))


def test_it_holds_none_of_the_rows_that_partial_fit_kept(tmp_path):
    esn = model().partial_fit(X, y)
    for trainable in (True, False):
        esn.save(tmp_path / "model", trainable=trainable)
        assert (X[100:102].tobytes() in (tmp_path / "model").read_bytes()) == trainable


def test_it_refuses_to_learn_more_but_can_be_fitted_anew(tmp_path):
    ridge = reloaded(model().fit(X, y), tmp_path / "ridge")
    ridge.save(tmp_path / "again")
    stream = reloaded(model(readout=eg.RLS()).fit(X, y), tmp_path / "rls").stream()
    stream.step(X[0])
    for learn in (
        lambda: ridge.partial_fit(X, y),
        lambda: ridge.with_penalty(1.0),
        lambda: eg.load(tmp_path / "again").partial_fit(X, y),
        lambda: stream.learn(y[0]),
    ):
        with pytest.raises(ValueError, match="trainable=False"):
            learn()
    expected = model().fit(X, y).partial_fit(X, y).predict(X)
    assert_array_equal(ridge.fit(X, y).partial_fit(X, y).predict(X), expected)
