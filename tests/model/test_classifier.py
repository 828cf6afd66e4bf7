"""ESNClassifier: against plain ridge on pooled states, and on labels as they come."""

import pickle

import numpy as np
import pandas as pd
import plain
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score

import echogate as eg
from echogate import _core
from echogate._slots import from_csr


def waves(count, seed=0, noise=0.3):
    """Noisy waves of three frequencies, of unequal length."""
    rng = np.random.default_rng(seed)
    classes = np.arange(count) % 3
    times = [np.arange(rng.integers(15, 40))[:, None] + rng.uniform(0, 50, 2) for _ in classes]
    clean = [np.sin((0.3 + 0.4 * k) * t) for k, t in zip(classes, times, strict=True)]
    return [wave + noise * rng.normal(size=wave.shape) for wave in clean], classes


X, y = waves(90)


def classifier(**options):
    return eg.ESNClassifier(**{"res_size": 40, "random_state": 0, **options})


@pytest.mark.parametrize("pooling", ["mean", "last"])
@pytest.mark.parametrize("bidirectional", [False, True])
def test_scores_are_ridge_on_pooled_plain_features(pooling, bidirectional, tmp_path):
    weights = np.linspace(0.5, 2, len(y))
    model = classifier(pooling=pooling, bidirectional=bidirectional, reg=0.1, standardize=False)
    model.fit(X, y, weights).save(tmp_path / "model")
    w = _core.read_model_file(tmp_path / "model")["layers"][0]
    twin = eg.ESN(
        40,
        reservoir_driver=eg.RNN("tanh", 0.5),
        reservoir=from_csr(w["W"]),
        input_layer=from_csr(w["W_in"]),
        bias=from_csr(w["b"]),
    ).fit(X)

    def pooled(sequence):
        runs = [plain.features(twin, sequence[::way]) for way in (1, -1)[: 1 + bidirectional]]
        return np.hstack([run.mean(axis=0) if pooling == "mean" else run[-1] for run in runs])

    F = np.array([pooled(sequence) for sequence in X])
    assert_allclose(model.transform(X), F, atol=1e-12)
    scores = plain.ridge(F, np.eye(3)[y], 0.1, weights=weights)(F)
    assert_allclose(model.decision_function(X), scores, atol=1e-8)
    for other in (eg.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(other.predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize(
    "given",
    [
        {"reservoir_driver": eg.RNN("tanh", 0.5)},
        {"reservoir": eg.rand_sparse(0.8)},
        {"input_layer": eg.scaled_rand(0.35)},
        {"bias": eg.scaled_rand(0.6)},
        {"states_type": eg.ExtendedStates()},
        {"reservoir_driver__leaky_coefficient": 0.5, "reservoir__radius": 0.8},
        {"input_layer__scaling": 0.35, "bias__scaling": 0.6},
    ],
    ids=str,
)
def test_a_given_reservoir_is_pooled_by_its_mean(given):
    expected = classifier(pooling="mean").fit(X, y).transform(X)
    assert expected.shape == (90, 42)
    assert_array_equal(classifier().set_params(**given).fit(X, y).transform(X), expected)


def test_no_stages_mean_the_states_alone(tmp_path):
    model = classifier(states_type=[]).fit(X, y)
    assert model.transform(X).shape == (90, 40)
    model.save(tmp_path / "model")
    record = _core.read_model_file(tmp_path / "model")
    record["options"] |= {"states_type": [], "pooling": "mean"}  # as release 0.1 wrote it
    del record["dilated"]
    _core.write_model_file(tmp_path / "model", record)
    loaded = eg.load(tmp_path / "model")
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert_array_equal(loaded.fit(X, y).predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 1.0, 1: 3.0, 2: 0.5}], ids=str)
def test_a_file_keeps_the_parameters(class_weight, tmp_path):
    model = eg.ESNClassifier(class_weight=class_weight, channels_first=True, random_state=0)
    turned = [sequence.T for sequence in X]
    model.fit(turned, y).save(tmp_path / "model")
    loaded = eg.load(tmp_path / "model")
    assert loaded.get_params() == model.get_params()
    for sequences in (turned, [9 * sequence for sequence in turned]):
        assert_array_equal(loaded.predict_proba(sequences), model.predict_proba(sequences))


@pytest.mark.parametrize(
    "options", [{"res_size": 40}, {"res_size": 300}, {"pooling": "mean"}], ids=str
)
def test_probabilities_are_calibrated_on_unseen_data(options):
    model = classifier(**options).fit(*waves(600, noise=1.1))
    unseen, truth = waves(1500, seed=1, noise=1.1)
    probabilities = model.predict_proba(unseen)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(probabilities.argmax(axis=1), model.predict(unseen))
    assert 0.5 < model.score(unseen, truth) < 0.97
    assert probabilities.max(axis=1).mean() == pytest.approx(model.score(unseen, truth), abs=0.06)


@pytest.mark.parametrize(
    "names", [["b", "c", "a"], [7, -1, 3], [0.5, 1.5, 9.0], [True, False, True]], ids=str
)
@pytest.mark.parametrize("form", [list, np.array, pd.Series, pd.Categorical])
def test_plain_labels_come_back_and_are_saved(names, form, tmp_path):
    labels = [names[k] for k in y]
    classifier().fit(X, form(labels)).save(tmp_path / "model")
    model = eg.load(tmp_path / "model")
    assert model.classes_.tolist() == sorted(set(names))
    assert type(model.predict(X).tolist()[0]) is type(names[0])
    assert model.score(X, labels) > 0.9


def test_other_labels_work_but_need_pickle(tmp_path):
    labels = [[("a", 1), "b", 3][k] for k in y]
    model = pickle.loads(pickle.dumps(classifier().fit(X, labels)))
    assert model.score(X, labels) > 0.9
    with pytest.raises(ValueError, match="pickle"):
        model.save(tmp_path / "model")


def test_cross_validation_on_a_list():
    assert cross_val_score(classifier(), X, y, cv=3).min() > 0.85


@pytest.mark.parametrize(
    ("sequences", "labels", "options", "message"),
    [
        (X, y[:-1], {}, "90 .* 89|89 .* 90"),
        (X, np.zeros(90), {}, "class"),
        (X, [None, *y[1:]], {}, "no label for sample 0"),
        ([X[0][:0], *X[1:]], y, {}, r"X\[0\] is empty"),
        (X, y, {"res_size": 0, "bias": eg.zeros()}, "bias needs a reservoir"),
        (X, y, {"pooling": "max"}, "pooling"),
        (X, y, {"res_size": -1}, "res_size must be at least 1"),
        (X, y, {"res_size": []}, "res_size: got an empty list"),
        (X, y, {"pooling": "thresholds", "bias": eg.zeros()}, "cannot take bias"),
        ([X[0], X[1] * np.nan, *X[2:]], y, {}, r"X\[1\] holds only NaN"),
        (X, y, {"class_weight": "even"}, "class_weight must be"),
        (X, y, {"class_weight": {"0": 2}}, r"class_weight names \['0'\]"),
        (X, y, {"class_weight": {0: -1}}, "class_weight must be finite and not negative"),
        (X, y, {"class_weight": {0: 0, 1: 0, 2: 0}}, "no sequence"),
    ],
)
def test_bad_input(sequences, labels, options, message):
    with pytest.raises(ValueError, match=message):
        classifier(**options).fit(sequences, labels)


@pytest.mark.parametrize(("pooling", "units"), [("mean", 5 * 10**6), ("thresholds", 10**12)])
def test_too_large_for_memory(pooling, units):
    with pytest.raises(MemoryError, match="bytes"):
        classifier(res_size=units, pooling=pooling).fit(X, y)


def test_one_sequence_is_not_taken_for_many():
    model = classifier().fit([sequence[:, :1] for sequence in X], y)
    with pytest.raises(ValueError, match="single one in a list"):
        model.predict(X[0][:, :1])
