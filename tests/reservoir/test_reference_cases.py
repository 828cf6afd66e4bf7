"""Against data computed with ReservoirComputing.jl 0.11.2, and against reservoirpy."""

from pathlib import Path

import numpy as np
import pytest
import reservoirpy.nodes
from numpy.testing import assert_allclose

import echogate as eg

CASES = sorted((Path(__file__).parents[1] / "data" / "reference").glob("*.npz"))
SECOND_ACTIVATION = {"f2": "half_tanh", "f3": "scaled_atan", "f4": "isru"}


def driver_of(name, case):
    family, flavour = name.partition("_")[::2]
    if family == "rnn":
        return eg.RNN("tanh", case["leak"])
    if family == "mrnn":
        return eg.MRNN(["tanh", SECOND_ACTIVATION[flavour]], case["leak"], case["scales"])
    gates = "f" if flavour == "minimal" else "rz"
    return eg.GRU(
        inner_layer=tuple(case[f"W{gate}_in"] for gate in gates),
        reservoir=tuple(case[f"W{gate}"] for gate in gates),
        bias=tuple(case[f"b{gate}"] for gate in gates),
        variant="fully_gated" if flavour in ("full", "generative") else flavour,
    )


def test_every_case_is_present():
    assert len(CASES) == 11


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_reference_case(path):
    case = dict(np.load(path))
    esn = eg.ESN(
        len(case["W"]),
        reservoir_driver=driver_of(path.stem, case),
        reservoir=case["W"],
        input_layer=case["W_in"],
        bias=case["b"],
        states_type=eg.ExtendedStates() if case["extended"] else eg.StandardStates(),
        readout=eg.StandardRidge(case["reg"], fit_intercept=False),
        washout=0,
        standardize=False,
    )
    states = esn.fit_transform(case["u_train"], case["y_train"])
    assert_allclose(states, case["states"], rtol=0, atol=1e-12)
    assert_allclose(esn.predict(case["u_test"]), case["y_test"], rtol=0, atol=1e-8)
    if "y_generated" in case:
        assert_allclose(esn.generate(30), case["y_generated"], rtol=0, atol=1e-8)


def peer_reservoir(weights, leak):
    return reservoirpy.nodes.Reservoir(
        W=weights["W"], Win=weights["W_in"], bias=weights["b"], lr=leak
    )


@pytest.mark.parametrize("leak", [1.0, 0.4, np.linspace(0.3, 1, 120)], ids=["1", "0.4", "per unit"])
def test_states_equal_reservoirpy(leak):
    X = np.random.default_rng(0).normal(size=(6000, 3))
    esn = eg.ESN(120, reservoir_driver=eg.RNN("tanh", leak), standardize=False, random_state=0)
    states = esn.fit_transform(X)
    assert_allclose(states, peer_reservoir(esn.weights_, leak).run(X), rtol=0, atol=1e-12)


def test_deep_states_equal_reservoirpy():
    X = np.random.default_rng(0).normal(size=(500, 2))
    esn = eg.ESN([40, 30], standardize=False, random_state=0)
    states = esn.fit_transform(X)
    peer = peer_reservoir(esn.get_weights(0), 1.0) >> peer_reservoir(esn.get_weights(1), 1.0)
    assert_allclose(states[:, 40:], peer.run(X), rtol=0, atol=1e-12)


def test_es2n_states_equal_reservoirpy():
    X = np.random.default_rng(0).normal(size=(300, 2))
    esn = eg.ESN(40, reservoir_driver=eg.ES2N(proximity=0.2), standardize=False, random_state=0)
    states = esn.fit_transform(X)
    w = esn.weights_
    peer = reservoirpy.nodes.ES2N(W=w["W"], Win=w["W_in"], bias=w["b"], O=w["O"], proximity=0.2)
    assert_allclose(states, peer.run(X), rtol=0, atol=1e-12)


@pytest.mark.parametrize(("delays", "order", "stride"), [(1, 2, 1), (2, 2, 3)])
def test_nvar_features_equal_reservoirpy(delays, order, stride):
    X = np.random.default_rng(0).normal(size=(200, 3))
    nvar = eg.nvar(delays, order, stride, standardize=False).fit(X)
    peer = reservoirpy.nodes.NVAR(delay=delays + 1, order=order, strides=stride)
    assert_allclose(nvar.transform(X, initial_state=0, features=True), peer.run(X), atol=1e-12)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (eg.StandardRidge(1e-3), lambda: reservoirpy.nodes.Ridge(1e-3)),
        (
            eg.RLS(0.995, 1e-2, False),
            lambda: reservoirpy.nodes.RLS(1e-2, fit_bias=False, forgetting=0.995),
        ),
        (eg.LMS(0.05, normalized=False), lambda: reservoirpy.nodes.LMS(0.05)),
    ],
    ids=["ridge", "RLS", "LMS"],
)
def test_readouts_equal_reservoirpy(ours, theirs):
    X, y = eg.datasets.narma(600)
    esn = eg.ESN(30, readout=ours, washout=0, standardize=False, random_state=0).fit(X, y)
    features = esn.transform(X, initial_state=0, features=True)
    peer = theirs()
    getattr(peer, "partial_fit", peer.fit)(features, y[:, None])
    assert_allclose(esn.predict(X, initial_state=0), peer.run(features)[:, 0], atol=1e-7)
