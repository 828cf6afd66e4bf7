"""Layers with hand-derived backward passes, and an optimiser for writing your own training loop."""

from ._layer import Gradients, Layer, TemporalLayer
from ._layers import (
    ELU,
    GLU,
    BatchNorm,
    Dropout,
    GatedResidualNetwork,
    GRNStack,
    LayerNorm,
    Linear,
    VariableSelectionNetwork,
)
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
    "VariableSelectionNetwork",
]

for _name in __all__:  # pickles then name this module, not a private one
    globals()[_name].__module__ = __name__
