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
    """The leaky integrator, `x <- (1 - leak) x + leak f(a)`, where `a = W x + W_in u + b`.

    Parameters
    ----------
    activation_function
        `f`: "tanh", "sigmoid", "identity", "relu", "elu", "softsign", "half_tanh", "scaled_atan" or
        "isru". A callable on arrays works too, but is much slower.
    leaky_coefficient
        The leak, above 0 and up to 1: one number, or one for each unit. A smaller leak makes the
        state change more slowly. "auto" leaves it to the fit.

    Examples
    --------
    >>> esn = eg.ESN(100, reservoir_driver=eg.RNN("tanh", 0.3))
    """

    activation_function: Activation = field(default="tanh", metadata=ACTIVATION)
    leaky_coefficient: float | Sequence[float] | Auto = 1.0


@dataclass(repr=False)
class MRNN(Driver):
    """Several activations of the same `a = W x + W_in u + b` (Lun et al. 2015).

    The next state is `(1 - leak) x + s_1 f_1(a) + ... + s_D f_D(a)`.

    Parameters
    ----------
    activation_function
        The functions `f`, each as in `RNN`.
    leaky_coefficient
        The leak: one number, or one for each unit.
    scaling_factor
        The weight `s` of each function.

    Examples
    --------
    >>> esn = eg.ESN(100, reservoir_driver=eg.MRNN(["tanh", "isru"], 0.9, [0.43, 0.13]))
    """

    activation_function: Sequence[Activation] = field(
        default=("tanh", "half_tanh"), metadata=ACTIVATION
    )
    leaky_coefficient: float | Sequence[float] = 0.85
    scaling_factor: Sequence[float] = (0.5, 0.3)


@dataclass(repr=False)
class GRU(Driver):
    """A gated recurrent unit with fixed, random gates (Cho et al. 2014; Dey and Salem 2017).

    With a reset gate `r` and an update gate `z`, the next state is `z * x + (1 - z) * h`, where
    `h = f_3(W (r * x) + W_in u + b)`.

    Parameters
    ----------
    activation_function
        The activations of `r`, `z` and `h`.
    inner_layer, reservoir, bias
        The gates' own W_in, W and b: a tuple (r, z), or one value from which each gate is drawn.
    variant
        What the gates see. "fully_gated": the input, the state and the bias. "type1": the state and
        the bias. "type2": the state. "type3": the bias. "minimal" has one gate that sees all three,
        and stands for both `r` and `1 - z`.

    Examples
    --------
    >>> esn = eg.ESN(100, reservoir_driver=eg.GRU(variant="minimal"))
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
    """The edge-of-stability network, which has a long memory (Ceni and Gallicchio).

    The next state is `proximity f(a) + (1 - proximity) O x`, where `a = W x + W_in u + b`.

    Parameters
    ----------
    activation_function
        `f`, as in `RNN`.
    proximity
        The share of the nonlinear term. A smaller one gives a longer memory.
    orthogonal
        The matrix `O`. It is dense by default, so a step costs the square of the units.

    Examples
    --------
    >>> esn = eg.ESN(100, reservoir_driver=eg.ES2N(proximity=0.05))
    """

    activation_function: Activation = field(default="tanh", metadata=ACTIVATION)
    proximity: float = 0.1
    orthogonal: Slot = field(default_factory=lambda: initializers.orthogonal(1.0), metadata=SLOT)


@dataclass(repr=False)
class EulerSN(Driver):
    """The Euler state network, which neither forgets nor diverges quickly (Gallicchio).

    The next state is `x + step_size f((W - W.T - diffusion I) x + W_in u + b)`.

    Parameters
    ----------
    activation_function
        `f`, as in `RNN`.
    step_size
        The step of Euler's method.
    diffusion
        The damping that keeps the state bounded.

    Examples
    --------
    >>> esn = eg.ESN(100, reservoir_driver=eg.EulerSN(step_size=0.1))
    """

    activation_function: Activation = field(default="tanh", metadata=ACTIVATION)
    step_size: float = 0.01
    diffusion: float = 0.01
