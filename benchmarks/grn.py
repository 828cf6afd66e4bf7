"""Time gated residual networks against PyTorch, eager and compiled: float32, two threads.

python benchmarks/grn.py [words ...]    # such as "static" or "backward, width 144"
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
from torch_oracle import ReferenceGRN

BATCH, STEPS = 64, 192
WIDTHS = (16, 32, 64, 144, 256)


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
    flops = 6 * width * inputs[0].numel()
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


def jobs():
    for width in WIDTHS:
        yield inference(f"inference, width {width}", (BATCH, STEPS, width))
    for width in WIDTHS:
        yield forward_and_backward(f"forward and backward, width {width}", width)
    yield inference("one row, width 32", (1, 32))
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


def main(words):
    torch.set_num_threads(THREADS)
    threadpoolctl.threadpool_limits(THREADS, user_api="echogate")
    header("Job", "PyTorch, ms", "Ours, ms", "Speed-up", "GFLOP/s")
    for job in jobs():
        if not words or any(word in job.name for word in words):
            warm_up(job)
            measure(job)


if __name__ == "__main__":
    main(sys.argv[1:])
