"""The plots draw the data that they are given."""

import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from echogate import GRNRegressor, datasets, plots

SERIES = datasets.lorenz(100)


def test_prediction():
    panels = plots.prediction(SERIES, {"first": SERIES + 1, "second": SERIES + 2}, dt=0.5)
    assert [line.get_label() for line in panels[0].lines] == ["truth", "first", "second"]
    assert_array_equal(panels[2].lines[1].get_data(), [np.arange(100) / 2, SERIES[:, 2] + 1])
    with pytest.raises(ValueError, match="shape"):
        plots.prediction(SERIES, SERIES[1:])


def test_states():
    lines = plots.states(SERIES, n_units=2).lines
    assert_array_equal([line.get_ydata() for line in lines], SERIES[:, [0, 2]].T)


def test_attractor():
    assert_array_equal(plots.attractor(SERIES, -SERIES).lines[1].get_data_3d(), -SERIES.T)
    x = SERIES[:, 0]
    assert_array_equal(plots.attractor(x, delay=5).lines[0].get_data(), [x[:-5], x[5:]])


def test_importances():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=["a", "$_$", "c"])
    model = GRNRegressor(max_epochs=20, random_state=0).fit(frame, frame @ [0, 1, 3])
    figure = plots.importances(model, frame.iloc[:, ::-1], n_columns=2)
    figure.draw_without_rendering()
    bars, weights = figure.axes
    assert [label.get_text() for label in bars.get_yticklabels()] == ["c", "$_$"]
    assert [bar.get_width() for bar in bars.patches] == list(model.feature_importances_[[2, 1]])
    assert_allclose(weights.lines[0].get_xdata(), model.selection_weights(frame).median()[:0:-1])


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"matplotlib.*\[plot\] extra"):
        plots.states(SERIES)
