"""TiledESN against plain NumPy, against laws that are known exactly, and on chaotic fields."""

import pickle

import numpy as np
import plain
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import echogate as eg

RING = eg.datasets.lorenz96(2000, 20)


def small(**options):
    return eg.TiledESN(**{"res_size": 40, "tile": 2, "halo": 3, "random_state": 0, **options})


def linear(**options):
    """A stencil, fitted by least squares."""
    return small(res_size=0, readout=eg.StandardRidge(1e-10), washout=0, guard=False, **options)


def shifted(field, axis, by, periodic):
    moved = np.roll(field, by, axis)
    if not periodic:
        np.moveaxis(moved, axis, 0)[slice(by) if by > 0 else slice(by, None)] = 0
    return moved


@pytest.mark.parametrize("shared", [True, False])
def test_a_fit_equals_plain_numpy(shared):
    rng, field, units = np.random.default_rng(0), RING[:300, :], 15
    weights = {"W": rng.normal(0, 0.1, (units, units)), "W_in": rng.normal(0, 0.3, (units, 8))}
    weights["b"] = rng.normal(0, 0.3, units)
    model = small(
        res_size=units,
        reservoir_driver=eg.RNN("tanh", 0.7),
        reservoir=weights["W"],
        input_layer=weights["W_in"],
        bias=weights["b"],
        readout=eg.StandardRidge(0.1),
        washout=20,
        guard=False,
        periodic=True,
        shared=shared,
    ).fit(field)

    axis = None if shared else 0
    mean, deviation = field.mean(axis), field.std(axis)
    columns = (np.arange(0, 20, 2)[:, None] + [0, 1, -3, -2, -1, 2, 3, 4]) % 20
    states = np.zeros((10, units))

    def advance(row):
        for tile, u in enumerate(row[columns]):
            states[tile] = plain.next_state(model.reservoir_driver, weights, states[tile], u)
        return np.hstack([states, row[columns]])

    scaled = (field - mean) / deviation
    features = np.array([advance(row) for row in scaled[:-1]])[20:]
    targets = scaled[21:].reshape(-1, 10, 2)
    if shared:
        readouts = 10 * [plain.ridge(np.vstack(features), np.vstack(targets), 0.1)]
    else:
        readouts = [plain.ridge(features[:, k], targets[:, k], 0.1) for k in range(10)]
    rows = [scaled[-1]]
    for _ in range(5):
        now = advance(rows[-1])
        rows.append(np.concatenate([read(now[[k]])[0] for k, read in enumerate(readouts)]))
    assert_allclose(model.generate(5), mean + deviation * np.array(rows[1:]), atol=1e-7)


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize(
    ("shape", "tile", "periodic"),
    [
        ((17,), [5], [True]),
        ((17,), [4], [False]),
        ((11, 2), [3], [False]),
        ((9, 10), [2, 3], [True, False]),
        ((7, 8, 2), [3, 3], [False, True]),
    ],
)
def test_a_linear_law_is_found_exactly_on_any_grid(shape, tile, periodic, shared):
    def law(field):
        following = 0.3 * field[..., ::-1] if len(shape) > len(tile) else 0.3 * field
        for axis, wraps in enumerate(periodic, 1):
            following += 0.2 * axis * shifted(field, axis, 2, wraps)
            following -= 0.1 * shifted(field, axis, -1, wraps)
        return following

    first = np.random.default_rng(0).normal(size=(300, *shape))
    options = {"tile": tile, "halo": 2, "periodic": periodic, "grid_ndim": len(tile)}
    model = linear(shared=shared, **options).fit(list(np.stack([first, law(first)], axis=1)))
    probe = np.random.default_rng(1).normal(size=(1, *shape))
    assert_allclose(model.generate(2, probe), [law(probe)[0], law(law(probe))[0]], atol=1e-7)


@pytest.fixture(scope="module")
def ring_model():
    return eg.TiledESN(300, random_state=0).fit(RING[:1000])


def test_defaults_forecast_lorenz96_and_keep_its_climate(ring_model):
    assert (ring_model.periodic_, ring_model.shared_) == ((True,), True)
    starts = range(1100, 1800, 100)
    runs = ring_model.generate(200, [RING[at - 50 : at] for at in starts])
    truths = [RING[at : at + 200] for at in starts]
    assert np.median([*map(eg.metrics.valid_time, truths, runs)]) > 25
    assert ring_model.generate(3000).std() == pytest.approx(RING.std(), rel=0.05)


def test_the_largest_exponent_of_lorenz96(ring_model):
    assert ring_model.lyapunov_spectrum(1, 4000, dt=0.05)[0] == pytest.approx(1.55, rel=0.15)


def test_predict_and_generate_agree(ring_model):
    run = ring_model.generate(6)
    assert_allclose(ring_model.predict(np.vstack([RING[999], run[:-1]])), run, atol=1e-9)
    primed = ring_model.generate(1, RING[1200:1250])[0]
    assert_allclose(ring_model.predict(RING[1200:1250], initial_state=0)[-1], primed, atol=1e-9)


def test_a_short_record_shows_no_false_seam():
    field = eg.datasets.lorenz96(1500)
    assert all(small().fit(record).periodic_ == (True,) for record in np.split(field, 10))


def test_the_halo_covers_what_arrives_in_one_step(ring_model):
    """Each variable depends on the second to its left, which in turn moves during the step."""
    assert ring_model.halo_ >= (3,)
    assert ring_model.generate(400, 1.5 * RING[:50])[200:].std() < 1.2 * RING.std()


def test_a_pattern_that_stays_in_place_is_no_law_of_its_own():
    field = eg.datasets.kuramoto_sivashinsky(2000, length=50, n_points=512)
    assert eg.TiledESN(200, sensitivity_penalty=0.0, random_state=0).fit(field).shared_


def test_a_seam_and_a_law_that_varies_are_noticed():
    assert eg.TiledESN(200, random_state=0).fit(RING[:600, :14]).periodic_ == (False,)
    rates, field = np.linspace(3.65, 4, 16), np.random.default_rng(0).uniform(size=(1000, 16))
    for t in range(1, len(field)):
        mapped = rates * field[t - 1] * (1 - field[t - 1])
        field[t] = 0.9 * mapped + 0.05 * (np.roll(mapped, 1) + np.roll(mapped, -1))
    model = eg.TiledESN(100, random_state=0).fit(field[:900])
    assert not model.shared_
    assert eg.metrics.r2(field[900:], model.predict(field[899:-1])) > 0.999


def test_units_threads_and_precision_change_little():
    run = small().fit(RING[:500]).generate(5)
    assert_array_equal(small(n_threads=1).fit(RING[:500]).generate(5), run)
    assert_allclose(small().fit(1e6 + 1e3 * RING[:500]).generate(5), 1e6 + 1e3 * run, atol=1)
    single = small(dtype="float32").fit(RING[:500]).generate(5)
    assert single.dtype == np.float32
    truth = RING[500:505]
    assert abs(single - truth).mean() < 1.2 * abs(run - truth).mean()


@pytest.mark.parametrize("options", [{}, {"shared": False, "reservoir_driver": eg.GRU()}])
def test_files_and_pickles_keep_the_model(options, tmp_path):
    model = small(**options).fit(RING[:300])
    model.save(tmp_path / "model")
    for copy in (eg.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.generate(20), model.generate(20))
        assert (copy.shared, copy.halo_) == (model.shared, model.halo_)


def test_errors_name_the_place():
    model, plane = small().fit(RING[:200]), RING[:200].reshape(200, 2, 10).copy()
    before = model.generate(3)
    with pytest.raises(ValueError, match=r"prime\[1\] has shape \(50, 19\).*\(steps, 20\)"):
        model.generate(3, [RING[:50], RING[:50, 1:]])
    with pytest.raises(ValueError, match=r"field\[1\] has shape \(50, 19\)"):
        model.fit([RING[:50], RING[:50, 1:]])
    with pytest.raises(ValueError, match=r"halo.*30.*axis 1"):
        small(halo=[1, 30]).fit(plane)
    plane[70, 1, 4] = np.nan
    with pytest.raises(ValueError, match=r"NaN at step 70, point \(1, 4\)"):
        small(halo=1).fit(plane)
    with pytest.raises(ValueError, match="NaN at step 70, point 14"):
        model.predict(plane.reshape(200, 20))
    assert_array_equal(model.generate(3), before)
