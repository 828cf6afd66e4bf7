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


def test_many_columns_fit_on_a_page_with_their_band():
    field = datasets.lorenz96(50, 64)
    panels = plots.prediction(field, field, band=(field - 1, field + 2))
    assert panels[0].figure.get_figheight() < 10
    assert_array_equal(panels[-1].lines[0].get_ydata(), field[:, -1])
    heights = panels[0].collections[0].get_paths()[0].vertices[:, 1]
    assert (heights.min(), heights.max()) == (field[:, 0].min() - 1, field[:, 0].max() + 2)
    assert plots.prediction(field, field, columns=[7]).get_ylabel() == "column 7"


def test_field():
    truth = datasets.lorenz96(50, 12)
    images = [panel.images[0].get_array() for panel in plots.field(truth, 2 * truth)]
    assert_array_equal(images, [truth.T, 2 * truth.T, truth.T])
    plane = truth.reshape(50, 3, 2, 2)
    last = plots.field(plane, 3 * plane, variable=1)[1, -1]
    assert_array_equal(last.images[0].get_array(), 3 * plane[-1, :, :, 1])
    with pytest.raises(ValueError, match="variable="):
        plots.field(plane, plane)


def test_states():
    lines = plots.states(SERIES, n_units=2).lines
    assert_array_equal([line.get_ydata() for line in lines], SERIES[:, [0, 2]].T)


def test_attractor():
    assert_array_equal(plots.attractor(SERIES, -SERIES).lines[1].get_data_3d(), -SERIES.T)
    truth, prediction = plots.attractor(SERIES, -SERIES).lines
    assert truth.get_zorder() > prediction.get_zorder()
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
