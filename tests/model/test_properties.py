"""Random shapes and combinations of options, with a fixed seed."""

import tempfile
from pathlib import Path

import numpy as np
import plain
from catalog import DRIVERS, STAGES
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import echogate as eg

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
drivers = st.sampled_from([driver for name, driver in DRIVERS.items() if "per unit" not in name])
reservoirs = st.one_of(
    st.builds(eg.rand_sparse, st.floats(0, 0.9), st.none() | st.floats(0.01, 1)),
    st.sampled_from([eg.orthogonal(), eg.simple_cycle(), eg.delay_line(0.5, 0.2), eg.zeros()]),
)
readouts = st.one_of(
    st.builds(eg.StandardRidge, st.sampled_from(["auto", 0.0, 1e-8, 1.0]), st.booleans()),
    st.builds(eg.RLS, st.floats(0.9, 1)),
    st.builds(eg.LMS),
)


def models(**fixed):
    options = {
        "res_size": st.lists(st.integers(1, 17), min_size=1, max_size=3),
        "reservoir_driver": drivers.filter(lambda driver: "weighted" not in repr(driver)),
        "reservoir": reservoirs,
        "states_type": st.sampled_from([eg.ExtendedStates(), *STAGES]),
        "wiring": st.sampled_from(["deep", "parallel"]),
        "readout": readouts,
        "standardize": st.booleans(),
        "dtype": st.sampled_from(["float32", "float64"]),
        "ensemble": st.integers(1, 2),
        "noise": st.sampled_from([0.0, 0.01]),
        "random_state": st.integers(0, 2**32),
    }
    options |= {name: st.just(value) for name, value in fixed.items()}
    return st.fixed_dictionaries(options).map(lambda chosen: eg.ESN(**chosen))


@st.composite
def batches(draw):
    lengths = draw(st.lists(st.integers(2, 40), min_size=1, max_size=20))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    widths = draw(st.integers(1, 9)), draw(st.integers(1, 9))
    return [[rng.normal(size=(steps, width)) for steps in lengths] for width in widths]


@seeded
@given(models(dtype="float64", ensemble=1, noise=0.0, readout=eg.StandardRidge(0.1)), batches())
def test_a_fit_is_the_plain_one(esn, batch):
    X, y = batch
    esn.set_params(washout=1).fit(X, y)
    features = [plain.features(esn, (x - esn.input_offset_) / esn.input_scale_) for x in X]
    readout = plain.ridge(*(np.vstack([rows[1:] for rows in part]) for part in (features, y)), 0.1)
    predicted = esn.predict(X, initial_state=0)
    assert_allclose(np.vstack(predicted), readout(np.vstack(features)), atol=1e-7)


@seeded
@given(models(), batches())
def test_a_round_trip_keeps_every_bit(esn, batch):
    X, y = batch
    predicted = esn.fit(X, y).predict(X)
    assert [rows.shape for rows in predicted] == [rows.shape for rows in y]
    with tempfile.TemporaryDirectory() as folder:
        first, second = Path(folder, "first"), Path(folder, "second")
        esn.save(first)
        loaded = eg.load(first)
        loaded.save(second)
        assert first.read_bytes() == second.read_bytes()
    assert_array_equal(np.vstack(loaded.predict(X)), np.vstack(predicted))
