"""State equations. Below, `a = W x + W_in u + b` and `*` is element-wise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from . import initializers
from ._parameters import Parameters
from ._slots import ACTIVATION, SLOT
from .initializers import Auto, Slot, rand_sparse, scaled_rand

#: tanh, sigmoid, identity, relu, elu, softsign, half_tanh, scaled_atan or isru; or any callable,
#: which gets the vector of one step.
Activation = str | Callable[[Any], Any]


class Driver(Parameters):
    """Base of the drivers."""


@dataclass(repr=False)
class RNN(Driver):
    """`x <- (1 - leak) x + leak f(a)`, with one leak or one for each unit."""

    activation_function: Activation = field(default="tanh", metadata=ACTIVATION)
    leaky_coefficient: float | Sequence[float] | Auto = 1.0


@dataclass(repr=False)
class MRNN(Driver):
    """`x <- (1 - leak) x + s_1 f_1(a) + ... + s_D f_D(a)` (Lun et al. 2015)."""

    activation_function: Sequence[Activation] = field(
        default=("tanh", "half_tanh"), metadata=ACTIVATION
    )
    leaky_coefficient: float | Sequence[float] = 0.85
    scaling_factor: Sequence[float] = (0.5, 0.3)


@dataclass(repr=False)
class GRU(Driver):
    """`x <- z * x + (1 - z) * f_3(W (r * x) + W_in u + b)`, with gates r and z.

    `inner_layer`, `reservoir` and `bias` are the gates' W_in, W and b: a tuple (r, z), or one
    value from which each gate is drawn. The gates of "type1" see the state and the bias, those of
    "type2" the state, and those of "type3" the bias. "minimal" has one gate, for r and 1 - z.
    """

    activation_function: Sequence[Activation] = field(
        default=("sigmoid", "sigmoid", "tanh"), metadata=ACTIVATION
    )
    inner_layer: Slot = field(default_factory=lambda: scaled_rand(0.1), metadata=SLOT)
    reservoir: Slot = field(default_factory=lambda: rand_sparse(1.0), metadata=SLOT)
    bias: Slot = field(default_factory=lambda: scaled_rand(0.1), metadata=SLOT)
    variant: Literal["fully_gated", "type1", "type2", "type3", "minimal"] = "fully_gated"


@dataclass(repr=False)
class ES2N(Driver):
    """`x <- proximity f(a) + (1 - proximity) O x`, with O orthogonal (Ceni and Gallicchio)."""

    activation_function: Activation = field(default="tanh", metadata=ACTIVATION)
    proximity: float = 0.1
    orthogonal: Slot = field(default_factory=lambda: initializers.orthogonal(1.0), metadata=SLOT)


@dataclass(repr=False)
class EulerSN(Driver):
    """`x <- x + step_size f((W - W.T - diffusion I) x + W_in u + b)` (Gallicchio)."""

    activation_function: Activation = field(default="tanh", metadata=ACTIVATION)
    step_size: float = 0.01
    diffusion: float = 0.01
