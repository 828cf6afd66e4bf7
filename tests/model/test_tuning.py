"""A fit that chooses its own settings."""

import copy

import numpy as np
import pytest
from catalog import QUICK_GRN, model, problem
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

import echogate as eg
from echogate.distributed import fit_esn

LORENZ = eg.datasets.lorenz(3000)
RELEASE_0_1 = {
    "reservoir_driver": eg.RNN(),
    "reservoir": eg.rand_sparse(0.8),
    "input_layer": eg.scaled_rand(0.12),
    "bias": eg.scaled_rand(0.6),
    "feedback": None,
}


def ringing_plant(steps, seed=0):
    """A lightly damped spring that stiffens: it rings for longer than a reservoir remembers."""
    u, y = np.random.default_rng(seed).normal(size=steps), np.zeros(steps)
    for t in range(2, steps):
        y[t] = 1.5 * y[t - 1] - 0.97 * y[t - 2] - 0.1 * np.tanh(y[t - 1]) ** 3 + 0.1 * u[t - 1]
    return u, y


U, Y = ringing_plant(4000)


@pytest.fixture(scope="module")
def plant():
    return eg.ESN(150, random_state=0).fit(U[:3000], Y[:3000])


def test_a_ringing_plant_gets_feedback_and_settles_from_a_cold_start(plant):
    assert plant.settings_["feedback"] is not None
    u, y = ringing_plant(1500, seed=1)
    untuned = eg.ESN(150, tune=False, random_state=0).fit(U[:3000], Y[:3000])
    error = eg.metrics.nrmse(y[500:], plant.predict(u)[500:])
    assert error < min(0.05, eg.metrics.nrmse(y[500:], untuned.predict(u)[500:]) / 10)


def test_initial_outputs_are_heard_in_place_of_the_models(plant):
    u, y = U[3300:3500], Y[3300:3500]
    settled = plant.predict(u, initial_outputs=y[:50])
    stream, forced = plant.stream(), []
    for step, value in enumerate(u):
        forced.append(stream.step(value))
        if step < 50:
            stream.force(y[step])
    assert_allclose(settled, forced, atol=1e-9)
    assert abs(settled - y)[50:80].max() < abs(plant.predict(u) - y)[50:80].max() / 2
    plain = model(feedback=None).fit(U, Y)
    assert_array_equal(plain.predict(u, initial_outputs=y[:50]), plain.predict(u))


def test_chosen_feedback_fails_no_documented_call(plant):
    gaps = np.where(np.arange(1000) % 97 == 0, np.nan, Y[3000:])
    gaps[-1] = np.nan
    later = copy.copy(plant).partial_fit(U[3000:], gaps)
    assert eg.metrics.nrmse(Y[300:], later.predict(U)[300:]) < 0.05
    states = plant.transform(U[:50])
    assert states.shape == (50, 150)
    plant.predict(U[:50], initial_state=states[-1])
    plant.stream().state = states[-1]
    assert eg.diagnostics.memory_capacity(plant, 20, 1000).by_delay.shape == (20,)


@pytest.mark.parametrize(
    "missing", [slice(50, None, 23), slice(1000, 1400), slice(2000, None), slice(2400)], ids=str
)
def test_gaps_in_a_plants_record_do_not_cost_it_feedback(missing):
    y = Y[:3000].copy()
    y[missing] = np.nan
    esn = eg.ESN(100, random_state=0).fit(U[:3000], y)
    simulated = esn.predict(U[3000:], initial_outputs=Y[3000:3050])
    assert eg.metrics.nrmse(Y[3050:], simulated[50:]) < 0.05
    again = eg.ESN(100, random_state=0).set_params(**esn.settings_).fit(U[:3000], y)
    assert_array_equal(again.predict(U), esn.predict(U))


def test_tuning_holds_out_rows_that_have_weight():
    esn = eg.ESN(100, random_state=0).fit(U, Y, sample_weight=np.arange(4000) < 3000)
    assert eg.metrics.nrmse(Y[3000:], esn.predict(U, initial_state=0)[3000:]) < 0.05


def test_outputs_that_are_seldom_measured_are_not_fed_back():
    seldom = np.where(np.arange(4000) % 4 == 0, Y, np.nan)
    assert model().fit(U, seldom).settings_["feedback"] is None


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"random_state": None},
        {"reservoir_driver": eg.GRU()},
        {"reservoir_driver": eg.MRNN(), "ensemble": 2},
        {"res_size": [70, 60], "tune": True, "bias": [eg.zeros(), eg.scaled_rand("auto")]},
        {"res_size": 120, "reservoir_driver": eg.RNN("tanh", [0.9] * 120)},
        {"readout": eg.GRNReadout(**QUICK_GRN)},
        {"tune": True, "readout": eg.RLS()},
    ],
    ids=lambda options: ",".join(options),
)
@pytest.mark.parametrize("data", [(LORENZ[:800],), (U[:800], Y[:800])], ids=["loop", "driven"])
def test_the_settings_give_the_same_model_again(options, data, tmp_path):
    esn = model(**options).fit(*data)
    assert esn.report_["candidates"] > 5
    again = model(**options).set_params(**esn.settings_).fit(*data)
    assert_array_equal(again.predict(data[0]), esn.predict(data[0]))
    esn.save(tmp_path / "model")
    assert repr(eg.load(tmp_path / "model").settings_) == repr(esn.settings_)


@pytest.mark.parametrize(
    "options",
    [{"tune": False}, {"readout": eg.StandardRidge(1e-4)}, {"bias": eg.scaled_rand(0.6)}],
    ids=str,
)
def test_untuned_auto_is_release_0_1s_value(options):
    esn = model(**options).fit(U, Y)
    assert esn.report_["candidates"] == 0
    assert_array_equal(esn.predict(U), model(**RELEASE_0_1 | options).fit(U, Y).predict(U))


def test_tuning_leaves_given_settings_alone():
    esn = model(tune=True, reservoir=eg.rand_sparse(0.33), feedback=None).fit(U, Y)
    assert abs(np.linalg.eigvals(esn.weights_["W"])).max() == pytest.approx(0.33)
    assert "W_fb" not in esn.weights_
    assert esn.report_["candidates"] > 5


def test_results_depend_on_the_seed_alone():
    one, four = (eg.ESN(120, n_threads=n, random_state=3).fit(LORENZ) for n in (1, 4))
    assert_array_equal(one.generate(200), four.generate(200))


def test_with_penalty_keeps_the_chosen_weights(plant):
    solved = plant.with_penalty(1e-5)
    refitted = copy.copy(solved).fit(U[:3000], Y[:3000])
    assert_allclose(solved.predict(U), refitted.predict(U), atol=1e-6)


def test_nested_names_work_in_a_grid_search():
    grid = {"reservoir__radius": [0.1, 0.9], "reservoir_driver__leaky_coefficient": [1.0]}
    search = GridSearchCV(model(), grid, cv=TimeSeriesSplit(2)).fit(U, Y)
    assert search.best_params_["reservoir__radius"] == 0.9


def test_partial_fit_tunes_once_and_then_equals_a_fit_with_those_settings():
    X, y = problem(3000)
    esn = model(standardize=False).partial_fit(X[:1200], y[:1200])
    settings = esn.settings_
    assert repr(settings) == repr(model(standardize=False).fit(X[:1200], y[:1200]).settings_)
    assert repr(esn.partial_fit(X[1200:], y[1200:]).settings_) == repr(settings)
    whole = model(standardize=False).set_params(**settings).fit(X, y)
    assert_allclose(esn.predict(X[:500]), whole.predict(X[:500]), atol=1e-3)


def test_dask_tunes_on_the_same_sample_as_a_local_fit():
    u, y = (np.split(part, [9000, 9700, 10_000, 21_000]) for part in ringing_plant(25_000))
    local = model().fit(u, y)
    spread = fit_esn(model(), [u[:1], u[1:4], u[4:]], [y[:1], y[1:4], y[4:]])
    assert spread.settings_["reservoir__radius"] == local.settings_["reservoir__radius"]
    assert_allclose(spread.predict(U)[300:], local.predict(U)[300:], atol=1e-5)


def test_many_outputs_are_tuned_on_some_of_them():
    u, y = eg.datasets.narma(4000)
    Y = np.column_stack([np.roll(y, k % 7) * (1 + k) for k in range(300)])
    tuned, fixed = (
        eg.ESN(100, tune=tune, random_state=0).fit(u[:3000], Y[:3000]) for tune in (True, False)
    )
    errors = [eg.metrics.nrmse(Y[3000:], esn.predict(u[3000:])) for esn in (tuned, fixed)]
    assert errors[0] < 0.9 * errors[1]


def test_columns_that_mean_nothing_are_turned_down():
    u, y = eg.datasets.narma(6000)
    X = np.c_[u, np.eye(24)[np.random.default_rng(0).integers(0, 24, 6000)]]
    assert eg.ESN(300, random_state=0).fit(X[:4000], y[:4000]).score(X[4000:], y[4000:]) > 0.85


@pytest.mark.parametrize(
    "series",
    [
        eg.datasets.rossler(5000, dt=0.25),
        eg.datasets.lorenz(5000, dt=0.1),
        eg.datasets.lorenz(5000)[:, 0],
        eg.datasets.five_sines(5000),
    ],
    ids=["coarse Rossler", "coarse Lorenz", "one column", "five sines"],
)
def test_loops_that_fixed_settings_lose_run_soundly(series):
    loop = eg.ESN(300, random_state=1).fit(series).generate(2000)
    assert (abs(loop - series.mean(0)) < 1.5 * np.ptp(series, 0)).all()
    assert (loop[1000:].std(0) > 0.3 * series.std(0)).all()


def test_auto_outside_an_esns_slot_is_refused():
    with pytest.raises(ValueError, match="radius must be a number"):
        model(reservoir_driver=eg.GRU(reservoir=eg.rand_sparse("auto"))).fit(U, Y)


def test_gaps_and_outliers_in_fed_back_outputs_are_bridged(plant):
    gaps = np.where(np.arange(1000) % 4 == 0, np.nan, Y[3000:])
    later = copy.copy(plant).partial_fit(U[3000:], gaps)
    assert later.report_["rows"] == plant.report_["rows"] + 750
    assert eg.metrics.nrmse(Y[300:], later.predict(U)[300:]) < 0.05
    broken, weights = np.r_[Y[:2999], -9999], np.arange(3000) < 2999
    again = copy.copy(plant).set_params(**plant.settings_)
    assert abs(again.fit(U[:3000], broken, sample_weight=weights).state_[-1]) < 5


def test_a_whole_slot_may_be_auto():
    esn = model(reservoir="auto", input_layer="auto", bias="auto").fit(U, Y)
    assert_array_equal(esn.predict(U), model().fit(U, Y).predict(U))
    assert_array_equal(model().set_params(**esn.settings_).fit(U, Y).predict(U), esn.predict(U))
