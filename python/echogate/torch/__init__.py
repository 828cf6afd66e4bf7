"""Gated residual networks as PyTorch modules (the `torch` extra)."""

from .._extras import import_extra

import_extra("torch", "torch")

from ._modules import GatedResidualNetwork, VariableSelectionNetwork  # noqa: E402

__all__ = ["GatedResidualNetwork", "VariableSelectionNetwork"]
