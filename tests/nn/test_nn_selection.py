"""Variable selection: its outputs and every gradient equal PyTorch's."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import echogate as eg

torch = pytest.importorskip("torch")

from torch_oracle import ReferenceSelection, ReferenceTable, jitter  # noqa: E402

TOLERANCE = {"float64": 1e-10, "float32": 1e-3}


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)
    torch.set_num_threads(1)


def assert_close(ours, theirs, dtype):
    assert ours.dtype == dtype
    assert (ours.shape, ours.dtype) == (theirs.shape, dtype)
    assert_allclose(ours, theirs.detach().numpy().astype(dtype), 0, TOLERANCE[dtype])


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize(
    ("sizes", "hidden"), [([3, 1, 8], 8), ([5], 4), ([1, 1, 1], 3), ([2] * 19, 21), ([16] * 4, 16)]
)
@pytest.mark.parametrize(
    ("rows", "context_rows"),
    [((203,), None), ((9,), (9,)), ((5, 45), (5,)), ((3, 7), (3, 7))],
    ids=["2d", "2d-context", "3d-static", "3d-per-step"],
)
def test_selection_network(dtype, sizes, hidden, rows, context_rows):
    context_size = context_rows and 6
    module = jitter(ReferenceSelection(sizes, hidden, context_size)).double()
    layer = eg.VariableSelectionNetwork(sizes, hidden, context_size=context_size, dtype=dtype)
    layer.load_state_dict(module.state_dict())
    shapes = [(*rows, sum(sizes))] + ([(*context_rows, 6)] if context_rows else [])
    inputs = [torch.randn(shape).double().requires_grad_() for shape in shapes]
    expected = module(*inputs)
    dy = tuple(torch.randn(part.shape).double() for part in expected)
    torch.autograd.backward(expected, dy)

    outputs, tape = layer.forward(*inputs)
    for ours, theirs in zip(outputs + layer(*inputs), 2 * expected, strict=True):
        assert_close(ours, theirs, dtype)
    gradients = layer.backward(tape, dy)
    for ours, given in zip(gradients[:2], inputs, strict=False):
        assert_close(ours, given.grad, dtype)
    assert list(gradients.parameters) == list(dict(module.named_parameters()))
    for name, parameter in module.named_parameters():
        assert_close(gradients.parameters[name], parameter.grad, dtype)


def test_variables_may_come_as_a_list_and_the_weights_need_no_gradient():
    layer = eg.VariableSelectionNetwork([2, 1, 3], 4, dropout=0.2, random_state=0)
    x = np.random.default_rng(0).normal(size=(5, 7, 6))
    parts = np.split(x, [2, 3], -1)
    for ours, joined in zip(eg.TemporalLayer(layer)(parts), layer(x), strict=True):
        assert_array_equal(ours, joined)
    (y, weights), tape = layer.forward(parts)
    assert_array_equal(layer.backward(tape, y).x, layer.backward(tape, (y, 0 * weights)).x)
    with pytest.raises(ValueError, match=r"widths \[2, 1, 3\], got \[3, 1, 2\]"):
        layer(parts[::-1])
    with pytest.raises(ValueError, match="dy must be 4 wide"):
        layer.backward(tape, (weights, y))
    with pytest.raises(ValueError, match=r"x contains NaN at \(0, 0, 0\)"):
        layer(x * np.nan)


@pytest.mark.parametrize("sizes", [[3], [1, 2]])
def test_a_selection_network_survives_a_file_and_a_pickle(sizes, tmp_path):
    layer = eg.VariableSelectionNetwork(sizes, 4)
    layer.save(tmp_path / "layer")
    for other in (eg.load(tmp_path / "layer"), pickle.loads(pickle.dumps(layer))):
        assert other.input_sizes == sizes
        assert_array_equal(other(np.eye(3))[0], layer(np.eye(3))[0])


@pytest.mark.parametrize(
    ("sizes", "hidden", "message"),
    [([], 4, "at least one variable"), ([2, 0], 4, "each of input_sizes"), ([2], 1, "at least 2")],
)
def test_sizes_are_checked(sizes, hidden, message):
    with pytest.raises(ValueError, match=message):
        eg.VariableSelectionNetwork(sizes, hidden)


@pytest.mark.parametrize("context_size", [None, 3])
@pytest.mark.parametrize("size", [5, 16])
def test_the_network_of_the_table_models(size, context_size):
    options = {
        "kind": "TableNetwork",
        "categories": [0, 4, 0, 1, 0],
        "bins": [7, 1, 1, 1, 4],
        "embedding_size": size,
        "hidden_size": 6,
        "output_size": 2,
        "n_blocks": 2,
        "context_size": context_size,
    }
    rng = np.random.default_rng(0)
    layer = eg._core.Layer64(options, 0)
    state = {k: w + rng.uniform(-0.2, 0.2, w.shape) for k, w in layer.state_dict(False).items()}
    layer.load_state_dict(state)
    module = ReferenceTable(options, state)

    x, dy = rng.normal(size=(203, 10)), rng.normal(size=(203, 2))
    x[:, 1::2] = (rng.uniform(-0.1, 1.1, (203, 5)) * [7, 3, 1, 0, 4]).clip(0, [7, 3, 1, 0, 4])
    x[:, 3] = x[:, 3].round()
    x[::9, 1] = -1  # gaps
    context = context_size and rng.normal(size=(203, 3))
    expected = module(torch.from_numpy(x), context_size and torch.from_numpy(context))
    expected.backward(torch.from_numpy(dy))

    y, tape = layer.forward(x, context, True, None)
    assert_close(y, expected, "float64")
    assert_close(layer.infer(x, context), expected, "float64")
    gradients = module.arrange(layer.backward(tape, dy)[2])
    assert gradients.keys() == dict(module.named_parameters()).keys()
    for name, parameter in module.named_parameters():
        assert_close(gradients[name].numpy(), parameter.grad, "float64")
