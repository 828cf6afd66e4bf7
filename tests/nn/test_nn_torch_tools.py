"""echogate.torch under PyTorch's tools. Each case does the same to it and to a plain module."""

import contextlib
import copy
import gc

import pytest

torch = pytest.importorskip("torch")

from torch import func, nn  # noqa: E402
from torch.nn.utils import parametrizations, prune  # noqa: E402
from torch.testing import assert_close  # noqa: E402
from torch.utils.checkpoint import checkpoint  # noqa: E402
from torch.utils.flop_counter import FlopCounterMode  # noqa: E402
from torch_oracle import ReferenceGRN, jitter  # noqa: E402

from echogate.torch import GatedResidualNetwork, VariableSelectionNetwork, _kernel  # noqa: E402

torch.manual_seed(0)
X, CONTEXT = torch.randn(6, 3, 4).double(), torch.randn(6, 2).double()


def assert_alike(use, norm="layer", **tolerances):
    """`use(module, x)` has the same result, gradients and final state for both modules."""
    plain = jitter(ReferenceGRN(4, 7, 4, context_size=2, norm=norm)).double()
    ours = GatedResidualNetwork(4, 7, 4, context_size=2, norm=norm, dtype=torch.float64)
    ours.load_state_dict(plain.state_dict())
    results = []
    for module in (ours, plain):
        torch.manual_seed(1)
        x = X.clone().requires_grad_()
        result = use(module, x)
        gradients = {name: p.grad for name, p in module.named_parameters()}
        results.append([result, x.grad, gradients, module.state_dict()])
    assert_close(*results, equal_nan=True, **(tolerances or {"rtol": 1e-10, "atol": 1e-10}))


def step(module, x):
    y = module(x, CONTEXT.to(x.dtype))
    y.sin().sum().backward()
    return y


class Doubled(nn.Linear):
    def forward(self, x):
        return 2 * super().forward(x)


ALTERATIONS = {
    "frozen statistics": lambda m: m.layer_norm.eval(),
    "moving statistics alone": lambda m: m.eval().layer_norm.train(),
    "cumulative statistics": lambda m: setattr(m.layer_norm, "momentum", None),
    "momentum": lambda m: setattr(m.layer_norm, "momentum", 0.5),
    "untracked statistics": lambda m: setattr(m.layer_norm, "track_running_stats", False),
    "eps": lambda m: setattr(m.layer_norm, "eps", 0.3),
    "no norm": lambda m: setattr(m, "layer_norm", None),
    "another norm": lambda m: setattr(m, "layer_norm", nn.RMSNorm(4, 1e-5).double()),
    "dropout rate": lambda m: setattr(m.dropout, "p", 0.5),
    "spectral_norm": lambda m: nn.utils.spectral_norm(m.dense1),
    "parametrisation": lambda m: parametrizations.weight_norm(m.gate),
    "pruning": lambda m: prune.l1_unstructured(m.dense2, "weight", 0.5),
    "subclass": lambda m: setattr(m, "dense1", Doubled(4, 7).double()),
    "patched forward": lambda m: setattr(m.c, "forward", lambda c: 3 * c @ m.c.weight.T),
    "no bias": lambda m: setattr(m.gate, "bias", None),
    "frozen weights": lambda m: m.dense2.requires_grad_(False),
    "tied weights": lambda m: setattr(m.dense2, "bias", m.layer_norm.bias),
    "forward hook": lambda m: m.gate.register_forward_hook(lambda _, x, y: -y),
    "pre-hook": lambda m: m.dropout.register_forward_pre_hook(lambda _, x: 2 * x[0]),
    "backward hook": lambda m: m.gate.register_full_backward_hook(lambda _, dx, dy: (-dx[0],)),
}


@pytest.mark.parametrize("name", ALTERATIONS)
def test_a_change_to_a_submodule_takes_effect(name):
    def use(module, x):
        ALTERATIONS[name](module)
        return step(module, x), step(module, 2 * x)

    assert_alike(use, "batch")


def under_a_global_hook(module, x):
    with nn.modules.module.register_module_forward_hook(
        lambda part, _, y: y + 1 if part is module.dense2 else None
    ):
        return step(module, x)


def gradient_penalty(module, x):
    y = module(module(x, CONTEXT), CONTEXT)
    module.eval()  # The backward pass must follow the forward pass as it was.
    (slope,) = torch.autograd.grad(y.sin().sum(), x, create_graph=True)
    slope.square().sum().backward()
    return slope


def backward_twice(module, x):
    loss = module(x, CONTEXT).sin().sum()
    loss.backward(retain_graph=True)
    loss.backward()
    with pytest.raises(RuntimeError, match="second time"):
        loss.backward()


def batched_jacobian(module, x):
    return torch.autograd.functional.jacobian(lambda x: module(x, CONTEXT), x, vectorize=True)


def forward_mode(module, x):
    with torch.autograd.forward_ad.dual_level():
        dual = torch.autograd.forward_ad.make_dual(x, x.cos())
        return torch.autograd.forward_ad.unpack_dual(module(dual, CONTEXT)).tangent


def other_weights(module, x):
    weights = {name: 2 * p for name, p in module.named_parameters()}
    return step(lambda *inputs: func.functional_call(module, weights, inputs), x)


def saved_elsewhere(module, x):
    with torch.autograd.graph.saved_tensors_hooks(torch.clone, torch.clone):
        return step(module, x)


def count_flops(module, x):
    with FlopCounterMode(display=False) as counter:
        module(x, CONTEXT)
    return counter.get_total_flops()


def infinite_gradient(module, x):
    """A gradient scaler looks for this, and skips the step."""
    (torch.inf * module(x, CONTEXT).sum()).backward()


USES = [
    under_a_global_hook,
    gradient_penalty,
    backward_twice,
    batched_jacobian,
    forward_mode,
    other_weights,
    saved_elsewhere,
    count_flops,
    infinite_gradient,
    pytest.param(lambda m, x: m(x.where(x < 2, torch.nan), CONTEXT), id="nan"),
    pytest.param(lambda m, x: m.eval()(x[:0], CONTEXT[:0]), id="empty"),
    pytest.param(lambda m, x: step(lambda *a: m(*a).relu_(), x), id="in_place"),
    pytest.param(
        lambda m, x: step(lambda *a: checkpoint(m, *a, use_reentrant=False), x), id="checkpoint"
    ),
    pytest.param(
        lambda m, x: step(lambda *a: checkpoint(m, *a, use_reentrant=True), x), id="reentrant"
    ),
]


@pytest.mark.parametrize("norm", ["layer", "batch"])
@pytest.mark.parametrize("use", USES)
def test_autograd_behaves_as_for_any_module(use, norm):
    assert_alike(use, norm)


@pytest.mark.parametrize("dropout", [0.0, 0.4])
@pytest.mark.parametrize(("outputs", "context_size"), [(4, None), (3, 2)])
def test_second_derivatives_match_finite_differences(dropout, outputs, context_size):
    module = GatedResidualNetwork(4, 5, outputs, dropout, context_size).double()
    x = X[:2].clone().requires_grad_()

    def seeded(x):
        torch.manual_seed(1)
        return module(x, context_size and CONTEXT[:2]).sin()

    first, again = (
        torch.autograd.grad(seeded(x).sum(), x, create_graph=graph) for graph in (False, True)
    )
    assert_close(first, again)
    assert torch.autograd.gradgradcheck(seeded, x, fast_mode=True)


def test_vmap_gives_the_gradient_of_each_sample():
    module = jitter(GatedResidualNetwork(4, 7, 3, context_size=2)).double()
    weights = dict(module.named_parameters())

    def loss(weights, x, context):
        return func.functional_call(module, weights, (x, context)).sin().sum()

    gradients = func.vmap(func.grad(loss), (None, 0, 0))(weights, X, CONTEXT)
    expected = torch.autograd.grad(loss(weights, X[2:3], CONTEXT[2:3]), list(weights.values()))
    assert_close([each[2] for each in gradients.values()], expected)
    assert_close(func.vmap(module)(X[:, 0], CONTEXT), module(X[:, 0], CONTEXT))


def test_autocast():
    def use(module, x):
        with torch.autocast("cpu", torch.bfloat16):
            return step(module.float(), x.float())

    assert_alike(use)


def test_half_precision_and_other_devices():
    assert_alike(lambda module, x: step(module.bfloat16(), x.bfloat16()))
    module = GatedResidualNetwork(4, 7, 3, 0.1, 2, norm="batch", device="meta")
    y = module(X.float().to("meta"), CONTEXT.float().to("meta"))
    y.sum().backward()
    assert (y.shape, module.gate.weight.grad.device.type) == ((6, 3, 3), "meta")


def export(module):
    batch = {0: torch.export.Dim("batch")}
    return torch.export.export(module, (X, CONTEXT), dynamic_shapes=(batch, batch)).module()


CAPTURES = {
    "fx": torch.fx.symbolic_trace,
    "export": export,
    "compile": lambda module: torch.compile(module, fullgraph=True, backend="aot_eager"),
}
if hasattr(torch.jit, "script"):  # PyTorch 2.16 has no TorchScript
    CAPTURES["script"] = torch.jit.script
    CAPTURES["trace"] = lambda module: torch.jit.trace(module, (X, CONTEXT))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:`torch.jit:DeprecationWarning")
@pytest.mark.parametrize("name", CAPTURES)
def test_a_captured_graph_follows_new_inputs(name):
    module = jitter(VariableSelectionNetwork([3, 1], 3, 0.2, 2)).double().eval()
    captured = CAPTURES[name](copy.deepcopy(module))
    assert_close(captured(2 * X[:4], CONTEXT[:4]), module(2 * X[:4], CONTEXT[:4]))


@pytest.mark.parametrize("norm", ["layer", "batch", None])
@pytest.mark.parametrize("mode", [contextlib.nullcontext, torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("training", [True, False])
def test_the_plain_case_runs_in_the_kernel(norm, mode, training, monkeypatch):
    module = GatedResidualNetwork(4, 7, 3, 0.2, 2, norm=norm).double().train(training)
    monkeypatch.delattr(nn.functional, "linear")
    with mode():
        y = module(X, CONTEXT)
    if y.requires_grad:
        y.sum().backward()
    assert y.requires_grad == (module.c.weight.grad is not None) == (mode is contextlib.nullcontext)


def test_a_tape_lives_only_as_long_as_saved_tensors():
    gc.collect()
    module, before = GatedResidualNetwork(4, 7, 3).double(), len(_kernel._TICKETS)
    losses = [module(X).sum() for _ in range(3)]
    losses[0].backward()
    losses[1].backward(retain_graph=True)
    losses.append(checkpoint(module, X, use_reentrant=False))
    assert len(_kernel._TICKETS) - before == 2
    losses.clear()
    assert len(_kernel._TICKETS) == before
