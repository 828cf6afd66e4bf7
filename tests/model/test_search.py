"""ESNSearch: what it validates on, what it returns, and that it helps."""

import numpy as np
import protocols
import pytest
from catalog import model, problem
from numpy.testing import assert_array_equal

import echogate as eg

X, y = problem(600)


@pytest.mark.slow
def test_a_search_beats_the_defaults_on_unseen_data():
    def searched(X, y):
        search = eg.ESNSearch(eg.ESN(300), closed_loop=y is None, random_state=0)
        return search.fit(X, y).best_estimator_

    assert protocols.narma10(searched) <= 0.16
    assert protocols.lorenz(searched) >= 16


def test_each_loss_is_the_error_on_the_last_rows_of_a_fit_on_the_first():
    search = eg.ESNSearch(model(), 6, random_state=0).fit(X, y)
    assert len(search.trials_) == 6
    for trial in search.trials_:
        params = {name: value for name, value in trial.items() if name != "loss"}
        predicted = model().set_params(**params).fit(X[:450], y[:450]).predict(X[450:])
        assert trial["loss"] == pytest.approx(abs(predicted - y[450:]).mean() / y.std())
    assert search.best_loss_ == min(trial["loss"] for trial in search.trials_)
    refit = model().set_params(**search.best_params_).fit(X, y)
    assert_array_equal(search.predict(X), refit.predict(X))


def test_a_seed_repeats_the_search_and_the_estimator_is_untouched():
    esn = eg.ESN(20)
    first, second = (eg.ESNSearch(esn, 12, random_state=3).fit(X, y) for _ in range(2))
    assert first.trials_ == second.trials_
    assert repr(esn) == "ESN(res_size=20)"


def test_a_space_of_ones_own():
    space = {
        "res_size": (2, 60),
        "reservoir_driver": [eg.GRU(), eg.MRNN()],
        "noise": (1e-6, 1e-3, "log"),
    }
    trials = (
        eg.ESNSearch(model(), 8, space=space, random_state=0)
        .fit([X, X[:300]], [y, y[:300]])
        .trials_
    )
    for trial in trials[1:]:
        assert trial["res_size"] in range(2, 61)
        assert trial["reservoir_driver"] in space["reservoir_driver"]
        assert 1e-6 <= trial["noise"] <= 1e-3


@pytest.mark.parametrize(
    "options",
    [{"reservoir_driver": eg.GRU()}, {"reservoir": eg.simple_cycle()}, {"res_size": [9, 9]}],
    ids=str,
)
def test_the_default_space_fits_other_models(options):
    assert np.isfinite(eg.ESNSearch(model(**options), 5, random_state=0).fit(X, y).best_loss_)


def test_the_bar_and_the_plot(capsys):
    figure = eg.ESNSearch(model(), 9, random_state=0, progress=True).fit(X, y).plot()
    assert "9/9" in capsys.readouterr().err
    assert len(figure.axes[0].collections[0].get_offsets()) == 9


@pytest.mark.parametrize(
    ("search", "message"),
    [
        (eg.ESNSearch(model(), 0), "n_trials"),
        (eg.ESNSearch(model(), closed_loop=True), "feeds each output back"),
        (eg.ESNSearch(model(), space={"radius": (0, 1)}), "no parameter 'radius'"),
        (eg.ESNSearch(eg.nvar()), "pass space="),
    ],
)
def test_bad_searches(search, message):
    with pytest.raises(ValueError, match=message):
        search.fit(X, y)


def test_a_range_in_whole_numbers_of_a_real_parameter():
    search = eg.ESNSearch(model(), 5, space={"reservoir__radius": (0, 1)}, random_state=0)
    assert all(0 < trial["reservoir__radius"] < 1 for trial in search.fit(X, y).trials_[1:])


@pytest.mark.parametrize("seed", range(2))
def test_a_closed_loop_search_on_many_series_returns_a_loop_that_holds(seed):
    series = eg.datasets.rossler(4000)
    search = eg.ESNSearch(eg.ESN(200), 10, closed_loop=True, random_state=seed)
    loop = search.fit(np.split(series, 4)).best_estimator_.generate(2000, series[-300:])
    assert loop.std() == pytest.approx(series.std(), rel=0.3)


def test_the_best_parameters_give_the_best_closed_loop_again():
    series = eg.datasets.lorenz(1500)
    search = eg.ESNSearch(eg.ESN(60), 6, closed_loop=True, random_state=0).fit(series)
    again = eg.ESN(60).set_params(**search.best_params_).fit(series)
    assert_array_equal(again.generate(100), search.best_estimator_.generate(100))


@pytest.mark.parametrize("closed_loop", [False, True])
def test_a_search_in_which_every_trial_fails_says_why(closed_loop):
    exploding = model(reservoir_driver=eg.RNN("identity"), reservoir=eg.rand_sparse(50.0))
    search = eg.ESNSearch(exploding, 3, closed_loop, space={"reservoir__radius": (40, 60)})
    with pytest.raises(eg.NumericalError, match=r"all 3 trials.*overflowed"):
        search.fit(X)


@pytest.mark.parametrize("seed", [2**32, np.int64(5), np.random.RandomState(0)], ids=repr)
def test_numpy_bounds_and_any_kind_of_seed(seed):
    space = {"res_size": (np.int64(5), np.int32(9))}
    search = eg.ESNSearch(eg.ESN(5, random_state=seed), 3, random_state=seed, space=space)
    assert search.fit(X, y).trials_[-1]["res_size"] in range(5, 10)
