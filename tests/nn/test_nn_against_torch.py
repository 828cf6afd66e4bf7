"""Outputs, gradients and optimiser steps equal PyTorch's."""

import numpy as np
import pytest

import echogate as eg
from echogate import nn

torch = pytest.importorskip("torch")

from torch_oracle import ReferenceGRN, ReferenceStack, jitter  # noqa: E402

TOLERANCE = {"float64": 1e-10, "float32": 1e-4}
both_dtypes = pytest.mark.parametrize("dtype", TOLERANCE)
all_norms = pytest.mark.parametrize("norm", ["layer", "batch", None])


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)
    torch.set_num_threads(1)  # on a busy machine, its threads spend most of their time waiting


def assert_close(ours, theirs, dtype, scale=None):
    theirs = theirs.detach().numpy()
    assert ours.dtype == dtype
    assert ours.shape == theirs.shape
    scale = scale or abs(theirs).max()
    assert abs(ours - theirs).max() <= TOLERANCE[dtype] * (scale if dtype == "float32" else 1)


def compare(layer, module, x_shape, context_shape=None):
    """Two training passes, so that running statistics compound, and then one in inference."""
    dtype = layer.dtype
    module = jitter(module).double()
    layer.load_state_dict(module.state_dict())
    for training in (True, True, False):
        module.train(training).zero_grad()
        shapes = [x_shape] + ([context_shape] if context_shape else [])
        inputs = [torch.randn(shape).double().requires_grad_() for shape in shapes]
        expected = module(*inputs)
        dy = torch.randn(expected.shape).double()
        expected.backward(dy)

        y, tape = layer.forward(*inputs, training=training)
        gradients = layer.backward(tape, dy)
        assert_close(y, expected, dtype)
        assert_close(gradients.x, inputs[0].grad, dtype)
        if context_shape:
            assert_close(gradients.context, inputs[1].grad, dtype)
        else:
            assert gradients.context is None
        parameters = dict(module.named_parameters())
        assert list(gradients.parameters) == list(parameters)
        for name, parameter in parameters.items():
            # Batch norm cancels a bias before it, whose gradient is then rounding alone.
            scale = max(parameter.grad.abs().max().item(), 1.0)
            assert_close(gradients.parameters[name], parameter.grad, dtype, scale)
        for name, array in layer.state_dict().items():
            assert_close(array, module.state_dict()[name], dtype)
    assert_close(layer(*inputs), expected, dtype)


@both_dtypes
@all_norms
@pytest.mark.parametrize(
    "sizes", [(16, 16, 16), (5, 7, 3), (37, 83, 37), (70, 9, 131), (150, 200, 150)]
)
@pytest.mark.parametrize(
    ("rows", "context_rows"),
    [((203,), None), ((9,), (9,)), ((7, 45), None), ((7, 45), (7,)), ((7, 7), (7, 7))],
    ids=["2d", "2d-context", "3d", "3d-static", "3d-per-step"],
)
def test_grn(dtype, norm, sizes, rows, context_rows):
    options = {"context_size": context_rows and 6, "norm": norm}
    compare(
        eg.GatedResidualNetwork(*sizes, dtype=dtype, **options),
        ReferenceGRN(*sizes, **options),
        (*rows, sizes[0]),
        context_rows and (*context_rows, 6),
    )


@both_dtypes
@all_norms
def test_stack_on_a_batch_that_threads_share(dtype, norm):
    options = {"n_blocks": 3, "context_size": 2, "norm": norm}
    stack = nn.GRNStack(5, 24, 1, dtype=dtype, **options)
    compare(stack, ReferenceStack(5, 24, 1, **options), (11, 301, 5), (11, 2))


class ReferenceGLU(torch.nn.Linear):
    def forward(self, x):
        return torch.nn.functional.glu(super().forward(x))


@both_dtypes
@pytest.mark.parametrize("size", [2, 19, 64])
def test_simple_layers(dtype, size):
    for layer, module in [
        (eg.Linear(size, 7, dtype=dtype), torch.nn.Linear(size, 7)),
        (eg.Linear(size, 1, bias=False, dtype=dtype), torch.nn.Linear(size, 1, bias=False)),
        (eg.GLU(size, dtype=dtype), ReferenceGLU(size, 2 * size)),
        (eg.GLU(size, 3, dtype=dtype), ReferenceGLU(size, 6)),
        (nn.ELU(size, dtype=dtype), torch.nn.ELU()),
        (eg.LayerNorm(size, 0.1, dtype=dtype), torch.nn.LayerNorm(size, 0.1)),
        (eg.BatchNorm(size, 0.1, 0.3, dtype=dtype), torch.nn.BatchNorm1d(size, 0.1, 0.3)),
    ]:
        compare(layer, module, (130, size))


@all_norms
def test_weights_move_to_pytorch(norm):
    grn = eg.GatedResidualNetwork(4, 8, 3, context_size=2, norm=norm, random_state=0)
    x, context = torch.randn(10, 4), torch.randn(10, 2)
    grn.forward(x, context)
    module = ReferenceGRN(4, 8, 3, context_size=2, norm=norm).eval()
    module.load_state_dict({name: torch.from_numpy(w) for name, w in grn.state_dict().items()})
    assert_close(grn(x, context), module(x, context), "float32")


@pytest.mark.parametrize("max_grad_norm", [None, 0.5])
def test_adamw(max_grad_norm):
    modules = torch.nn.Sequential(
        ReferenceGRN(4, 8, 4, norm="batch"), torch.nn.Linear(4, 1)
    ).double()
    grn = eg.GatedResidualNetwork(4, 8, 4, norm="batch", dtype="float64")
    head = eg.Linear(4, 1, dtype="float64")
    for layer, module in zip((grn, head), modules, strict=True):
        layer.load_state_dict(module.state_dict())
    options = {"weight_decay": 0.3, "betas": (0.8, 0.95), "eps": 1e-3}
    theirs = torch.optim.AdamW(modules.parameters(), 0.02, **options)
    ours = nn.AdamW([grn, head], 0.02, max_grad_norm=max_grad_norm, **options)
    for _ in range(10):
        x = torch.randn(20, 4).double()
        theirs.zero_grad()
        modules(x).square().sum().backward()
        norm = torch.cat([p.grad.flatten() for p in modules.parameters()]).norm().item()
        for parameter in modules.parameters():
            parameter.grad *= min(1, (max_grad_norm or np.inf) / norm)
        theirs.step()

        hidden, grn_tape = grn.forward(x)
        y, head_tape = head.forward(hidden)
        head_gradients = head.backward(head_tape, 2 * y)
        gradients = [grn.backward(grn_tape, head_gradients.x), head_gradients.parameters]
        assert ours.step(gradients) == pytest.approx(norm, rel=1e-10)
    for layer, module in zip((grn, head), modules, strict=True):
        for name, array in layer.state_dict().items():
            assert_close(array, module.state_dict()[name], "float64")
