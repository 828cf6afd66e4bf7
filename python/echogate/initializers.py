"""What fills a weight slot. A slot also takes a callable `(rng, rows, cols)` or a ready matrix."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ._core import CSR as CSR
from ._parameters import Parameters

Distribution = Literal["normal", "uniform", "sign"]

#: In a slot of an `ESN`, a radius or a scaling may be left to the fit.
Auto = Literal["auto"]


class Initializer(Parameters):
    """Base of the built-in initializers, which draw their weights in C++."""


#: An initializer, a callable or a matrix; or a list of these, for layers or gates.
Slot = Initializer | Callable[..., Any] | Sequence[Any] | Any


@dataclass(repr=False)
class rand_sparse(Initializer):
    """Random links scaled to a spectral radius. `density=None` gives 10 links a unit."""

    radius: float | Auto = 0.9
    density: float | None = None
    distribution: Distribution = "normal"


@dataclass(repr=False)
class orthogonal(Initializer):
    """A dense, uniformly drawn orthogonal matrix, times `radius`."""

    radius: float | Auto = 0.9


@dataclass(repr=False)
class small_world(Initializer):
    """A ring of links to the nearest `neighbors`, with a share `rewiring` moved at random."""

    radius: float | Auto = 0.9
    neighbors: int = 6
    rewiring: float = 0.1
    distribution: Distribution = "normal"


@dataclass(repr=False)
class block_diagonal(Initializer):
    """Unconnected, full blocks, each scaled to the radius."""

    radius: float | Auto = 0.9
    block_size: int = 10
    distribution: Distribution = "normal"


@dataclass(repr=False)
class simple_cycle(Initializer):
    """Each unit feeds the next, and the last the first."""

    weight: float = 0.9


@dataclass(repr=False)
class cycle_jumps(Initializer):
    """A cycle with two-way jumps between units 0, `jump_size`, 2 `jump_size` and so on."""

    cycle_weight: float = 0.7
    jump_weight: float = 0.2
    jump_size: int = 3


@dataclass(repr=False)
class delay_line(Initializer):
    """Each unit feeds the next and, with a `backward_weight`, the one before."""

    weight: float = 0.9
    backward_weight: float = 0.0


@dataclass(repr=False)
class scaled_rand(Initializer):
    """Entries uniform in [-scaling, scaling], with one scale or one for each input."""

    scaling: float | Sequence[float] | Auto = 0.1
    density: float = 1.0
    distribution: Distribution = "uniform"


@dataclass(repr=False)
class weighted_init(Initializer):
    """Wires each unit to one input, in blocks as equal as the sizes allow."""

    scaling: float | Sequence[float] | Auto = 0.1
    distribution: Distribution = "uniform"


@dataclass(repr=False)
class zeros(Initializer):
    """Leaves a term out, at no cost in time."""


@dataclass(repr=False)
class custom_initializer(Initializer):
    """Stands in a loaded model for a callable, of which the file holds only what it drew."""
