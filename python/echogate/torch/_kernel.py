"""Runs a gated residual network in echogate's kernel, where PyTorch could not tell the difference.

Every doubt ends in the module's own submodules, which are always right.
"""

from __future__ import annotations

import dataclasses
import functools
import itertools
import types
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.modules import module as global_hooks

from .. import nn
from ..errors import NumericalError

#: The forward pass in PyTorch's operations. Its first argument holds the submodules.
Formula = Callable[[Any, Tensor, Tensor | None], Tensor]

_DTYPES = {torch.float32: "float32", torch.float64: "float64"}
_NORMS = {"layer": torch.nn.LayerNorm, "batch": torch.nn.BatchNorm1d, None: type(None)}
_LINEAR_MAPS = ("dense1", "c", "dense2", "gate", "skip_layer")
_STATISTICS = ("layer_norm.running_mean", "layer_norm.running_var")

#: The kernel refuses bad shapes and values that are not finite. PyTorch passes NaN on.
_REFUSALS = (ValueError, NumericalError)


def run(module: Any, x: Tensor, context: Tensor | None, formula: Formula) -> Tensor | None:
    """The module's output from the kernel, or None if its submodules have to give it."""
    if not _is_eager() or (state := _unaltered_state(module)) is None:
        return None
    if not _are_plain([x, *state.values()] + ([] if context is None else [context])):
        return None
    if module._kernel._dtype != _DTYPES[x.dtype]:
        module._kernel = dataclasses.replace(module._kernel, dtype=_DTYPES[x.dtype])
    kernel, training = module._kernel, module.training
    seed = int(torch.randint(2**62, ())) if training and kernel.dropout > 0 else None
    try:
        kernel._native.load_state_dict({name: _array(tensor) for name, tensor in state.items()})
        if not training and not torch.is_grad_enabled():
            return torch.from_numpy(kernel._native.infer(_array(x), _array(context)))
        y, tape = kernel._native.forward(_array(x), _array(context), training, seed)
    except _REFUSALS:
        return None
    statistics = {name: state.pop(name).clone() for name in _STATISTICS if name in state}
    if training and statistics:
        _copy_statistics(kernel, module.layer_norm)
    call = _Call(formula, kernel, training, seed, list(state), statistics)
    result: Tensor = _Function.apply(call, (y, tape), x, context, *state.values())
    return result


def _copy_statistics(kernel: nn.GatedResidualNetwork, norm: Any) -> None:
    """As in PyTorch's own batch norm, autograd does not count this as a change in place."""
    updated = kernel.state_dict()
    for name, buffer in zip(_STATISTICS, (norm.running_mean, norm.running_var), strict=True):
        buffer.data.copy_(torch.from_numpy(updated[name]))
    norm.num_batches_tracked.add_(1)


def _is_eager() -> bool:
    """Whether operations simply run: nothing traces, transforms, casts or intercepts them."""
    return not (
        torch.compiler.is_compiling()
        or torch.jit.is_tracing()
        or torch.is_autocast_enabled("cpu")
        or torch._C._are_functorch_transforms_active()
        or torch._C._len_torch_dispatch_stack()
        or torch.autograd.forward_ad._current_level >= 0
    )


def _are_plain(tensors: list[Tensor]) -> bool:
    """Whether all are ordinary, dense CPU tensors of one precision that the kernel has."""
    if torch.overrides.has_torch_function(tensors):
        return False
    return all(
        type(tensor) in (Tensor, torch.nn.Parameter)
        and tensor.is_cpu
        and tensor.dtype is tensors[0].dtype
        and tensor.layout is torch.strided
        and not tensor.is_nested
        for tensor in tensors
    ) and (tensors[0].dtype in _DTYPES)


def _has_hooks(members: dict[str, Any], prefix: str) -> bool:
    return bool(
        members[prefix + "_forward_hooks"]
        or members[prefix + "_forward_pre_hooks"]
        or members[prefix + "_backward_hooks"]
        or members[prefix + "_backward_pre_hooks"]
    )


def _unaltered_state(module: Any) -> dict[str, Tensor] | None:
    """The weights and statistics by name, if the submodules still do what the kernel does.

    The kernel itself checks their names and shapes when it loads them.
    """
    kernel, parts = module._kernel, module._modules
    dropout, norm = module.dropout, module.layer_norm
    if (type(dropout), type(norm)) != (torch.nn.Dropout, _NORMS[kernel.norm]):
        return None
    if dropout.p != kernel.dropout or dropout.training != module.training:
        return None
    if kernel.norm and norm.eps != kernel.eps:
        return None
    if kernel.norm == "batch" and not (
        norm.training == module.training and norm.momentum == 0.1 and norm.track_running_stats
    ):
        return None
    if _has_hooks(vars(global_hooks), "_global") or module.is_temporal != kernel.is_temporal:
        return None
    state = {}
    for name, part in parts.items():
        if not (part is dropout or part is norm or type(part) is torch.nn.Linear):
            return None
        if part is None or _has_hooks(members := vars(part), "") or "forward" in members:
            return None
        for key, tensor in (part._parameters | part._buffers).items():
            if tensor is not None and key != "num_batches_tracked":
                state[f"{name}.{key}"] = tensor
    return state


def _array(tensor: Tensor | None) -> Any:
    return None if tensor is None else tensor.contiguous().numpy(force=True)


@dataclasses.dataclass
class _Call:
    """One forward pass as it was made. The module may have changed by the time of its backward."""

    formula: Formula
    kernel: nn.GatedResidualNetwork
    training: bool
    seed: int | None
    names: list[str]
    statistics: dict[str, Tensor]

    def replay(self, x: Tensor, context: Tensor | None, *weights: Tensor) -> Tensor:
        """The same pass in PyTorch's operations, with the values that the kernel dropped."""
        kernel, state = self.kernel, dict(zip(self.names, weights, strict=True))

        def part(name: str, function: Callable[..., Tensor]) -> Any:
            weight, bias = state.get(f"{name}.weight"), state.get(f"{name}.bias")
            return None if weight is None else functools.partial(function, weight=weight, bias=bias)

        mask = 1 if self.seed is None else self._dropout_mask(x)
        parts = types.SimpleNamespace(
            **{name: part(name, functional.linear) for name in _LINEAR_MAPS},
            dropout=lambda values: values * mask,
            layer_norm=part("layer_norm", self._norm),
            input_size=kernel.input_size,
            context_size=kernel.context_size or 0,
            is_temporal=None,
        )
        return self.formula(parts, x, context)

    def _norm(self, rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        eps = self.kernel.eps
        if not self.statistics:
            return functional.layer_norm(rows, weight.shape, weight, bias, eps)
        mean, variance = (None, None) if self.training else self.statistics.values()
        return functional.batch_norm(rows, mean, variance, weight, bias, self.training, eps=eps)

    def _dropout_mask(self, x: Tensor) -> Tensor:
        """The kernel stores no mask, so this runs it with weights whose output is the mask.

        With `dense2` giving ones, `v` twice its input and `g` zero, `v * sigmoid(g)` is the mask.
        """
        probe = dataclasses.replace(self.kernel, norm=None)
        state = {name: np.zeros_like(array) for name, array in probe.state_dict().items()}
        state["dense2.bias"][:] = 1
        np.fill_diagonal(state["gate.weight"], 2)
        probe.load_state_dict(state)
        context = np.zeros((*x.shape[:-1], probe.context_size)) if probe.context_size else None
        return torch.from_numpy(probe.forward(np.zeros(x.shape), context, seed=self.seed)[0])


class _Ticket(np.ndarray):
    """Holds a tape, and is saved for backward as a tensor with the tape's number.

    So the tape is freed just when PyTorch frees saved tensors, and survives `retain_graph`.
    """

    tape: object


_NUMBERS = itertools.count()
_TICKETS: weakref.WeakValueDictionary[int, _Ticket] = weakref.WeakValueDictionary()


class _Function(torch.autograd.Function):
    """Joins the kernel's finished forward pass, its output and its tape, to autograd's graph."""

    @staticmethod
    def forward(ctx: Any, call: _Call, done: tuple[Any, object], *inputs: Any) -> Tensor:
        number = next(_NUMBERS)
        _TICKETS[number] = ticket = np.array([number]).view(_Ticket)
        y, ticket.tape = done
        ctx.call = call
        ctx.save_for_backward(torch.from_numpy(ticket), *inputs)
        return torch.from_numpy(y)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        number, *inputs = ctx.saved_tensors
        gradients = _from_tape(ctx.call, _TICKETS.get(int(number)), dy)
        gradients = gradients or _from_replay(ctx.call, inputs, ctx.needs_input_grad[2:], dy)
        return None, None, *gradients


def _from_tape(call: _Call, ticket: _Ticket | None, dy: Tensor) -> list[Tensor | None] | None:
    """The kernel's gradients, unless they are to be differentiated again or it cannot give them."""
    if ticket is None or torch.is_grad_enabled() or not _is_eager():
        return None
    if not _are_plain([dy]) or not torch._C._has_storage(dy):  # Batched gradients have none.
        return None
    try:
        x, context, weights = call.kernel._native.backward(ticket.tape, _array(dy))
    except _REFUSALS:
        return None
    arrays = [x, context, *(weights[name] for name in call.names)]
    return [None if array is None else torch.from_numpy(array) for array in arrays]


def _from_replay(
    call: _Call, inputs: list[Any], needed: tuple[bool, ...], dy: Tensor
) -> list[Tensor | None]:
    with torch.enable_grad(), torch.autocast("cpu", enabled=False):
        # Fresh views keep each gradient partial where one input depends on another, as it does
        # when a block is applied twice.
        views: list[Any] = [None if tensor is None else tensor.view_as(tensor) for tensor in inputs]
        y = call.replay(*views)
    wanted = list(itertools.compress(views, needed))
    gradients = iter(torch.autograd.grad(y, wanted, dy, create_graph=torch.is_grad_enabled()))
    return [next(gradients) if need else None for need in needed]
