"""The kinds of layer. Weights start as in PyTorch; `random_state` seeds them and dropout."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from .._arrays import Array
from .._parameters import DTYPE, SEED
from ._layer import Layer

Norm = Literal["layer", "batch"] | None


@dataclass(frozen=True, eq=False, repr=False)
class Linear(Layer):
    """A linear map, `x @ weight.T + bias`.

    Parameters
    ----------
    input_size, output_size
        The widths of the input and the output.
    bias
        Whether it has a bias.
    dtype
        "float32" or "float64". Input is converted to it.
    random_state
        Seeds the first weights, or is None for fresh ones.

    Examples
    --------
    >>> eg.Linear(3, 2)(np.ones((5, 3))).shape
    (5, 2)
    """

    input_size: int
    output_size: int
    bias: bool = True
    dtype: Any = field(default="float32", metadata=DTYPE)
    random_state: Any = field(default=None, metadata=SEED)


@dataclass(frozen=True, eq=False, repr=False)
class GLU(Layer):
    """A gated linear unit, `v * sigmoid(g)`.

    `v` and `g` are the two halves of `x @ weight.T + bias`.

    Parameters
    ----------
    input_size, output_size
        The widths of the input and the output. By default they are equal.
    dtype
        "float32" or "float64". Input is converted to it.
    random_state
        Seeds the first weights, or is None for fresh ones.

    Examples
    --------
    >>> eg.GLU(3, 2).state_dict()["weight"].shape
    (4, 3)
    """

    input_size: int
    output_size: int | None = None
    dtype: Any = field(default="float32", metadata=DTYPE)
    random_state: Any = field(default=None, metadata=SEED)


@dataclass(frozen=True, eq=False, repr=False)
class ELU(Layer):
    """The exponential linear unit: `x` where it is positive, and else `exp(x) - 1`.

    Parameters
    ----------
    size
        The width of the input and the output.
    dtype
        "float32" or "float64". Input is converted to it.

    Examples
    --------
    >>> eg.nn.ELU(2)([[-50.0, 2.0]]).tolist()
    [[-1.0, 2.0]]
    """

    size: int
    dtype: Any = field(default="float32", metadata=DTYPE)


@dataclass(frozen=True, eq=False, repr=False)
class Dropout(Layer):
    """In training, zeroes some values at random, and divides the rest by `1 - rate`.

    Parameters
    ----------
    size
        The width of the input and the output.
    rate
        The share of values that are zeroed.
    dtype
        "float32" or "float64". Input is converted to it.
    random_state
        Seeds the masks, or is None for fresh ones.

    Examples
    --------
    >>> y, tape = eg.nn.Dropout(100, rate=0.5, random_state=0).forward(np.ones((1, 100)))
    >>> np.unique(y).tolist()
    [0.0, 2.0]
    """

    size: int
    rate: float = 0.1
    dtype: Any = field(default="float32", metadata=DTYPE)
    random_state: Any = field(default=None, metadata=SEED)


@dataclass(frozen=True, eq=False, repr=False)
class LayerNorm(Layer):
    """Normalises each row, as `weight * (x - mean) / sqrt(variance + eps) + bias`.

    Parameters
    ----------
    size
        The width of the input and the output.
    eps
        Added to the variance.
    dtype
        "float32" or "float64". Input is converted to it.

    Examples
    --------
    >>> eg.LayerNorm(2)([[10.0, 30.0]]).round(3).tolist()
    [[-1.0, 1.0]]
    """

    size: int
    eps: float = 1e-5
    dtype: Any = field(default="float32", metadata=DTYPE)


@dataclass(frozen=True, eq=False, repr=False)
class BatchNorm(Layer):
    """Normalises each column: by the batch's moments in training, else by their running means.

    Parameters
    ----------
    size
        The width of the input and the output.
    eps
        Added to the variance.
    momentum
        The weight of each training batch in the running means.
    dtype
        "float32" or "float64". Input is converted to it.

    Examples
    --------
    >>> y, tape = eg.BatchNorm(1).forward([[10.0], [30.0]])
    >>> y.round(3).tolist()
    [[-1.0], [1.0]]
    """

    size: int
    eps: float = 1e-5
    momentum: float = 0.1
    dtype: Any = field(default="float32", metadata=DTYPE)


@dataclass(frozen=True, eq=False, repr=False)
class GatedResidualNetwork(Layer):
    """The gated residual network of Lim et al. 2021.

    It computes:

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
    dtype
        "float32" or "float64". Input is converted to it.
    random_state
        Seeds the first weights and dropout, or is None for fresh draws.

    Examples
    --------
    >>> grn = eg.GatedResidualNetwork(8, 32, 4, context_size=3, random_state=0)
    >>> grn(np.ones((16, 24, 8)), context=np.ones((16, 3))).shape
    (16, 24, 4)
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

    Parameters
    ----------
    input_size, hidden_size, output_size
        The widths of the input, of each block, and of the output.
    n_blocks
        The number of blocks.
    dropout, context_size, norm, dtype, random_state
        As in `GatedResidualNetwork`.

    Examples
    --------
    >>> eg.nn.GRNStack(3, 16, 1, n_blocks=3)(np.ones((5, 3))).shape
    (5, 1)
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


@dataclass(frozen=True, eq=False, repr=False)
class VariableSelectionNetwork(Layer):
    """Weighs several variables and adds them up, as in Lim et al. 2021, equations 6 to 8.

    It computes:

        weights = softmax(selection(x, context))
        y       = sum(weights[j] * variables[j](x[j]) for each variable j)

    `selection` and each `variables[j]` are gated residual networks, with weights named
    `selection.dense1.weight`, `variables.0.dense1.weight` and so on.

    `x` holds the variables side by side on its last axis, over rows or over time, or is a list of
    one array for each. The output is the pair `(y, weights)`. `backward` takes the gradient of
    `y`, or a pair with that of the weights.

    Parameters
    ----------
    input_sizes
        The width of each variable.
    hidden_size
        The width of `y`, and of every network's hidden layer.
    dropout, context_size, dtype, random_state
        As in `GatedResidualNetwork`. Only `selection` sees the context.

    Examples
    --------
    >>> network = eg.VariableSelectionNetwork([4, 1, 2], 8, random_state=0)
    >>> y, weights = network(np.ones((5, 24, 7)))
    >>> y.shape, weights.shape
    ((5, 24, 8), (5, 24, 3))
    """

    input_sizes: Sequence[int] = field(metadata={"decode": list})
    hidden_size: int
    dropout: float = 0.0
    context_size: int | None = None
    dtype: Any = field(default="float32", metadata=DTYPE)
    random_state: Any = field(default=None, metadata=SEED)

    def _input(self, x: Any) -> Array:
        if not (isinstance(x, list | tuple) and all(getattr(part, "ndim", 0) > 1 for part in x)):
            return self._array(x, "x")
        widths = [part.shape[-1] for part in x]
        if widths != list(self.input_sizes):
            raise ValueError(f"the variables must have widths {self.input_sizes}, got {widths}")
        return self._array(np.concatenate([self._array(part, "x") for part in x], -1), "x")

    def _output(self, joined: Array) -> Any:
        return joined[..., : self.hidden_size], joined[..., self.hidden_size :]

    def _output_gradient(self, dy: Any) -> Array:
        of_y, of_weights = dy if isinstance(dy, tuple) else (dy, None)
        of_y = self._array(of_y, "dy")
        if of_y.shape[-1:] != (self.hidden_size,):
            raise ValueError(f"dy must be {self.hidden_size} wide, as y is, got {of_y.shape}")
        if of_weights is None:
            of_weights = np.zeros((*of_y.shape[:-1], len(self.input_sizes)), self._dtype)
        return self._array(np.concatenate([of_y, self._array(of_weights, "dy")], -1), "dy")
