"""GRNRegressor: what it learns, its conventions, and how it fails."""

import copy
import pickle
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_limits

import echogate as eg

X, Y = make_friedman1(300, 5, random_state=0)


def quick(**options):
    return eg.GRNRegressor(**{"hidden_size": 8, "max_epochs": 6, "random_state": 0} | options)


@pytest.mark.filterwarnings("ignore:Estimator GRNRegressor does not inherit")
@pytest.mark.slow
def test_scikit_learn_conventions():
    check_estimator(eg.GRNRegressor(), on_skip=None)


def test_beats_boosted_trees_on_a_smooth_function():
    X, y = make_friedman1(3000, noise=1, random_state=1)
    model = eg.GRNRegressor(random_state=0).fit(X[:2000], y[:2000])
    with threadpool_limits(1):
        trees = HistGradientBoostingRegressor(random_state=0).fit(X[:2000], y[:2000])
    assert model.score(X[2000:], y[2000:]) > trees.score(X[2000:], y[2000:]) > 0.85


def test_the_context_changes_the_function():
    sign = np.resize([-1, 1], len(X))
    y = sign * X[:, 0]
    model = eg.GRNRegressor(random_state=0).fit(X, y, context=sign)
    assert model.score(X, y, sign) > 0.98
    assert model.score(X, -y, -sign) > 0.9
    with pytest.raises(ValueError, match="expected a context of 1 columns, as in fit, got none"):
        model.predict(X)
    with pytest.raises(ValueError, match="no context is expected"):
        quick().fit(X, y).predict(X, sign)


def test_each_loss_learns_its_statistic():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (6000, 1))
    y = x[:, 0] + rng.lognormal(size=len(x))
    levels = [0.1, 0.5, 0.8]
    for options, offset in [
        ({}, np.exp(0.5)),
        ({"loss": "absolute"}, 1),
        (
            {"loss": "quantile", "quantiles": levels},
            np.exp([NormalDist().inv_cdf(q) for q in levels]),
        ),
    ]:
        predicted = quick(max_epochs=20, validation_fraction=0, **options).fit(x, y).predict(x)
        np.testing.assert_allclose((predicted.T - x[:, 0]).mean(-1), offset, atol=0.08)


def test_shapes_follow_y_and_quantiles_never_cross():
    two = np.c_[Y, 1000 - Y]
    assert quick().fit(X, Y).predict(X).shape == (300,)
    assert quick().fit(X, Y[:, None]).predict(X).shape == (300, 1)
    assert quick(loss="quantile", quantiles=0.9).fit(X, Y).predict(X).shape == (300,)
    model = quick(loss="quantile", quantiles=[0.49, 0.5, 0.51], max_epochs=40).fit(X, two)
    assert model.predict(X).shape == (300, 2, 3)
    assert (np.diff(model.predict(5 * X)) >= 0).all()
    assert model.score(X, two) > 0.7


def test_early_stopping_keeps_the_best_epoch():
    noise = np.random.default_rng(0).standard_normal(len(X))
    options = {"hidden_size": 32, "max_epochs": 300, "validation_fraction": 0.3}
    model = quick(patience=12, **options).fit(X, noise)
    held_out = model.history_["validation_loss"]
    assert model.best_epoch_ == held_out.argmin()
    assert len(model.history_["loss"]) == len(held_out) == model.best_epoch_ + 1 + 12 + 3

    unstopped = quick(patience=None, **options).fit(X, noise)
    assert len(unstopped.history_["loss"]) == 300
    assert unstopped.history_["loss"][-1] < 0.2  # it went on to learn the noise by heart,
    assert unstopped.score(X, noise) < 0.2  # but those are not the weights that were kept


OPTIONS = [
    {"hidden_size": 9},
    {"n_blocks": 1},
    {"dropout": 0.2},
    {"norm": "batch"},
    {"norm": None},
    {"loss": "absolute"},
    {"loss": "quantile", "quantiles": 0.7},
    {"embedding_size": 5},
    {"n_bins": 9},
    {"n_networks": 1},
    {"max_epochs": 7},
    {"batch_size": 1},
    {"learning_rate": 0.1},
    {"weight_decay": 0.5},
    {"max_grad_norm": 1e-3},
    {"validation_fraction": 0.0},
    {"standardize": False},
    {"dtype": "float64"},
    {"random_state": 1},
]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_each_option_takes_effect_and_survives_a_round_trip(options, tmp_path):
    model = quick().fit(X, Y)
    before = model.predict(X)
    np.testing.assert_array_equal(model.set_params(**options).predict(X), before)
    after = model.fit(X, Y).predict(X)
    assert not np.array_equal(after, before)
    model.save(tmp_path / "model")
    for other in (
        eg.load(tmp_path / "model"),
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
    ):
        assert other.get_params() == model.get_params()
        np.testing.assert_array_equal(other.predict(X), after)
        np.testing.assert_array_equal(other.history_["loss"], model.history_["loss"])


def test_batch_norm_copes_with_a_last_batch_of_one_row():
    model = quick(norm="batch", validation_fraction=0).fit(X[:65], Y[:65])
    assert np.isfinite(model.predict(X[:1])).all()


def test_threads_change_nothing():
    X, y = make_friedman1(3000, random_state=0)
    options = {"hidden_size": 64, "batch_size": 1000, "max_epochs": 2, "dropout": 0.1}
    expected = quick(n_threads=1, **options).fit(X, y).predict(X)
    model = quick(n_threads=3, **options).fit(X, y)
    with ThreadPoolExecutor(3) as pool:
        for predicted in pool.map(model.predict, [X] * 6):
            np.testing.assert_array_equal(predicted, expected)


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_units_and_constant_columns_do_not_matter(scale):
    wide = np.c_[X, np.full(len(X), 0.1)]
    expected = quick(dtype="float64").fit(wide, Y).predict(wide)
    scaled = quick(dtype="float64").fit(scale * wide, Y / scale).predict(scale * wide)
    np.testing.assert_allclose(scaled * scale, expected, rtol=1e-8)


def test_columns_are_matched_by_name():
    frame, context = (
        pd.DataFrame(X[:, :3], columns=list("abc")),
        pd.DataFrame(X[:, 3:], columns=list("de")),
    )
    model = quick().fit(frame, pd.Series(Y), context)
    assert list(model.feature_names_in_) == list("abc")
    np.testing.assert_array_equal(
        model.predict(frame[list("cab")], context[list("ed")]), model.predict(X[:, :3], X[:, 3:])
    )
    with pytest.raises(ValueError, match=r"missing \['b'\], unexpected \['z'\]"):
        model.predict(frame.rename(columns={"b": "z"}), context)


def spoiled(array, value):
    array = array.copy()
    array[7] = value
    return array


@pytest.mark.parametrize(
    ("options", "data", "error", "message"),
    [
        ({}, (X.T, Y), ValueError, "transpose"),
        ({}, (X, spoiled(Y, np.nan)), ValueError, "y contains NaN at row 7"),
        ({}, (X, spoiled(Y, 1e12)), ValueError, "y has an outlier at row 7"),
        ({}, (X, Y, Y[1:]), ValueError, "X has 300 rows, but context has 299"),
        ({}, (X, X[:, :, None]), ValueError, r"y must have shape .* got \(300, 5, 1\)"),
        ({"standardize": False}, (X, 1e150 * Y), ValueError, "y .*too large for float32"),
        ({"learning_rate": 1e3}, (X, Y), eg.NumericalError, "diverged.*lower learning_rate"),
        ({"learning_rate": 1e30}, (X, Y), eg.NumericalError, "diverged.*lower learning_rate"),
        ({"quantiles": 0.5}, (X, Y), ValueError, "the loss is not 'quantile'"),
        ({"loss": "quantile"}, (X, Y), ValueError, "needs quantiles"),
        ({"loss": "quantile", "quantiles": [0.9, 0.1]}, (X, Y), ValueError, "must increase"),
        ({"norm": "batch", "batch_size": 1}, (X, Y), ValueError, "at least 2 rows"),
        ({"validation_fraction": 1}, (X, Y), ValueError, "validation_fraction"),
        ({"progress": "yes"}, (X, Y), ValueError, "progress must be"),
        ({"hidden_size": 10**7}, (X, Y), MemoryError, r"needs \d+ bytes"),
    ],
)
def test_a_failed_fit_names_its_cause_and_keeps_the_earlier_one(options, data, error, message):
    model = quick().fit(X, Y)
    before = model.predict(X)
    with pytest.raises(error, match=message):
        model.set_params(**options).fit(*data)
    np.testing.assert_array_equal(model.predict(X), before)


def test_far_beyond_the_training_data_predictions_level_off_and_a_context_is_refused():
    model = quick().fit(X, Y, Y)
    far, further = (model.predict(spoiled(X, value), Y)[7] for value in (1e3, 1e300))
    assert far == pytest.approx(further, rel=1e-4)
    with pytest.raises(ValueError, match="context at row 7, column 0 is too large for float32"):
        model.predict(X, spoiled(Y, 1e150))


def test_ctrl_c_stops_a_fit_and_keeps_the_earlier_one():
    model = quick().fit(X, Y)
    before = model.predict(X)
    model.set_params(max_epochs=10**9, patience=None, progress=False)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, Y)
    np.testing.assert_array_equal(model.predict(X), before)


def test_progress_bar(capsys, monkeypatch):
    quick().fit(X, Y)
    assert capsys.readouterr().err == ""
    quick(progress=True).fit(X, Y)
    assert "6/6" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "tqdm.auto", None)
    with pytest.raises(ImportError, match=r"\[progress\] extra"):
        quick(progress=True).fit(X, Y)


@pytest.mark.parametrize(
    "damage",
    [
        lambda record: record["inputs"].update(scale=np.ones(2)),
        lambda record: record["targets"].update(scale=np.zeros(1)),
        lambda record: record["options"].update(loss="quantile", quantiles=[0.1, 0.9]),
        lambda record: record["network"][0]["options"].update(n_blocks=10**12),
        lambda record: record["network"][1].update(over_time=True),
        lambda record: record["network"].clear(),
        lambda record: record["columns"].pop(),
        lambda record: record["columns"][0]["knots"].reverse(),
        lambda record: record.update(offsets=np.zeros(2)),
        lambda record: record["schema"].update(input_names=["a"]),
        lambda record: record.pop("network"),
    ],
)
def test_a_file_that_contradicts_itself_is_refused(damage, tmp_path):
    quick().fit(X, Y).save(tmp_path / "model")
    record = eg._core.read_model_file(tmp_path / "model")
    damage(record)
    eg._core.write_model_file(tmp_path / "model", record)
    with pytest.raises(eg.FormatError):
        eg.load(tmp_path / "model")
