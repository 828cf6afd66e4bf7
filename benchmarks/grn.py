"""Time gated residual networks against PyTorch, eager and compiled: float32, two threads.

python benchmarks/grn.py [width ...]
"""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import threadpoolctl
import torch
from timing import THREADS, header, row, seconds

import echogate as eg
import echogate.torch

sys.path.append(str(Path(__file__).parents[1] / "tests" / "nn"))
from torch_oracle import ReferenceGRN, ReferenceStack

BATCH, STEPS = 64, 192
WIDTHS = (16, 32, 64, 160, 256)


class Job(NamedTuple):
    name: str
    ours: Callable
    peers: dict[str, Callable]
    flops: float | None  # of our matrix products


def eager_and_compiled(run, module):
    compiled = torch.compile(module, dynamic=False)
    return {"eager": functools.partial(run, module), "compiled": functools.partial(run, compiled)}


def inference(name, shape, context_size=None):
    width = shape[-1]
    grn = eg.GatedResidualNetwork(width, width, width, context_size=context_size)
    module = ReferenceGRN(width, width, width, context_size=context_size).eval()
    inputs = [torch.randn(shape)] + ([torch.randn(BATCH, context_size)] if context_size else [])
    arrays = [tensor.numpy() for tensor in inputs]

    def run(module):
        with torch.inference_mode():
            module(*inputs)

    # dense2 and gate are folded into one matrix, so a row takes 3 width^2 multiply-adds.
    flops = None if context_size else 6 * width * inputs[0].numel()
    return Job(name, functools.partial(grn, *arrays), eager_and_compiled(run, module), flops)


def forward_and_backward(name, width, norm="layer", through_autograd=False):
    x = torch.randn(BATCH, STEPS, width, requires_grad=True)
    dy = torch.randn(x.shape)
    grn = eg.GatedResidualNetwork(width, width, width, 0.1, norm=norm)
    x_array, dy_array = x.detach().numpy(), dy.numpy()

    def run(module):
        torch.autograd.grad(module(x), [x, *module.parameters()], dy)

    def ours():
        _, tape = grn.forward(x_array)
        grn.backward(tape, dy_array)

    wrapped = echogate.torch.GatedResidualNetwork(width, width, width, 0.1, norm=norm)
    peers = eager_and_compiled(run, ReferenceGRN(width, width, width, 0.1, norm=norm))
    chosen = functools.partial(run, wrapped) if through_autograd else ours
    return Job(name, chosen, peers, 24 * width * x.numel())


def training_run(width=32, rows=4096, epochs=5):
    """Two blocks and a head, by AdamW with clipping and a schedule, in shuffled batches of 64."""
    X = torch.randn(rows, width)
    y = X[:, :1].sin() * X[:, 1:2]
    model = eg.GRNRegressor(width, max_epochs=epochs, validation_fraction=0, progress=False)

    def run(module):
        optimizer = torch.optim.AdamW(module.parameters(), fused=True)
        steps = epochs * rows // BATCH
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-2, total_steps=steps)
        parameters = list(module.parameters())
        for _ in range(epochs):
            for batch in torch.randperm(rows).split(BATCH):
                optimizer.zero_grad()
                torch.nn.functional.mse_loss(module(X[batch]), y[batch]).backward()
                torch.nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
                optimizer.step()
                schedule.step()

    name = f"training run, width {width}, {epochs} epochs of {rows} rows"
    ours = functools.partial(model.fit, X.numpy(), y.numpy())
    return Job(name, ours, eager_and_compiled(run, ReferenceStack(width, width, 1)), None)


def jobs(widths):
    for width in widths:
        yield inference(f"inference, width {width}", (BATCH, STEPS, width))
    for width in widths:
        yield forward_and_backward(f"forward and backward, width {width}", width)
    yield inference("one row, width 32", (1, 32))
    yield training_run()
    yield inference("inference, width 64, static context", (BATCH, STEPS, 64), context_size=64)
    yield forward_and_backward("forward and backward, width 64, batch norm", 64, norm="batch")
    yield forward_and_backward(
        "echogate.torch, forward and backward, width 64", 64, through_autograd=True
    )


def warm_up(job):
    torch.compiler.reset()
    for run in (job.ours, *job.peers.values()):
        run()
        run()


def measure(job):
    theirs, peer = min((seconds(run), name) for name, run in job.peers.items())
    ours = seconds(job.ours)
    rate = f"{job.flops / ours / 1e9:.0f}" if job.flops else ""
    row(
        job.name, f"{1e3 * theirs:.3g} ({peer})", f"{1e3 * ours:.3g}", f"{theirs / ours:.1f}x", rate
    )


def main(widths):
    torch.set_num_threads(THREADS)
    threadpoolctl.threadpool_limits(THREADS, user_api="echogate")
    header("Job", "PyTorch, ms", "Ours, ms", "Speed-up", "GFLOP/s")
    for job in jobs(widths):
        warm_up(job)
        measure(job)


if __name__ == "__main__":
    main([int(width) for width in sys.argv[1:]] or WIDTHS)
