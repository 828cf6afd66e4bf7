"""Options: scikit-learn's conventions, that each has an effect, and that bad ones are refused."""

import re

import numpy as np
import pytest
from catalog import OPTIONS, model, problem
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import echogate as eg

X, y = problem()


@pytest.mark.slow
def test_every_option_changes_the_result_of_a_refit():
    esn, seen = model(), {}
    for name, options in OPTIONS.items():
        esn.set_params(**model(**options).get_params(deep=False))
        result = esn.fit(X, y).predict(X)
        assert_array_equal(result, model(**options).fit(X, y).predict(X))
        assert seen.setdefault(result.tobytes(), name) == name


def test_clone_pipeline_and_grid_search():
    esn = model(reservoir_driver=eg.GRU())
    assert_array_equal(clone(esn).fit(X, y).predict(X), esn.fit(X, y).predict(X))
    with pytest.raises(eg.NotFittedError):
        clone(esn).predict(X)

    grid = {"esn__reservoir__radius": [0.0, 0.5], "esn__readout__reg": [1e-6, 1e6]}
    search = GridSearchCV(make_pipeline(MinMaxScaler(), model()), grid, cv=TimeSeriesSplit(3))
    search.fit(X, np.roll(X[:, 0], 1))
    assert search.best_params_ == {"esn__reservoir__radius": 0.5, "esn__readout__reg": 1e-6}
    assert search.best_score_ > 0.9


def test_a_nested_change_does_not_reach_other_models():
    shared = eg.rand_sparse(0.7)
    first, second = model(reservoir=shared), model(reservoir=shared)
    first.set_params(reservoir__radius=0.2)
    assert (first.reservoir.radius, second.reservoir.radius) == (0.2, 0.7)


def test_no_seed_gives_fresh_weights():
    first, second = (eg.ESN(10).fit(X, y).weights_["W"] for _ in range(2))
    assert not np.array_equal(first, second)


BAD_OPTIONS = [
    ({"res_size": -1}, "res_size"),
    ({"res_size": 2.5}, "res_size"),
    ({"res_size": [10, 0]}, "res_size"),
    ({"res_size": 0, "states_type": eg.StandardStates()}, "ExtendedStates"),
    ({"res_size": 0, "noise": 0.1}, "noise needs a reservoir"),
    ({"res_size": 0, "reservoir_driver": eg.GRU()}, "reservoir_driver"),
    ({"res_size": 0, "feedback": eg.scaled_rand()}, "feedback"),
    ({"res_size": [5, 5], "reservoir_driver": [eg.RNN()] * 3}, "reservoir_driver"),
    ({"washout": -1}, "washout"),
    ({"washout": 400}, "washout is 400"),
    ({"washout": "some"}, "washout"),
    ({"noise": -1}, "noise"),
    ({"ensemble": 0}, "ensemble"),
    ({"n_threads": 0}, "n_threads"),
    ({"dtype": "int32"}, "dtype"),
    ({"wiring": "wide"}, "wiring"),
    ({"reservoir": eg.rand_sparse(-1)}, "radius"),
    ({"reservoir": eg.rand_sparse(np.nan)}, "radius"),
    ({"reservoir": eg.rand_sparse(0.9, 1.5)}, "density"),
    ({"reservoir": eg.rand_sparse(distribution="cauchy")}, "distribution"),
    ({"reservoir": eg.rand_sparse}, "call it"),
    ({"reservoir": eg.small_world(neighbors=50)}, "neighbors"),
    ({"reservoir": eg.cycle_jumps(jump_size=1)}, "jump_size"),
    ({"reservoir": np.ones((3, 3))}, "24"),
    ({"reservoir": np.full((24, 24), np.nan)}, "finite|NaN"),
    ({"input_layer": eg.rand_sparse()}, "square"),
    ({"input_layer": eg.scaled_rand([1, 2, 3])}, "scaling"),
    ({"reservoir_driver": eg.RNN("tan")}, "tanh"),
    ({"reservoir_driver": eg.RNN("tanh", 0)}, "leaky_coefficient"),
    ({"reservoir_driver": eg.RNN("tanh", 1.5)}, "leaky_coefficient"),
    ({"reservoir_driver": eg.RNN("tanh", [0.5, 0.5])}, "leaky_coefficient"),
    ({"reservoir_driver": eg.RNN(lambda a: a[:2])}, "returned 2 values"),
    ({"reservoir_driver": eg.MRNN(["tanh"], 0.9, [1, 2])}, "scaling_factor"),
    ({"reservoir_driver": eg.GRU(variant="type4")}, "variant"),
    ({"reservoir_driver": eg.GRU(("tanh",))}, "3 entries"),
    ({"reservoir_driver": eg.ES2N(proximity=0)}, "proximity"),
    ({"reservoir_driver": eg.EulerSN(step_size=0)}, "step_size"),
    ({"states_type": eg.Delays(0)}, "count"),
    ({"states_type": eg.Polynomial(1)}, "order"),
    ({"readout": eg.StandardRidge(-1)}, "reg"),
    ({"readout": eg.RLS(1.5)}, "forgetting"),
    ({"readout": eg.LMS(0)}, "learning_rate"),
    ({"readout": eg.RNN()}, "readout"),
]


@pytest.mark.parametrize(("options", "message"), BAD_OPTIONS, ids=str)
def test_a_bad_option_is_named_and_the_earlier_fit_stays(options, message):
    esn = model().fit(X, y)
    expected = esn.predict(X)
    with pytest.raises((ValueError, TypeError), match=message):
        esn.set_params(**options).fit(X, y)
    assert_array_equal(esn.set_params(n_threads=None).predict(X), expected)


@pytest.mark.parametrize(
    ("make", "keyword", "ours"),
    [
        (eg.ESN, "spectral_radius", "reservoir=rand_sparse(radius=...)"),
        (eg.ESN, "radius", "reservoir=rand_sparse(radius=...)"),
        (eg.ESN, "lr", "reservoir_driver=RNN(leaky_coefficient=...)"),
        (eg.ESN, "ridge", "readout=StandardRidge(reg=...)"),
        (eg.ESNClassifier, "ridge", "reg"),
        (eg.nvar, "warmup", "washout"),
        (eg.RNN, "lr", "leaky_coefficient"),
        (eg.rand_sparse, "sr", "radius"),
        (eg.GRNRegressor, "lr", "learning_rate"),
    ],
)
def test_another_librarys_keyword_gets_our_name(make, keyword, ours):
    message = re.escape(f"no parameter {keyword!r}: use {ours}") + "$"
    with pytest.raises(TypeError, match=message):
        make(**{keyword: 0.5})
    with pytest.raises(ValueError, match=message):
        make().set_params(**{keyword: 0.5})


def test_an_unknown_keyword_is_named():
    with pytest.raises(TypeError, match="colour"):
        eg.ESN(colour=1)
    with pytest.raises(ValueError, match=r"no parameter 'colour': it has radius"):
        model().set_params(reservoir__colour=1)


def test_a_subclass_may_take_another_librarys_keyword():
    class Leaky(eg.ESN):
        def __init__(self, lr):
            super().__init__(reservoir_driver=eg.RNN("tanh", lr))

    assert Leaky(lr=0.5).reservoir_driver.leaky_coefficient == 0.5


BAD_CALLS = [
    (lambda: model().fit(X[:0], y[:0]), "X is empty"),
    (lambda: model().fit([]), "empty"),
    (lambda: model().fit(X, y[:-1]), "400 rows, but y has 399"),
    (lambda: model().fit([X, X], [y]), "2 series, but y has 1"),
    (lambda: model().fit([X, X[:, :1]], [y, y]), r"X\[1\] has 1 columns"),
    (lambda: model().fit(np.ones((2, 2, 2, 2))), "shape"),
    (lambda: model().fit(X, np.full(400, np.nan)), "no row to fit"),
    (lambda: model().fit(X, np.full(400, np.inf)), "y contains infinity"),
    (lambda: model().fit(X, y, sample_weight=-y), "negative at row 0"),
    (lambda: model().fit(X, y, context=[1.0]), "takes no context"),
    (lambda: model(readout=eg.GRNReadout()).partial_fit(X, y), "cannot learn in parts"),
    (lambda: model(feedback=eg.scaled_rand()).fit(X, y * np.resize([1, np.nan], 400)), "fed back"),
    (lambda: model().fit(X).predict(100), r"generate\(100\)"),
    (lambda: model().fit(X, y).predict(X[:, :1]), "1 columns, but 2"),
    (lambda: model().fit(X, y).predict(X, initial_state=np.ones(3)), "initial_state"),
    (lambda: model().fit(X, y).generate(5), "1 outputs and 2 inputs"),
    (lambda: model().fit(X, y).generate(5, exogenous=y[:3]), "3 rows for 5 steps"),
    (lambda: model().fit(X).generate(-1), "negative"),
    (lambda: model().predict(X), "not fitted"),
    (lambda: model().generate(5), "not fitted"),
    (lambda: model().stream(), "not fitted"),
    (lambda: model().save("never written"), "not fitted"),
]


@pytest.mark.parametrize(("call", "message"), BAD_CALLS, ids=[case[1] for case in BAD_CALLS])
def test_a_bad_call_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_reservoir_that_overflows_says_so():
    esn = model(reservoir_driver=eg.RNN("identity"), reservoir=eg.rand_sparse(50))
    with pytest.raises(eg.NumericalError, match="radius"):
        esn.fit(X, y)


@pytest.mark.parametrize(
    "estimator",
    [
        eg.ESN(5_000_000),
        eg.ESN(5_000_000, reservoir=eg.orthogonal(), readout=eg.LMS()),
        eg.nvar(delays=200, order=4),
        eg.nvar(delays=200, order=4, readout=eg.LMS()),
        eg.nvar(delays=300, order=40),
        eg.GRNRegressor(5_000_000),
    ],
    ids=str,
)
def test_what_is_too_large_for_memory_is_refused_with_its_size(estimator):
    with pytest.raises(MemoryError, match=r"\d+ bytes"):
        estimator.fit(X, y)


def test_features_that_overflow_say_so():
    with pytest.raises(eg.NumericalError, match="step 1"):
        eg.nvar().fit(y).transform([1, 1e200, 1, 1, 1], features=True)
