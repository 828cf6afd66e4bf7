"""Layers with hand-derived backward passes, and an optimiser for writing your own training loop."""

from ._layer import Gradients, Layer, TemporalLayer
from ._layers import ELU, GLU, BatchNorm, Dropout, GatedResidualNetwork, GRNStack, LayerNorm, Linear
from ._optimizer import AdamW

__all__ = [
    "ELU",
    "GLU",
    "AdamW",
    "BatchNorm",
    "Dropout",
    "GRNStack",
    "GatedResidualNetwork",
    "Gradients",
    "Layer",
    "LayerNorm",
    "Linear",
    "TemporalLayer",
]
