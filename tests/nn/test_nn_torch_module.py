"""echogate.torch, against the same block in plain PyTorch."""

import copy
import pickle

import pytest

torch = pytest.importorskip("torch")

from torch_oracle import ReferenceGRN, jitter  # noqa: E402

from echogate.torch import GatedResidualNetwork  # noqa: E402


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
    torch.testing.assert_close(*results)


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


def test_tensors_that_the_kernels_cannot_take():
    module = GatedResidualNetwork(3, 4, 2)
    with pytest.raises(TypeError, match=r"x must be a torch\.float32 tensor.*got torch\.float64"):
        module(torch.ones(2, 3).double())
    with pytest.raises(TypeError, match=r"on the CPU, got torch\.float32 on meta"):
        module(torch.ones(2, 3, device="meta"))
    with pytest.raises(TypeError, match=r"float32 or float64, got torch\.float16"):
        module.half()(torch.ones(2, 3).half())
