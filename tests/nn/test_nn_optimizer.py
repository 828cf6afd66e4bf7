"""AdamW's schedule, guards and checkpoints. test_nn_against_torch.py checks its arithmetic."""

import pickle

import numpy as np
import pytest

import echogate as eg
from echogate.nn import AdamW

X = np.random.default_rng(0).standard_normal((50, 3))
Y = X @ [[1.0], [-2.0], [0.5]] + 3


def descend(layer, optimizer, steps):
    for _ in range(steps):
        y, tape = layer.forward(X)
        optimizer.step(layer.backward(tape, 2 * (y - Y) / len(X)))


def test_finds_the_least_squares_line():
    line = eg.Linear(3, 1, random_state=0)
    descend(line, AdamW(line, 0.2, weight_decay=0, total_steps=300), 300)
    np.testing.assert_allclose(line.state_dict()["weight"], [[1, -2, 0.5]], atol=1e-4)
    np.testing.assert_allclose(line.state_dict()["bias"], 3, atol=1e-4)


def test_the_schedule_sets_the_size_of_each_step():
    # Under a constant gradient, Adam moves a weight by just the rate.
    line = eg.Linear(1, 1, bias=False, dtype="float64")
    optimizer = AdamW(line, 2.0, weight_decay=0, total_steps=100)
    weights = [line.state_dict()["weight"].item()]
    for step in range(111):
        optimizer.step({"weight": [[1.0]]}, 0.25 if step == 110 else None)
        weights.append(line.state_dict()["weight"].item())
    rates = -np.diff(weights)
    np.testing.assert_allclose(
        rates[[0, 4, 9, 55, 105, 110]], [0.2, 1, 2, 1.001, 0.002, 0.25], rtol=1e-6
    )
    assert optimizer.learning_rate == pytest.approx(0.002)


def test_a_pickled_run_resumes_exactly():
    grn = eg.GatedResidualNetwork(3, 8, 1, 0.2, norm="batch")
    optimizer = AdamW(grn, 0.01, total_steps=20)
    descend(grn, optimizer, 5)
    resumed = pickle.loads(pickle.dumps((grn, optimizer)))
    descend(grn, optimizer, 5)
    descend(*resumed, 5)
    np.testing.assert_array_equal(resumed[0](X), grn(X))


def test_bad_steps_change_nothing():
    line = eg.Linear(3, 1)
    optimizer, before, good = AdamW(line), line(X), line.parameters()
    for gradients, error, message in [
        (good | {"bias": [np.nan]}, ValueError, "contains NaN"),
        (good | {"bias": [1e30]}, eg.NumericalError, "diverged"),
        ({"weight": good["weight"]}, ValueError, "'bias' of shape .* is missing"),
        ([good, good], ValueError, "gradients for 1 layers, got 2"),
    ]:
        with pytest.raises(error, match=message):
            optimizer.step(gradients)
    with pytest.raises(eg.NumericalError, match="overflowed"):
        optimizer.step(good, learning_rate=1e60)
    np.testing.assert_array_equal(line(X), before)


def test_bad_arguments():
    line = eg.Linear(3, 1)
    for layers, options, message in [
        ([line, eg.TemporalLayer(line)], {}, "listed twice"),
        ([line, eg.Linear(3, 1, dtype="float64")], {}, "one dtype"),
        (line, {"learning_rate": -1}, "learning_rate"),
        (line, {"betas": (0.9, 1)}, "beta"),
        (line, {"total_steps": 0}, "total_steps"),
    ]:
        with pytest.raises(ValueError, match=message):
            AdamW(layers, **options)
