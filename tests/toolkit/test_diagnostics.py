"""Diagnostics on reservoirs whose answer is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import echogate as eg
from echogate.diagnostics import forgetting, memory_capacity

NOISE = np.random.default_rng(0).normal(size=500)


def test_a_linear_delay_line_recalls_exactly_its_length():
    esn = eg.ESN(
        12,
        reservoir_driver=eg.RNN("identity"),
        reservoir=eg.delay_line(1.0),
        input_layer=np.eye(12, 1),
    )
    capacity = memory_capacity(esn, max_delay=20)
    assert_allclose(capacity.by_delay, np.arange(1, 21) < 12, atol=0.005)
    assert capacity.total == pytest.approx(11, abs=0.02)


def test_saturation_costs_memory():
    mild, saturated = (
        memory_capacity(eg.ESN(50, input_layer=eg.scaled_rand(scale), random_state=0)).total
        for scale in (0.01, 5)
    )
    assert saturated < mild / 2 < 25


def test_a_linear_cycle_forgets_at_the_rate_of_its_weight():
    esn = eg.ESN(30, reservoir_driver=eg.RNN("identity"), reservoir=eg.simple_cycle(0.5))
    result = forgetting(esn.fit(NOISE), NOISE, tolerance=2.0**-20)
    assert_allclose(result.distance[1:15] / result.distance[:14], 0.5, rtol=1e-6)
    assert result.steps == 20


def test_forgetting_depends_on_the_input():
    esn = eg.ESN(100, reservoir=eg.rand_sparse(1.5), bias=eg.zeros(), random_state=0).fit(NOISE)
    assert not forgetting(esn, NOISE / 1000).forgets
    assert forgetting(esn, NOISE * 30).forgets
