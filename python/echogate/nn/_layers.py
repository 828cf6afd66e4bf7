"""The kinds of layer. Weights start as in PyTorch; `random_state` seeds them and dropout."""

from dataclasses import dataclass, field
from typing import Any, Literal

from .._parameters import DTYPE, SEED
from ._layer import Layer

Norm = Literal["layer", "batch"] | None


@dataclass(frozen=True, eq=False, repr=False)
class Linear(Layer):
    """`x @ weight.T + bias`."""

    input_size: int
    output_size: int
    bias: bool = True
    dtype: Any = field(default="float32", metadata=DTYPE)
    random_state: Any = field(default=None, metadata=SEED)


@dataclass(frozen=True, eq=False, repr=False)
class GLU(Layer):
    """`v * sigmoid(g)`, where `v` and `g` are the two halves of `x @ weight.T + bias`.

    `output_size` defaults to `input_size`.
    """

    input_size: int
    output_size: int | None = None
    dtype: Any = field(default="float32", metadata=DTYPE)
    random_state: Any = field(default=None, metadata=SEED)


@dataclass(frozen=True, eq=False, repr=False)
class ELU(Layer):
    """`x` where it is positive, else `exp(x) - 1`."""

    size: int
    dtype: Any = field(default="float32", metadata=DTYPE)


@dataclass(frozen=True, eq=False, repr=False)
class Dropout(Layer):
    """In training, zeroes a share `rate` of the values, and divides the rest by `1 - rate`."""

    size: int
    rate: float = 0.1
    dtype: Any = field(default="float32", metadata=DTYPE)
    random_state: Any = field(default=None, metadata=SEED)


@dataclass(frozen=True, eq=False, repr=False)
class LayerNorm(Layer):
    """`weight * (x - mean) / sqrt(variance + eps) + bias`, with the moments of each row."""

    size: int
    eps: float = 1e-5
    dtype: Any = field(default="float32", metadata=DTYPE)


@dataclass(frozen=True, eq=False, repr=False)
class BatchNorm(Layer):
    """Normalises each column: by the batch's moments in training, else by their running averages.

    `momentum` is the weight of each training batch in those averages.
    """

    size: int
    eps: float = 1e-5
    momentum: float = 0.1
    dtype: Any = field(default="float32", metadata=DTYPE)


@dataclass(frozen=True, eq=False, repr=False)
class GatedResidualNetwork(Layer):
    """The gated residual network of Lim et al. 2021::

        h    = ELU(dense1(x) + c(context))
        v, g = gate(dropout(dense2(h))), in two halves
        y    = norm(skip(x) + v * sigmoid(g))

    `skip` is the linear map `skip_layer` where the input and output sizes differ, else `x`.

    Parameters
    ----------
    input_size, hidden_size, output_size
        The widths of `x`, `h` and `y`.
    dropout
        The share of values dropped in training.
    context_size
        The width of the context, or None for no context. With 3-D `x`, a `(batch, context_size)`
        context is static over time, and a 3-D one is per step.
    is_temporal
        True insists on `(batch, time, features)` input, and False on `(rows, features)`.
    norm
        "layer", as in the paper; "batch", over all rows and steps; or None.
    eps
        Added to the norm's variance.
    """

    input_size: int
    hidden_size: int
    output_size: int
    dropout: float = 0.0
    context_size: int | None = None
    is_temporal: bool | None = None
    norm: Norm = "layer"
    eps: float = 1e-5
    dtype: Any = field(default="float32", metadata=DTYPE)
    random_state: Any = field(default=None, metadata=SEED)


@dataclass(frozen=True, eq=False, repr=False)
class GRNStack(Layer):
    """`n_blocks` gated residual networks of width `hidden_size`, then a linear head, in one pass.

    Every block sees the context. Weights are named `blocks.0.dense1.weight` ... `head.bias`.
    """

    input_size: int
    hidden_size: int
    output_size: int
    n_blocks: int = 2
    dropout: float = 0.0
    context_size: int | None = None
    norm: Norm = "layer"
    dtype: Any = field(default="float32", metadata=DTYPE)
    random_state: Any = field(default=None, metadata=SEED)
