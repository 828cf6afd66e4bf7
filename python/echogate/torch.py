"""The gated residual network as a PyTorch module, whose autograd runs echogate's kernels."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

from . import nn
from ._extras import import_extra
from .nn._layers import Norm

if TYPE_CHECKING:
    import torch
else:
    torch = import_extra("torch", "torch")

__all__ = ["GatedResidualNetwork"]

_DTYPES = {torch.float32: "float32", torch.float64: "float64"}


class GatedResidualNetwork(torch.nn.Module):
    """`echogate.GatedResidualNetwork` with PyTorch parameters, for CPU float32 or float64 tensors.

    The two take the same arguments, and each loads the other's `state_dict`. Dropout follows
    `torch.manual_seed`. It has first derivatives only.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        output_size: int,
        dropout: float = 0.0,
        context_size: int | None = None,
        is_temporal: bool | None = None,
        norm: Norm = "layer",
        eps: float = 1e-5,
    ) -> None:
        super().__init__()
        self._kernel = nn.GatedResidualNetwork(
            input_size, hidden_size, output_size, dropout, context_size, is_temporal, norm, eps
        )
        # These modules only hold the weights, under the names that the kernel has for them.
        self.dense1 = torch.nn.Linear(input_size, hidden_size)
        if context_size is not None:
            self.c = torch.nn.Linear(context_size, hidden_size, bias=False)
        self.dense2 = torch.nn.Linear(hidden_size, output_size)
        self.gate = torch.nn.Linear(output_size, 2 * output_size)
        if input_size != output_size:
            self.skip_layer = torch.nn.Linear(input_size, output_size)
        if norm is not None:
            norm_type = torch.nn.LayerNorm if norm == "layer" else torch.nn.BatchNorm1d
            self.layer_norm = norm_type(output_size, eps)
        self._trained = list(self._kernel.parameters())
        self._tracked = [name for name in self._kernel.state_dict() if name not in self._trained]

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def forward(self, x: torch.Tensor, context: torch.Tensor | None = None) -> torch.Tensor:
        weights = {name: self._weight(name) for name in self._trained}
        statistics = {name: self._weight(name) for name in self._tracked}
        kernel = self._kernel_for({"x": x, "context": context, **weights})
        kernel.load_state_dict(weights | statistics)
        if not self.training and not torch.is_grad_enabled():
            return torch.from_numpy(kernel(x, context))

        y: torch.Tensor = _Kernel.apply(
            kernel, self.training, self._trained, x, context, *weights.values()
        )  # type: ignore[no-untyped-call]
        if self.training and statistics:
            updated = kernel.state_dict()
            for name, tensor in statistics.items():
                tensor.copy_(torch.from_numpy(updated[name]))
            self.get_buffer("layer_norm.num_batches_tracked").add_(1)
        return y

    def extra_repr(self) -> str:
        return f"dropout={self._kernel.dropout}, is_temporal={self._kernel.is_temporal}"

    def _weight(self, name: str) -> torch.Tensor:
        module, _, attribute = name.partition(".")
        weight: torch.Tensor = getattr(getattr(self, module), attribute)
        return weight

    def _kernel_for(self, tensors: dict[str, Any]) -> nn.GatedResidualNetwork:
        """The kernel, in the precision that the weights now have."""
        dtype = tensors["dense1.weight"].dtype
        if dtype not in _DTYPES:
            raise TypeError(f"the weights must be float32 or float64, got {dtype}")
        for name, tensor in tensors.items():
            if tensor is not None and not (tensor.is_cpu and tensor.dtype == dtype):
                raise TypeError(
                    f"{name} must be a {dtype} tensor on the CPU, "
                    f"got {tensor.dtype} on {tensor.device}"
                )
        if self._kernel.dtype != _DTYPES[dtype]:
            self._kernel = dataclasses.replace(self._kernel, dtype=_DTYPES[dtype])
        return self._kernel


class _Kernel(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        kernel: nn.GatedResidualNetwork,
        training: bool,
        names: list[str],
        x: torch.Tensor,
        context: torch.Tensor | None,
        *weights: torch.Tensor,
    ) -> torch.Tensor:
        seed = int(torch.randint(2**62, ())) if training and kernel.dropout > 0 else None
        y, ctx.tape = kernel.forward(x, context, training=training, seed=seed)
        ctx.kernel, ctx.names = kernel, names
        return torch.from_numpy(y)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, dy: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        gradients = ctx.kernel.backward(ctx.tape, dy)
        arrays = [
            gradients.x,
            gradients.context,
            *(gradients.parameters[name] for name in ctx.names),
        ]
        return (
            None,
            None,
            None,
            *(None if array is None else torch.from_numpy(array) for array in arrays),
        )
