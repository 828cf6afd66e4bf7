"""The modules. Each `forward` is written once, in PyTorch's own operations."""

# No postponed annotations here: TorchScript reads them.

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from .. import nn
from ..nn._layers import Norm
from . import _kernel


class GatedResidualNetwork(torch.nn.Module):
    """`echogate.GatedResidualNetwork` as a `torch.nn.Module`. Each loads the other's `state_dict`.

    It runs through its submodules, so it works on any device and with all of PyTorch's tools. For
    plain CPU tensors and unaltered submodules, echogate's faster kernel does the same work.

    Parameters
    ----------
    input_size, hidden_size, output_size
        The widths of `x`, of the hidden layer and of the result.
    dropout
        The share of values dropped in training. The masks follow `torch.manual_seed`.
    context_size
        The width of the context, or None for no context.
    is_temporal
        True insists on `(batch, time, features)` input, and False on `(rows, features)`.
    norm
        "layer", as in the paper; "batch", over all rows and steps; or None.
    eps
        Added to the norm's variance.
    device, dtype
        Of the parameters, as for `torch.nn.Linear`.

    Examples
    --------
    >>> import torch, echogate.torch
    >>> block = echogate.torch.GatedResidualNetwork(8, 32, 4, dropout=0.1)
    >>> block(torch.randn(16, 8)).square().mean().backward()
    >>> block.dense1.weight.grad.shape
    torch.Size([32, 8])
    """

    __jit_ignored_attributes__ = ("_kernel",)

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
        *,
        device: Any = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self._kernel = nn.GatedResidualNetwork(
            input_size, hidden_size, output_size, dropout, context_size, is_temporal, norm, eps
        )
        self._keep_options()

        def linear(inputs: int, outputs: int, bias: bool = True) -> torch.nn.Module:
            return torch.nn.Linear(inputs, outputs, bias, device, dtype)

        self.dense1 = linear(input_size, hidden_size)
        self.c = linear(context_size, hidden_size, bias=False) if context_size else None
        self.dense2 = linear(hidden_size, output_size)
        self.gate = linear(output_size, 2 * output_size)
        self.skip_layer = linear(input_size, output_size) if input_size != output_size else None
        norm_type = torch.nn.LayerNorm if norm == "layer" else torch.nn.BatchNorm1d
        self.layer_norm = norm and norm_type(output_size, eps, device=device, dtype=dtype)

    def forward(self, x: Tensor, context: Tensor | None = None) -> Tensor:
        """Apply the block. Call the module itself, so that its hooks run.

        Parameters
        ----------
        x
            `(..., input_size)`, such as rows or `(batch, time, input_size)`.
        context
            A row for each row of `x`; or, without `x`'s time axis, one for each series.

        Returns
        -------
        Tensor
            `(..., output_size)`.

        Examples
        --------
        >>> import torch, echogate.torch
        >>> block = echogate.torch.GatedResidualNetwork(8, 32, 4, context_size=3)
        >>> block(torch.randn(16, 24, 8), torch.randn(16, 3)).shape
        torch.Size([16, 24, 4])
        """
        if not torch.jit.is_scripting():
            y = _kernel.run(self, x, context, GatedResidualNetwork._through_submodules)
            if y is not None:
                return y
        return self._through_submodules(x, context)

    def _through_submodules(self, x: Tensor, context: Tensor | None) -> Tensor:
        x = _checked(x, context, self.input_size, self.context_size, self.is_temporal)
        hidden = self.dense1(x)
        if self.c is not None and context is not None:
            hidden = _add_over_time(hidden, self.c(context))
        halves = self.gate(self.dropout(self.dense2(functional.elu(hidden))))
        skip = x if self.skip_layer is None else self.skip_layer(x)
        y: Tensor = skip + functional.glu(halves)
        if self.layer_norm is not None:  # A batch norm needs all steps as the rows of one table.
            y = self.layer_norm(y.reshape(-1, y.shape[-1])).reshape_as(y)
        return y

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of release 0.1 has no dropout module, and no attribute for an absent one."""
        super().__setstate__(state)
        if "input_size" not in state:
            self._keep_options()
            for name in {"c", "skip_layer", "layer_norm"} - self._modules.keys():
                setattr(self, name, None)
            self.dropout.train(self.training)

    def _keep_options(self) -> None:
        """Copy what `forward` needs out of the kernel, which compilers cannot look into."""
        self.input_size = int(self._kernel.input_size)
        self.context_size = int(self._kernel.context_size or 0)
        self.is_temporal = self._kernel.is_temporal
        self.dropout = torch.nn.Dropout(float(self._kernel.dropout))


class VariableSelectionNetwork(torch.nn.Module):
    """`echogate.VariableSelectionNetwork` as a `torch.nn.Module`, with the same `state_dict`.

    It passes each variable through its own block in `variables`, and adds the results up with
    the weights `softmax(selection(x, context))`.

    Parameters
    ----------
    input_sizes
        The width of each variable.
    hidden_size
        The width of the result, and of every block's hidden layer.
    dropout, context_size, device, dtype
        As in `GatedResidualNetwork`. Only `selection` sees the context.

    Examples
    --------
    >>> import torch, echogate.torch
    >>> network = echogate.torch.VariableSelectionNetwork([4, 1, 2], 8)
    >>> y, weights = network(torch.randn(5, 7))
    >>> y.shape, weights.shape
    (torch.Size([5, 8]), torch.Size([5, 3]))
    """

    def __init__(
        self,
        input_sizes: Sequence[int],
        hidden_size: int,
        dropout: float = 0.0,
        context_size: int | None = None,
        *,
        device: Any = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        # echogate's own layer checks the arguments, so that both refuse the same ones.
        nn.VariableSelectionNetwork(input_sizes, hidden_size, dropout, context_size)
        self.input_sizes = [int(size) for size in input_sizes]
        block = functools.partial(
            GatedResidualNetwork,
            hidden_size=hidden_size,
            dropout=dropout,
            device=device,
            dtype=dtype,
        )
        self.variables = torch.nn.ModuleList(
            block(size, output_size=hidden_size) for size in self.input_sizes
        )
        count = len(self.input_sizes)
        self.selection = block(
            sum(self.input_sizes),
            output_size=count,
            context_size=context_size,
            norm="layer" if count > 1 else None,
        )

    def forward(
        self, x: Tensor | list[Tensor], context: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Apply the network. Call the module itself, so that its hooks run.

        Parameters
        ----------
        x
            The variables side by side on the last axis, or a list with a tensor for each.
        context
            As for `GatedResidualNetwork.forward`.

        Returns
        -------
        y : Tensor
            `(..., hidden_size)`.
        weights : Tensor
            `(..., variables)`. Each row adds up to 1.

        Examples
        --------
        >>> import torch, echogate.torch
        >>> network = echogate.torch.VariableSelectionNetwork([4, 1], 8, context_size=3)
        >>> y, weights = network([torch.ones(5, 24, 4), torch.ones(5, 24, 1)], torch.ones(5, 3))
        >>> weights.shape
        torch.Size([5, 24, 2])
        """
        joined = _joined(x, self.input_sizes)
        weights = self.selection(joined, context).softmax(-1)
        parts, shares = joined.split(self.input_sizes, -1), weights.split(1, -1)
        terms = [shares[k] * block(parts[k]) for k, block in enumerate(self.variables)]
        return torch.stack(terms).sum(0), weights


# torch.fx cannot follow a branch on a shape, so it records the functions below as calls.


@torch.fx.wrap
def _checked(
    x: Tensor, context: Tensor | None, size: int, context_size: int, is_temporal: bool | None
) -> Tensor:
    """`x`, once its shape and the context's are known to fit. Nothing broadcasts by accident."""
    if torch.jit.is_tracing():  # A trace would warn that it cannot record the checks.
        return x
    shape, axes = list(x.shape), "..."
    fits = x.dim() > 0 and shape[-1] == size
    if is_temporal is not None:
        axes = "batch, time" if is_temporal else "rows"
        fits = fits and x.dim() == (3 if is_temporal else 2)
    if not fits:
        raise ValueError(f"x must have shape [{axes}, {size}], got {shape}")
    if context is None:
        if context_size > 0:
            raise ValueError(f"context must have {context_size} columns, got none")
    elif context_size == 0:
        raise ValueError("no context is expected, as the layer has no context_size")
    else:
        given = list(context.shape)
        per_step, static = shape[:-1] + [context_size], shape[:-2] + [context_size]  # noqa: RUF005
        if given != (per_step if context.dim() == x.dim() else static):
            raise ValueError(f"context must have shape {per_step} or {static}, got {given}")
    return x


@torch.fx.wrap
def _add_over_time(steps: Tensor, term: Tensor) -> Tensor:
    return steps + (term if term.dim() == steps.dim() else term.unsqueeze(-2))


@torch.fx.wrap
def _joined(x: Tensor | list[Tensor], sizes: list[int]) -> Tensor:
    if isinstance(x, Tensor):
        return x
    widths = [part.shape[-1] for part in x]
    if not torch.jit.is_tracing() and widths != sizes:
        raise ValueError(f"the variables must have widths {sizes}, got {widths}")
    return torch.cat(x, -1)
