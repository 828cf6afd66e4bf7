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
    """Random links between the units, scaled to a spectral radius.

    Parameters
    ----------
    radius
        The spectral radius: the largest modulus of the eigenvalues. Nearer 1, the reservoir
        remembers for longer. "auto" leaves it to the fit.
    density
        The share of all possible links that exist. None gives 10 links a unit.
    distribution
        How entries are drawn before scaling: "normal", "uniform", or "sign" for +1 and -1.

    Examples
    --------
    >>> esn = eg.ESN(50, reservoir=eg.rand_sparse(0.7)).fit(np.arange(20.0))
    >>> float(abs(np.linalg.eigvals(esn.weights_["W"])).max().round(3))
    0.7
    """

    radius: float | Auto = 0.9
    density: float | None = None
    distribution: Distribution = "normal"


@dataclass(repr=False)
class orthogonal(Initializer):
    """A dense, uniformly drawn orthogonal matrix, all of whose eigenvalues have one modulus.

    Parameters
    ----------
    radius
        The spectral radius: the largest modulus of the eigenvalues. Nearer 1, the reservoir
        remembers for longer. "auto" leaves it to the fit.

    Examples
    --------
    >>> W = eg.ESN(5, reservoir=eg.orthogonal(1.0)).fit(np.arange(20.0)).weights_["W"]
    >>> np.allclose(W @ W.T, np.eye(5))
    True
    """

    radius: float | Auto = 0.9


@dataclass(repr=False)
class small_world(Initializer):
    """A ring of units with a few links moved to random sources (Watts and Strogatz 1998).

    Parameters
    ----------
    radius
        The spectral radius: the largest modulus of the eigenvalues. Nearer 1, the reservoir
        remembers for longer. "auto" leaves it to the fit.
    neighbors
        How many of its nearest units feed each unit.
    rewiring
        The share of the links that are moved.
    distribution
        How entries are drawn before scaling: "normal", "uniform", or "sign" for +1 and -1.

    Examples
    --------
    >>> esn = eg.ESN(20, reservoir=eg.small_world(neighbors=4)).fit(np.arange(20.0))
    >>> int(np.count_nonzero(esn.weights_["W"]))
    80
    """

    radius: float | Auto = 0.9
    neighbors: int = 6
    rewiring: float = 0.1
    distribution: Distribution = "normal"


@dataclass(repr=False)
class block_diagonal(Initializer):
    """Fully connected blocks of units, with no links between the blocks.

    Parameters
    ----------
    radius
        The spectral radius of each block, or "auto" to leave it to the fit.
    block_size
        The units in a block. The last block holds those that are left.
    distribution
        How entries are drawn before scaling: "normal", "uniform", or "sign" for +1 and -1.

    Examples
    --------
    >>> esn = eg.ESN(20, reservoir=eg.block_diagonal(block_size=5)).fit(np.arange(20.0))
    >>> int(np.count_nonzero(esn.weights_["W"]))
    100
    """

    radius: float | Auto = 0.9
    block_size: int = 10
    distribution: Distribution = "normal"


@dataclass(repr=False)
class simple_cycle(Initializer):
    """A ring in which each unit feeds the next, and the last feeds the first.

    Parameters
    ----------
    weight
        The weight of every link.

    Examples
    --------
    >>> eg.ESN(3, reservoir=eg.simple_cycle(0.5)).fit(np.arange(20.0)).weights_["W"]
    array([[0. , 0. , 0.5],
           [0.5, 0. , 0. ],
           [0. , 0.5, 0. ]])
    """

    weight: float = 0.9


@dataclass(repr=False)
class cycle_jumps(Initializer):
    """A ring of units, with two-way jumps between units 0, `jump_size`, 2 `jump_size` and so on.

    Parameters
    ----------
    cycle_weight
        The weight from each unit to the next.
    jump_weight
        The weight of each jump, in both directions.
    jump_size
        How many units a jump spans.

    Examples
    --------
    >>> esn = eg.ESN(9, reservoir=eg.cycle_jumps(0.7, 0.2, 3)).fit(np.arange(20.0))
    >>> esn.weights_["W"][3].tolist()
    [0.2, 0.0, 0.7, 0.0, 0.0, 0.0, 0.2, 0.0, 0.0]
    """

    cycle_weight: float = 0.7
    jump_weight: float = 0.2
    jump_size: int = 3


@dataclass(repr=False)
class delay_line(Initializer):
    """A chain of units, in which each feeds the next.

    Parameters
    ----------
    weight
        The weight from each unit to the next.
    backward_weight
        The weight from each unit to the one before.

    Examples
    --------
    >>> eg.ESN(3, reservoir=eg.delay_line(0.5, 0.1)).fit(np.arange(20.0)).weights_["W"]
    array([[0. , 0.1, 0. ],
           [0.5, 0. , 0.1],
           [0. , 0.5, 0. ]])
    """

    weight: float = 0.9
    backward_weight: float = 0.0


@dataclass(repr=False)
class scaled_rand(Initializer):
    """Random entries, by default uniform between `-scaling` and `scaling`.

    Parameters
    ----------
    scaling
        One number, or one for each input. Larger input weights make the reservoir more nonlinear,
        and shorten its memory. "auto" leaves it to the fit.
    density
        The share of the entries that are not zero.
    distribution
        How entries are drawn before scaling: "normal", "uniform", or "sign" for +1 and -1.

    Examples
    --------
    >>> signs = eg.scaled_rand(0.2, distribution="sign")
    >>> np.unique(abs(eg.ESN(9, input_layer=signs).fit(np.arange(20.0)).weights_["W_in"]))
    array([0.2])
    """

    scaling: float | Sequence[float] | Auto = 0.1
    density: float = 1.0
    distribution: Distribution = "uniform"


@dataclass(repr=False)
class weighted_init(Initializer):
    """Wires each unit to one input, in blocks as equal as the sizes allow.

    Parameters
    ----------
    scaling, distribution
        As in `scaled_rand`.

    Examples
    --------
    >>> esn = eg.ESN(6, input_layer=eg.weighted_init()).fit(eg.datasets.lorenz(50))
    >>> np.nonzero(esn.weights_["W_in"])[1].tolist()
    [0, 0, 1, 1, 2, 2]
    """

    scaling: float | Sequence[float] | Auto = 0.1
    distribution: Distribution = "uniform"


@dataclass(repr=False)
class zeros(Initializer):
    """Leaves a term out of the state equation, so that it costs no time.

    Examples
    --------
    >>> eg.ESN(3, bias=eg.zeros()).fit(np.arange(20.0)).weights_["b"]
    array([0., 0., 0.])
    """


@dataclass(repr=False)
class custom_initializer(Initializer):
    """Takes the place of your callable in a loaded model, as a file holds only its weights."""
