"""What each initializer draws, and the spectral radius against dense eigenvalues."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import echogate as eg


def drawn(units, inputs=1, seed=0, **slots):
    X = np.random.default_rng(0).normal(size=(5, inputs))
    return eg.ESN(units, readout=eg.LMS(), random_state=seed, **slots).fit(X).weights_


def reservoir(initializer, units, seed=0):
    return drawn(units, seed=seed, reservoir=initializer)["W"]


def radius(W):
    return abs(np.linalg.eigvals(W)).max()


@pytest.mark.parametrize("density", [None, 0.03, 0.2, 1.0])
@pytest.mark.parametrize("units", [2, 3, 4, 7, 12, 31, 64, 150])
def test_the_radius_is_the_one_asked_for(units, density):
    for seed in range(25):
        W = reservoir(eg.rand_sparse(0.9, density), units, seed)
        assert radius(W) == pytest.approx(0.9, abs=1e-6)
        assert abs(W).max() <= 9 + 1e-9  # even where the draw had no cycle


@pytest.mark.parametrize(
    ("initializer", "units", "seeds"),
    [
        (eg.rand_sparse(1.4, 0.1), 600, 3),
        (eg.rand_sparse(1.4, 0.002), 600, 5),
        (eg.rand_sparse(1.4, distribution="uniform"), 100, 20),
        (eg.rand_sparse(1.4, distribution="sign"), 100, 20),
        (eg.small_world(1.4), 100, 20),
        (eg.small_world(1.4, rewiring=0.0), 100, 20),
        (eg.block_diagonal(1.4, 7), 100, 20),
        (eg.orthogonal(1.4), 100, 3),
    ],
    ids=str,
)
def test_the_radius_of_other_draws(initializer, units, seeds):
    for seed in range(seeds):
        assert radius(reservoir(initializer, units, seed)) == pytest.approx(1.4, abs=1e-6)


def test_radius_zero_gives_zero():
    assert not reservoir(eg.rand_sparse(0.0), 30).any()


def test_density_and_distributions():
    assert np.count_nonzero(reservoir(eg.rand_sparse(), 200)) == 2000
    kurtosis = {"normal": 3, "uniform": 1.8, "sign": 1}
    for name, expected in kurtosis.items():
        W = reservoir(eg.rand_sparse(0.9, 0.25, name), 200)
        values = W[W != 0]
        assert len(values) == 10_000
        assert abs(values.mean()) < 0.05 * values.std()
        assert np.mean(values**4) / np.mean(values**2) ** 2 == pytest.approx(expected, rel=0.06)


def test_minimal_reservoirs():
    line = np.eye(9, k=-1)
    cycle = line + np.eye(9, k=8)
    jumps = np.zeros((9, 9))
    jumps[[0, 3, 6], [3, 6, 0]] = 1
    assert_array_equal(reservoir(eg.delay_line(0.5), 9), 0.5 * line)
    assert_array_equal(reservoir(eg.delay_line(0.5, 0.1), 9), 0.5 * line + 0.1 * line.T)
    assert_array_equal(reservoir(eg.simple_cycle(0.5), 9), 0.5 * cycle)
    assert_array_equal(
        reservoir(eg.cycle_jumps(0.5, 0.2, 3), 9), 0.5 * cycle + 0.2 * (jumps + jumps.T)
    )


def test_orthogonal():
    W = reservoir(eg.orthogonal(0.5), 70)
    assert_allclose(W @ W.T, 0.25 * np.eye(70), atol=1e-14)


def test_block_diagonal():
    blocks = np.arange(23) // 5
    W = reservoir(eg.block_diagonal(0.9, 5), 23)
    assert_array_equal(W != 0, blocks[:, None] == blocks)
    assert radius(W[5:10, 5:10]) == pytest.approx(0.9, abs=1e-6)


def test_small_world_moves_a_share_of_the_rings_links():
    gap = abs(np.arange(200)[:, None] - np.arange(200))
    ring = np.isin(np.minimum(gap, 200 - gap), [1, 2])
    assert_array_equal(reservoir(eg.small_world(0.9, 4, 0.0), 200) != 0, ring)
    links = reservoir(eg.small_world(0.9, 4, 0.3), 200) != 0
    assert links.sum() == 800
    assert (links & ~ring).sum() / 800 == pytest.approx(0.3, abs=0.07)


def test_input_layers():
    def input_layer(initializer):
        return drawn(400, 3, input_layer=initializer)["W_in"]

    assert_allclose(abs(input_layer(eg.scaled_rand([1, 2, 0]))).max(axis=0), [1, 2, 0], rtol=0.02)
    assert set(input_layer(eg.scaled_rand(0.5, distribution="sign")).flat) == {-0.5, 0.5}
    assert np.count_nonzero(input_layer(eg.scaled_rand(density=0.25))) == 300
    wired = input_layer(eg.weighted_init(0.3)) != 0
    assert_array_equal(wired.sum(axis=1), 1)
    assert sorted(wired.sum(axis=0)) == [133, 133, 134]
    assert (np.diff(wired.argmax(axis=1)) >= 0).all()


@pytest.mark.parametrize(
    "form", [np.array, np.ndarray.tolist, scipy.sparse.coo_array, scipy.sparse.csc_matrix]
)
def test_a_ready_matrix_is_used_as_it_is(form):
    W = np.triu(np.random.default_rng(0).normal(size=(6, 6)))
    assert_array_equal(reservoir(form(W), 6), W)


def test_a_callable_gets_a_seeded_generator():
    def draw(rng, rows, cols):
        return rng.normal(size=(rows, cols))

    assert_array_equal(reservoir(draw, 6, seed=1), reservoir(draw, 6, seed=1))
    assert not np.array_equal(reservoir(draw, 6, seed=1), reservoir(draw, 6, seed=2))


def test_gates_are_drawn_independently():
    w = drawn(30, reservoir_driver=eg.GRU())
    for reset, update in [("Wr", "Wz"), ("Wr_in", "Wz_in"), ("br", "bz")]:
        assert not np.array_equal(w[reset], w[update])
    assert radius(w["Wz"]) == pytest.approx(1, abs=1e-6)
