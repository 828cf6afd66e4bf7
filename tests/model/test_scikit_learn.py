"""Every estimator inside scikit-learn's tools: tags, metadata routing, frames out, and scores."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError, UnsetMetadataPassedError
from sklearn.linear_model import Ridge
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import TimeSeriesSplit, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

import echogate as eg

rng = np.random.default_rng(0)
X = rng.normal(size=(160, 6))
VALUES = X[:, 0] + 0.5 * rng.normal(size=160)
LABELS = np.where(VALUES > 0, "up", "down")
WEIGHTS = rng.exponential(size=160)
FRAME = pd.DataFrame(X, pd.date_range("2020", periods=160), list("abcdef"))


def esn(**options):
    return eg.ESN(8, tune=False, random_state=0).set_params(**options)


ESTIMATORS = [
    esn(),
    eg.ESNSearch(esn(), 2, random_state=0),
    eg.ESNClassifier(32, random_state=0),
    eg.GRNRegressor(max_epochs=3, random_state=0),
    eg.GRNClassifier(max_epochs=3, random_state=0),
]
each_estimator = pytest.mark.parametrize("model", ESTIMATORS, ids=lambda m: type(m).__name__)


def target(model):
    return LABELS if is_classifier(model) else VALUES


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


@each_estimator
def test_a_pipeline_knows_its_kind_and_whether_it_is_fitted(model, routing):
    pipeline = make_pipeline(StandardScaler(), clone(model)).set_output(transform="pandas")
    assert is_regressor(pipeline) != type(model).__name__.endswith("Classifier")
    with pytest.raises(NotFittedError):
        check_is_fitted(pipeline)
    assert not hasattr(pipeline[-1], "n_features_in_")
    assert not hasattr(pipeline[-1], "feature_names_in_")
    check_is_fitted(pipeline.fit(FRAME, target(model)))
    assert pipeline.score(FRAME, target(model)) > 0.5


@each_estimator
def test_weights_are_routed_to_score(model, routing):
    y, metric = target(model), accuracy_score if is_classifier(model) else r2_score
    pipeline = make_pipeline(clone(model)).fit(X, y)
    with pytest.raises(UnsetMetadataPassedError):
        pipeline.score(X, y, sample_weight=WEIGHTS)
    pipeline[-1].set_score_request(sample_weight=True)
    expected = metric(y, pipeline.predict(X), sample_weight=WEIGHTS)
    assert pipeline.score(X, y, sample_weight=WEIGHTS) == pytest.approx(expected)
    assert pipeline.score(X, y) != pytest.approx(expected)


@each_estimator
@pytest.mark.parametrize("weights", [WEIGHTS[1:], -WEIGHTS, np.nan * WEIGHTS])
def test_bad_weights_are_refused(model, weights):
    with pytest.raises(ValueError, match="sample_weight"):
        clone(model).fit(X, target(model)).score(X, target(model), sample_weight=weights)


def test_an_alias_reaches_the_fits_of_a_cross_validation(routing):
    model = esn().set_fit_request(sample_weight="trust").set_score_request(sample_weight=False)
    folds = TimeSeriesSplit(2)
    scores = cross_validate(model, X, VALUES, cv=folds, params={"trust": WEIGHTS})["test_score"]
    expected = [
        esn().fit(X[fit], VALUES[fit], sample_weight=WEIGHTS[fit]).score(X[test], VALUES[test])
        for fit, test in folds.split(X)
    ]
    assert_allclose(scores, expected)


def test_metadata_reaches_a_reservoir_in_the_middle_of_a_pipeline(routing):
    reservoir = esn().set_fit_request(sample_weight=True).set_transform_request(features=True)
    pipeline = make_pipeline(reservoir, Ridge().set_fit_request(sample_weight=False))
    pipeline.fit(X, VALUES, sample_weight=WEIGHTS, features=True)
    assert pipeline[-1].n_features_in_ == 8 + 6
    assert_array_equal(reservoir.coef_, esn().fit(X, VALUES, sample_weight=WEIGHTS).coef_)


def test_a_bad_request_changes_nothing(routing):
    model = esn()
    with pytest.raises(TypeError, match="fit takes sample_weight, context, but not groups"):
        model.set_fit_request(groups=True)
    with pytest.raises(ValueError, match="alias"):
        model.set_fit_request(sample_weight=3)
    with (
        sklearn.config_context(enable_metadata_routing=False),
        pytest.raises(RuntimeError, match="enable_metadata_routing"),
    ):
        model.set_fit_request(sample_weight=True)
    assert model.get_metadata_routing().fit.requests == {"sample_weight": None, "context": None}


def test_a_configured_model_opens_without_scikit_learn(routing):
    model = esn().set_fit_request(sample_weight=True).set_output(transform="pandas").fit(X)
    program = "import pickle, sys; pickle.load(sys.stdin.buffer); print('sklearn' in sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(model))
    assert output.strip() == b"False"


def test_weights_follow_the_rows_that_are_scored():
    """Without y, a row's weight is that of predicting it. Each series' washout is left out."""
    series, weights = [X[:70], X[70:]], [WEIGHTS[:70], WEIGHTS[70:]]
    model = esn(washout=5).fit(series)
    truth, counted = (np.concatenate([rows[6:] for rows in part]) for part in (series, weights))
    predicted = np.concatenate([rows[5:-1] for rows in model.predict(series)])
    expected = r2_score(truth, predicted, sample_weight=counted)
    assert model.score(series, sample_weight=weights) == pytest.approx(expected)


@pytest.mark.parametrize(
    "model",
    [
        esn(res_size=[3, 4], ensemble=2),
        eg.ESNClassifier(32, random_state=0),
        eg.ESNClassifier(5, pooling="mean", bidirectional=True, random_state=0),
        eg.ESNClassifier(32, channels_first=True, random_state=0),
    ],
    ids=str,
)
@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])
def test_transform_gives_the_frames_asked_for(model, library):
    expected = clone(model).fit(FRAME, target(model)).transform(FRAME)
    framed = clone(clone(model).set_output(transform=library.__name__).set_output())
    result = framed.fit(FRAME, target(model)).transform(FRAME)
    assert isinstance(result, library.DataFrame)
    assert list(result.columns) == list(framed.get_feature_names_out())
    assert_array_equal(result.to_numpy(), expected)
    assert library is pl or result.index.equals(FRAME.index)


def test_the_global_setting_frames_each_of_many_series():
    model = esn().fit(FRAME)
    with sklearn.config_context(transform_output="pandas"):
        first, second = model.transform([FRAME[:9], FRAME[9:]])
        assert first.index.append(second.index).equals(FRAME.index)
        assert [frame.shape for frame in model.transform(X.reshape(2, 80, 6))] == [(80, 8)] * 2
        assert eg.diagnostics.forgetting(model, FRAME).distance.shape == (160,)
        assert isinstance(model.set_output(transform="default").transform(FRAME), np.ndarray)
    with pytest.raises(ValueError, match="pandas"):
        model.set_output(transform="numpy")
