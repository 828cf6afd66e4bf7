"""Layers, with NumPy and finite differences as the oracles."""

import copy
import dataclasses
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

import echogate as eg
from echogate import nn

GRN = eg.GatedResidualNetwork


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape)


def assert_same(ours, theirs):
    assert list(ours) == list(theirs)
    for name in ours:
        np.testing.assert_array_equal(ours[name], theirs[name])


def numpy_grn(grn, x, context):
    w = grn.state_dict()

    def dense(name, v):
        return v @ w[f"{name}.weight"].T + w.get(f"{name}.bias", 0)

    a = dense("dense1", x)
    if context is not None:
        a = a + dense("c", context if context.ndim == x.ndim else context[:, None])
    v, g = np.split(dense("gate", dense("dense2", np.where(a > 0, a, np.expm1(a)))), 2, axis=-1)
    y = (dense("skip_layer", x) if "skip_layer.weight" in w else x) + v / (1 + np.exp(-g))
    if grn.norm is None:
        return y
    mean, variance = y.mean(-1, keepdims=True), y.var(-1, keepdims=True)
    if grn.norm == "batch":
        mean, variance = w["layer_norm.running_mean"], w["layer_norm.running_var"]
    return (y - mean) / np.sqrt(variance + grn.eps) * w["layer_norm.weight"] + w["layer_norm.bias"]


@st.composite
def networks_with_inputs(draw):
    sizes = [draw(st.integers(low, 40)) for low in (1, 1, 2)]
    if draw(st.booleans()):
        sizes[0] = sizes[2]
    rows = draw(st.sampled_from([(3,), (101,), (2, 2), (3, 67)]))
    context_size = draw(st.none() | st.integers(1, 20))
    grn = GRN(
        *sizes,
        dropout=draw(st.sampled_from([0.0, 0.3])),
        context_size=context_size,
        norm=draw(st.sampled_from(["layer", "batch", None])),
        eps=1e-2,
        dtype="float64",
        random_state=0,
    )
    grn.load_state_dict({k: w + 0.1 * normal(*w.shape) for k, w in grn.state_dict().items()})
    context = context_size and normal(*rows[: draw(st.integers(1, 2))], context_size, seed=1)
    return grn, normal(*rows, sizes[0]), context


@settings(max_examples=60, derandomize=True, deadline=None)
@given(networks_with_inputs())
def test_inference_follows_the_equations(case):
    grn, x, context = case
    np.testing.assert_allclose(grn(x, context), numpy_grn(grn, x, context), atol=1e-12)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(networks_with_inputs())
def test_gradients_match_finite_differences_with_dropout_on(case):
    grn, x, context = case
    weights = grn.state_dict()
    y, tape = grn.forward(x, context, seed=5)
    dy = normal(*y.shape, seed=2)
    gradients = grn.backward(tape, dy)

    def loss(name, step):
        arrays = {"x": x, "context": context, **weights}
        arrays[name] = arrays[name] + step
        inputs = arrays.pop("x"), arrays.pop("context")
        grn.load_state_dict(arrays)
        return (grn.forward(*inputs, seed=5)[0] * dy).sum()

    for name, gradient in {
        "x": gradients.x,
        "context": gradients.context,
        **gradients.parameters,
    }.items():
        if gradient is not None:
            step = 1e-6 * normal(*gradient.shape, seed=3)
            slope = (loss(name, step) - loss(name, -step)) / 2e-6
            assert (gradient * step).sum() / 1e-6 == pytest.approx(slope, rel=1e-5, abs=1e-6), name


def test_dropout_draws_fresh_independent_masks():
    layer = nn.Dropout(50, 0.3, random_state=0)
    x = np.ones((4000, 50))
    (first, tape), (second, _) = layer.forward(x), layer.forward(x)
    np.testing.assert_allclose(np.unique(first), [0, 1 / 0.7], rtol=1e-6)
    assert (first == 0).mean() == pytest.approx(0.3, abs=0.005)
    for other in (second, np.roll(first, 1, 0), np.roll(first, 1, 1), np.roll(first, 96, 0)):
        assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.01
    np.testing.assert_array_equal(layer.backward(tape, x).x, first)
    np.testing.assert_array_equal(layer(x), x)
    np.testing.assert_array_equal(layer.forward(x, training=False)[0], x)
    np.testing.assert_array_equal(nn.Dropout(50, 0.3, random_state=0).forward(x)[0], first)


def test_a_tape_outlives_other_passes_and_changes():
    grn = GRN(4, 6, 4, 0.2, dtype="float64", random_state=0)
    x, dy = normal(9, 4), normal(9, 4, seed=1)
    y, tape = grn.forward(x)
    expected = grn.backward(tape, dy)
    _, other = grn.forward(normal(30, 4))
    nn.AdamW(grn, 0.5).step(grn.backward(other, normal(30, 4)))
    x[:] = y[:] = 0
    again = grn.backward(tape, dy)
    np.testing.assert_array_equal(again.x, expected.x)
    assert_same(again.parameters, expected.parameters)


LAYERS = {
    "Linear": lambda **options: eg.Linear(5, 3, bias=False, **options),
    "GLU": lambda **options: eg.GLU(5, 2, **options),
    "ELU": lambda **options: nn.ELU(5, **options),
    "Dropout": lambda **options: nn.Dropout(5, 0.4, **options),
    "LayerNorm": lambda **options: eg.LayerNorm(5, 0.1, **options),
    "BatchNorm": lambda **options: eg.BatchNorm(5, 0.1, 0.5, **options),
    "GRN": lambda **options: GRN(5, 4, 3, 0.2, norm="batch", eps=0.1, random_state=3, **options),
    "GRNStack": lambda **options: nn.GRNStack(5, 4, 1, 3, 0.2, norm=None, **options),
}


@pytest.mark.parametrize("kind", LAYERS)
def test_temporal_layer_folds_time_and_shares_weights(kind):
    layer = LAYERS[kind]()
    temporal = eg.TemporalLayer(layer)
    x = normal(3, 7, 5)
    y, tape = temporal.forward(x, seed=1)
    flat_y, flat_tape = layer.forward(x.reshape(21, 5), seed=1)
    np.testing.assert_array_equal(y, flat_y.reshape(3, 7, -1))
    gradients, flat_gradients = temporal.backward(tape, y), layer.backward(flat_tape, flat_y)
    np.testing.assert_array_equal(gradients.x, flat_gradients.x.reshape(x.shape))
    assert_same(gradients.parameters, flat_gradients.parameters)
    nn.AdamW(temporal, 0.1).step(gradients)
    np.testing.assert_array_equal(temporal(x)[:, 2], layer(x[:, 2]))


@pytest.mark.parametrize("kind", LAYERS)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("over_time", [False, True])
def test_copies_and_files_continue_bit_for_bit(kind, dtype, over_time, tmp_path):
    layer = LAYERS[kind](dtype=dtype)
    layer, x = (eg.TemporalLayer(layer), normal(2, 4, 5)) if over_time else (layer, normal(8, 5))
    layer.forward(x)
    layer.save(tmp_path / "layer")
    copies = [eg.load(tmp_path / "layer"), pickle.loads(pickle.dumps(layer)), copy.deepcopy(layer)]
    inferred, trained = layer(x), layer.forward(x)[0]
    for other in copies:
        assert repr(other) == repr(layer)
        np.testing.assert_array_equal(other(x), inferred, strict=True)
        np.testing.assert_array_equal(other.forward(x)[0], trained)


@pytest.mark.parametrize("norm", ["layer", "batch"])
def test_results_do_not_depend_on_threads_or_on_the_batch(norm):
    x, context = normal(9, 431, 37), normal(9, 3)
    results = []
    for threads in (1, 2, 5):
        grn = GRN(37, 50, 21, 0.1, 3, norm=norm, random_state=0)
        with threadpool_limits(threads, user_api="echogate"):
            y, tape = grn.forward(x, context)
            dx, dcontext, parameters = grn.backward(tape, y**2)
            results.append({"y": y, "dx": dx, "dc": dcontext, "z": grn(x, context), **parameters})
        assert_same(results[-1], results[0])
    np.testing.assert_array_equal(grn(x[4, 100:101], context[4:5])[0], results[0]["z"][4, 100])


def test_a_wide_network_shares_its_columns_among_threads():
    x, results = normal(70, 300), []
    for threads in (1, 3):
        grn = GRN(300, 450, 260, random_state=0)
        with threadpool_limits(threads, user_api="echogate"):
            y, tape = grn.forward(x)
            nn.AdamW(grn, max_grad_norm=1).step(grn.backward(tape, y**2))
            results.append({"y": grn(x), **grn.state_dict()})
    assert_same(*results)


def test_threads_see_whole_sets_of_weights():
    grn, x = GRN(32, 32, 32, random_state=0), normal(700, 32)
    states = [grn.state_dict(), GRN(32, 32, 32, random_state=1).state_dict()]
    answers = []
    for state in states:
        grn.load_state_dict(state)
        answers.append(grn(x))

    def work(index):
        grn.load_state_dict(states[index % 2])
        y = grn(x)
        return any(np.array_equal(y, answer) for answer in answers)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(200)))


def test_any_array_gives_what_a_clean_one_does():
    grn = GRN(3, 4, 3, random_state=0)
    x = np.arange(18.0).reshape(6, 3)
    frozen = np.frombuffer(x.tobytes()).reshape(x.shape)
    forms = [x.tolist(), x.astype(int), x.astype(">f4"), np.asfortranarray(x), frozen]
    for form in [*forms, np.repeat(x, 2, axis=1)[:, ::2]]:
        np.testing.assert_array_equal(grn(form), grn(x))


def test_no_rows_give_no_rows():
    grn = GRN(3, 4, 2, context_size=1)
    y, tape = grn.forward(np.zeros((2, 0, 3)), np.ones((2, 1)))
    gradients = grn.backward(tape, y)
    assert grn(np.zeros((0, 3)), np.zeros((0, 1))).shape == (0, 2)
    assert gradients.x.shape == (2, 0, 3)
    assert not any(array.any() for array in (gradients.context, *gradients.parameters.values()))


@pytest.mark.parametrize(
    ("options", "x", "context", "message"),
    [
        ({}, (4,), None, r"x must have shape \(rows, 4\) or \(batch, time, 4\), got \(4,\)"),
        ({}, (), None, r"got \(\)"),
        ({}, (2, 2, 2, 4), None, r"got \(2, 2, 2, 4\)"),
        ({}, (4, 9), None, r"got \(4, 9\).*transpose"),
        ({"is_temporal": True}, (5, 4), None, r"shape \(batch, time, 4\), got \(5, 4\)"),
        ({"is_temporal": False}, (5, 2, 4), None, r"shape \(rows, 4\), got \(5, 2, 4\)"),
        ({}, (5, 4), (5, 2), r"no context is expected.*got \(5, 2\)"),
        ({"context_size": 2}, (5, 4), None, r"context must have shape \(5, 2\), got none"),
        ({"context_size": 2}, (5, 4), (1, 2), r"\(5, 2\), got \(1, 2\)"),
        ({"context_size": 2}, (5, 3, 4), (5, 1, 2), r"\(5, 2\) or \(5, 3, 2\), got \(5, 1, 2\)"),
        ({"context_size": 2}, (5, 3, 4), (15, 2), r"got \(15, 2\)"),
    ],
)
def test_wrong_shapes(options, x, context, message):
    grn = GRN(4, 3, 2, **options)
    for call in (grn, grn.forward):
        with pytest.raises(ValueError, match=message):
            call(np.ones(x), context and np.ones(context))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"output_size": 1}, ValueError, "one output is a constant.*norm=None"),
        ({"hidden_size": 0}, ValueError, "hidden_size must be between 1"),
        ({"input_size": 2.5}, ValueError, "input_size: expected an integer"),
        ({"context_size": 0}, ValueError, "context_size"),
        ({"dropout": 1}, ValueError, "dropout must be at least 0 and below 1"),
        ({"eps": 0}, ValueError, "eps must be positive"),
        ({"norm": "group"}, ValueError, "'layer' or 'batch', got 'group'"),
        ({"dtype": "float16"}, ValueError, "float32 or float64, got float16"),
        ({"random_state": 0.5}, TypeError, "random_state"),
        ({"input_size": 10**7, "hidden_size": 10**7}, MemoryError, r"needs \d+ bytes"),
    ],
)
def test_bad_options(options, error, message):
    with pytest.raises(error, match=message):
        GRN(**{"input_size": 4, "hidden_size": 3, "output_size": 2} | options)


def test_options_cannot_drift_from_the_weights():
    grn = GRN(4, 3, 2)
    with pytest.raises(dataclasses.FrozenInstanceError):
        grn.dropout = 0.5
    with pytest.raises(TypeError, match="fixed"):
        grn.set_params(dropout=0.5)


def test_bad_batches_leave_running_statistics_alone():
    grn = GRN(4, 3, 2, norm="batch")
    before = grn.state_dict()
    with pytest.raises(ValueError, match="at least 2 rows to train on, got 1"):
        grn.forward(np.ones((1, 4)))
    x = normal(3, 5, 4)
    with pytest.raises(eg.NumericalError, match="overflowed float32"):
        grn.forward(1e30 * x)
    x[2, 1, 3] = np.nan
    for call in (grn, grn.forward):
        with pytest.raises(ValueError, match=r"x contains NaN at \(2, 1, 3\)"):
            call(x)
    assert_same(grn.state_dict(), before)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_nan_in_the_context_is_not_lost_in_the_activation(dtype):
    with pytest.raises(ValueError, match=r"context contains NaN at \(1, 0\)"):
        GRN(4, 3, 2, context_size=1, dtype=dtype)(np.ones((2, 5, 4)), [[0], [np.nan]])


def test_saturated_gates_and_activations_stay_exact():
    x = np.r_[-1e30, np.linspace(-120, 120, 4001), 1e30][:, None].astype(np.float32)
    glu = eg.GLU(1)
    glu.load_state_dict({"weight": [[0], [1]], "bias": [1, 0]})
    sigmoid = np.exp(-np.logaddexp(0, -x.astype(float)))
    np.testing.assert_allclose(glu(x), sigmoid, rtol=4e-7, atol=1e-34)
    np.testing.assert_allclose(
        nn.ELU(1)(x), np.maximum(x, 0) + np.expm1(np.minimum(x, 0)), atol=2e-7
    )


def test_bad_tapes_and_output_gradients():
    grn = GRN(4, 3, 2, random_state=0)
    y, tape = grn.forward(np.ones((5, 4)))
    for other in (GRN(4, 3, 2, random_state=0), GRN(4, 3, 2, dtype="float64")):
        with pytest.raises(ValueError, match="expected a tape from this layer's forward, got"):
            other.backward(tape, y)
    with pytest.raises(
        ValueError, match=r"dy must have the output's shape, \(5, 2\), got \(1, 2\)"
    ):
        grn.backward(tape, y[:1])
    with pytest.raises(ValueError, match=r"dy contains infinity"):
        grn.backward(tape, np.full_like(y, np.inf))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gate.bias": None}, r"'gate.bias' of shape \(4,\) is missing"),
        ({"c.weight": np.ones((3, 1))}, "'c.weight' is unexpected"),
        ({"dense1.weight": np.ones((4, 3))}, r"must have shape \(3, 4\), got \(4, 3\)"),
        ({"gate.bias": np.ones((1, 4))}, r"must have shape \(4,\), got \(1, 4\)"),
        ({"layer_norm.bias": [0, np.nan]}, r"'layer_norm.bias'\] contains NaN at \(1,\)"),
        ({"gate.bias": ["a"] * 4}, "holds text"),
    ],
)
def test_a_failed_load_changes_nothing(change, message):
    grn = GRN(4, 3, 2, random_state=0)
    before = grn.state_dict()
    state = GRN(4, 3, 2, random_state=1).state_dict() | change
    with pytest.raises(ValueError, match=message):
        grn.load_state_dict({name: array for name, array in state.items() if array is not None})
    assert_same(grn.state_dict(), before)


@pytest.mark.parametrize(
    "damage",
    [
        lambda record: record["options"].update(hidden_size=10**8),
        lambda record: record["options"].update(input_size=-1),
        lambda record: record["options"].update(norm="batch"),
        lambda record: record["state"].pop("gate.bias"),
        lambda record: record["state"]["gate.bias"].fill(np.inf),
        lambda record: record.update(kind="Linear"),
        lambda record: record.update(dtype="float64"),
        lambda record: record.pop("state"),
        lambda record: record["options"].update(hidden_size=10**9, input_size=10**9),
    ],
)
def test_a_file_that_contradicts_itself_is_refused(damage, tmp_path):
    GRN(4, 3, 2).save(tmp_path / "grn")
    record = eg._core.read_model_file(tmp_path / "grn")
    damage(record)
    eg._core.write_model_file(tmp_path / "grn", record)
    with pytest.raises((eg.FormatError, MemoryError)):
        eg.load(tmp_path / "grn")
