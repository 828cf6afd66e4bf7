"""GRNClassifier: what it learns, its labels and weights, and how it fails."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_wine
from sklearn.utils.estimator_checks import check_estimator

import echogate as eg

X = np.random.default_rng(0).normal(size=(200, 3))
Y = X.argmax(1)


def quick(**options):
    return eg.GRNClassifier(**{"max_epochs": 8, "n_networks": 2, "random_state": 0} | options)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Estimator GRNClassifier does not inherit")
def test_scikit_learn_conventions():
    check_estimator(eg.GRNClassifier(), on_skip=None)


def test_a_small_real_table():
    X, y = load_wine(return_X_y=True, as_frame=True)
    assert eg.GRNClassifier(random_state=0).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.93


def logistic_table(rows):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"dose": rng.normal(size=rows), "site": rng.choice(list("abc"), rows)})
    odds = np.exp(frame.dose + frame.site.map({"a": -3, "b": -1, "c": 0})).to_numpy()
    return frame, rng.random(rows) < odds / (1 + odds), odds


@pytest.mark.parametrize("way", ["unweighted", "class_weight", "sample_weight", "balanced"])
def test_probabilities_are_the_true_ones_with_their_odds_times_the_weights(way):
    frame, y, odds = logistic_table(6000)
    factor = {"unweighted": 1, "balanced": (~y).sum() / y.sum()}.get(way, 5)
    model = quick(class_weight={"class_weight": {True: 5}, "balanced": "balanced"}.get(way))
    model.fit(frame, y, np.where(y, 5, 1) if way == "sample_weight" else None)
    probabilities = model.predict_proba(frame)
    assert_allclose(probabilities.sum(1), 1)
    assert abs(probabilities[:, 1] - factor * odds / (1 + factor * odds)).mean() < 0.025


@pytest.mark.parametrize(
    "labels",
    [["low", "mid", "high"], [7, -2, 2**40], [True, False, False], [1.0, 3.0, 2.0]],
    ids=str,
)
def test_labels_come_back_as_given_also_from_a_file(labels, tmp_path):
    y = np.array(labels)[Y]
    model = quick(class_weight={labels[0]: 2.0}).fit(X, y)
    assert_array_equal(model.classes_, np.unique(y), strict=True)
    assert model.score(X, y) > 0.85
    model.save(tmp_path / "model")
    for other in (eg.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert other.class_weight[labels[0]] == 2
        assert_array_equal(other.predict(X), model.predict(X), strict=True)
        assert_array_equal(other.predict_proba(X), model.predict_proba(X))


def test_a_class_of_one_row_is_still_a_class():
    y = np.r_[Y[:-1], 3]
    assert quick().fit(X, y).predict_proba(X).shape == (200, 4)


def test_the_context_changes_the_classes():
    sign = np.resize([-1, 1], len(X))
    model = quick(max_epochs=60).fit(X, sign * X[:, 0] > 0, context=sign)
    assert model.score(X, -sign * X[:, 0] > 0, context=-sign) > 0.9


@pytest.mark.parametrize(
    ("options", "data", "message"),
    [
        ({}, (X, X[:, 0]), "y is continuous. GRNRegressor predicts numbers"),
        ({}, (X, 0 * Y), "only one class"),
        ({}, (X, Y, Y == 1), "only one class with any weight"),
        ({}, (X, [None, *Y[1:]]), "no label for sample 0"),
        ({}, (X, Y[1:]), "X has 200 rows, but y has 199"),
        ({}, (X, Y, Y - 1), "sample_weight is negative"),
        ({"class_weight": {"cat": 2}}, (X, Y), r"names \['cat'\], which y does not hold"),
        ({"class_weight": {0: -1}}, (X, Y), "class_weight must"),
        ({"n_networks": 0}, (X, Y), "n_networks must be between 1"),
        ({"embedding_size": 1}, (X, Y), "embedding_size must be at least 2"),
    ],
)
def test_a_failed_fit_names_its_cause_and_keeps_the_earlier_one(options, data, message):
    model = quick().fit(X, Y)
    before = model.predict(X)
    with pytest.raises(ValueError, match=message):
        model.set_params(**options).fit(*data)
    assert_array_equal(model.predict(X), before)
