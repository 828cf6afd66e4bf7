"""echogate.torch, against the same block in plain PyTorch."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from torch.testing import assert_close  # noqa: E402
from torch.utils._pytree import tree_map  # noqa: E402
from torch_oracle import ReferenceGRN, jitter  # noqa: E402

import echogate as eg  # noqa: E402
from echogate.torch import GatedResidualNetwork, VariableSelectionNetwork  # noqa: E402


@pytest.mark.parametrize("norm", ["layer", "batch", None])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_trains_like_plain_pytorch(norm, dtype):
    torch.manual_seed(0)
    plain = jitter(ReferenceGRN(5, 9, 4, context_size=2, norm=norm)).to(dtype)
    ours = GatedResidualNetwork(5, 9, 4, context_size=2, norm=norm).to(dtype)
    ours.load_state_dict(plain.state_dict())
    x, context = torch.randn(6, 5, 7, dtype=dtype).mT, torch.randn(6, 2, dtype=dtype)
    results = []
    for module in (plain, ours):
        inputs = [x.clone().requires_grad_(), context.clone().requires_grad_()]
        optimizer = torch.optim.SGD(module.parameters(), 0.1)
        for training in (True, True, False):
            optimizer.zero_grad()
            module.train(training)
            (module(*inputs).sin().mean() + module(2 * x, context).mean()).backward()
            optimizer.step()
        with torch.no_grad():
            results.append([module(*inputs), [t.grad for t in inputs], module.state_dict()])
    assert_close(*results)


def test_dropout_follows_the_torch_seed_and_has_right_gradients():
    module = GatedResidualNetwork(3, 4, 3, dropout=0.4).double()
    x = torch.randn(5, 3, dtype=torch.float64, requires_grad=True)

    def seeded(x):
        torch.manual_seed(1)
        return module(x)

    assert torch.autograd.gradcheck(seeded, x)
    assert not torch.equal(module(x), module(x))


def test_copies_stand_alone():
    module, x = GatedResidualNetwork(3, 4, 2).eval(), torch.randn(5, 3)
    expected = module(x)
    copies = [copy.deepcopy(module), pickle.loads(pickle.dumps(module))]
    module.gate.bias.data += 1
    assert not torch.equal(module(x), expected)
    assert all(torch.equal(other(x), expected) for other in copies)


@pytest.mark.parametrize(
    ("options", "x", "context", "message"),
    [
        ({}, (5, 4), None, r"x must have shape \[\.\.\., 3\], got \[5, 4\]"),
        ({"is_temporal": True}, (5, 3), None, r"\[batch, time, 3\]"),
        ({"is_temporal": False}, (5, 6, 3), None, r"\[rows, 3\]"),
        ({}, (5, 3), (5, 2), "no context is expected"),
        ({"context_size": 2}, (5, 3), None, "got none"),
        ({"context_size": 2}, (5, 3), (1, 2), r"context must have shape \[5, 2\]"),
        ({"context_size": 2}, (5, 6, 3), (6, 2), r"\[5, 6, 2\] or \[5, 2\], got \[6, 2\]"),
    ],
)
def test_a_wrong_shape_is_named(options, x, context, message):
    module = GatedResidualNetwork(3, 4, 2, **options)
    with pytest.raises(ValueError, match=message):
        module(torch.ones(x), context and torch.ones(context))


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "1.26.1", reason="pickled by NumPy 2")
def test_a_pickle_of_release_0_1_predicts_what_it_did():
    path = Path(__file__).parents[1] / "data" / "version1" / "torch_module.pickle"
    module, x, y = pickle.loads(path.read_bytes())
    assert_close(module(x), y)
    assert_close(torch.func.vmap(module)(x), y)
    assert module.dropout.p == 0.25


@pytest.mark.parametrize("sizes", [[3, 1, 6], [2]], ids=str)
@pytest.mark.parametrize("rows", [(5,), (5, 4)], ids=["rows", "steps"])
@pytest.mark.parametrize("hooked", [False, True], ids=["kernel", "submodules"])
def test_the_selection_network_agrees_with_the_compiled_one(sizes, rows, hooked):
    module = jitter(VariableSelectionNetwork(sizes, 6, context_size=2, dtype=torch.float64))
    for part in module.modules() if hooked else ():
        part.register_forward_hook(lambda *_: None)
    compiled = eg.VariableSelectionNetwork(sizes, 6, context_size=2, dtype="float64")
    compiled.load_state_dict(module.state_dict())
    x, context = (
        torch.randn(shape, dtype=torch.float64, requires_grad=True)
        for shape in ((*rows, sum(sizes)), (5, 2))
    )
    outputs = module(x.split(sizes, -1), context)
    slopes = tuple(torch.randn_like(output) for output in outputs)
    torch.autograd.backward(outputs, slopes)

    expected, tape = compiled.forward(x, context)
    ours = [outputs, x.grad, context.grad, {name: p.grad for name, p in module.named_parameters()}]
    theirs = tree_map(torch.from_numpy, [expected, *compiled.backward(tape, slopes)])
    assert_close(ours, theirs, rtol=1e-10, atol=1e-10)


def test_the_selection_network_refuses_variables_that_do_not_fit():
    with pytest.raises(ValueError, match="at least one variable"):
        VariableSelectionNetwork([], 4)
    with pytest.raises(ValueError, match=r"widths \[2, 1\], got \[1, 2\]"):
        VariableSelectionNetwork([2, 1], 4)([torch.ones(5, 1), torch.ones(5, 2)])
