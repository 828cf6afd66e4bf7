"""The metrics against scikit-learn's, and on cases worked out by hand."""

import numpy as np
import pytest
import sklearn.metrics

from echogate import metrics

TRUTH, PREDICTED = np.random.default_rng(0).normal(size=(2, 50, 3))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (metrics.mse, sklearn.metrics.mean_squared_error),
        (metrics.rmse, lambda *pair: sklearn.metrics.mean_squared_error(*pair) ** 0.5),
        (metrics.mae, sklearn.metrics.mean_absolute_error),
        (metrics.r2, sklearn.metrics.r2_score),
    ],
)
def test_against_scikit_learn(ours, theirs):
    assert ours(TRUTH, PREDICTED) == pytest.approx(theirs(TRUTH, PREDICTED))
    gappy = np.vstack([[np.nan] * 3, TRUTH[1:]])
    assert ours(gappy, PREDICTED) == pytest.approx(theirs(TRUTH[1:], PREDICTED[1:]))


def test_nrmse():
    assert metrics.nrmse([0, 4], [1, 5]) == 0.5
    assert metrics.nrmse([0, 4], [[1], [5]], "range") == 0.25
    with pytest.raises(ValueError, match="constant"):
        metrics.nrmse([1, 1], [1, 2])


def test_valid_time():
    truth = np.array([1.0, -1, 1, -1])
    assert metrics.valid_time(truth, truth + np.array([0, 0.39, 0.41, 0]), dt=0.5) == 1
    assert metrics.valid_time(truth, truth) == 4
    assert metrics.valid_time(truth, [1, np.nan, 1, -1]) == 1
    assert metrics.valid_time(truth, truth + 1, reference=10 * truth) == 4


def test_shapes_never_broadcast():
    with pytest.raises(ValueError, match=r"\(50, 3\), but y_pred \(50,\)"):
        metrics.mse(TRUTH, PREDICTED[:, 0])


def test_kaplan_yorke_dimension():
    assert metrics.kaplan_yorke_dimension([-14.57, 0.906, 0]) == pytest.approx(2 + 0.906 / 14.57)
    assert metrics.kaplan_yorke_dimension([-1, -2]) == 0
    with pytest.raises(ValueError, match="exponents"):
        metrics.kaplan_yorke_dimension([0.9, 0])
