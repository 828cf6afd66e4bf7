"""How features become outputs."""

from dataclasses import dataclass
from typing import Literal

from ._parameters import Parameters


class Readout(Parameters):
    """Base of the readouts."""


@dataclass(repr=False)
class StandardRidge(Readout):
    """Ridge regression from the features `F` to the targets `y`.

    It minimises `|F w + c - y|^2 + reg |w|^2`, summed over the rows.

    Parameters
    ----------
    reg
        The penalty. 0 gives the smallest least-squares solution, and "auto" cross-validates over
        blocks of time. A given penalty also turns off the model's default tuning and guard.
    fit_intercept
        Whether there is a constant `c`. It is not penalised.

    Examples
    --------
    >>> eg.ESN(30, readout=eg.StandardRidge(1e-6)).fit(np.sin(np.arange(100))).reg_
    1e-06
    """

    reg: float | Literal["auto"] = "auto"
    fit_intercept: bool = True


@dataclass(repr=False)
class RLS(Readout):
    """Recursive least squares: a ridge readout that a stream can update after every step.

    Parameters
    ----------
    forgetting
        Each new row multiplies the weight of all earlier rows by this. Below 1, the readout follows
        a system that drifts, and remembers about `1 / (1 - forgetting)` rows.
    reg, fit_intercept
        As in `StandardRidge`, but the penalty must be a number.

    Examples
    --------
    >>> esn = eg.ESN(30, readout=eg.RLS(forgetting=0.999)).fit(np.sin(np.arange(100)))
    """

    forgetting: float = 1.0
    reg: float = 1e-3
    fit_intercept: bool = True


@dataclass(repr=False)
class LMS(Readout):
    """Least mean squares: one gradient step for each row, which is the cheapest online readout.

    Parameters
    ----------
    learning_rate
        The size of a step.
    normalized
        Whether each step is divided by the squared norm of the features.
    fit_intercept
        Whether the readout has a constant term.

    Examples
    --------
    >>> esn = eg.ESN(30, readout=eg.LMS(0.1)).fit(np.sin(np.arange(100)))
    """

    learning_rate: float = 0.5
    normalized: bool = True
    fit_intercept: bool = True


@dataclass(repr=False)
class GRNReadout(Readout):
    """Ridge, blended with gated residual networks on the features' leading principal components.

    Blocks of time are dealt to `n_folds` folds, and each fold is held out from one network and
    from one ridge fit. Each output's blend is the one that best predicts the held-out rows, so
    where the networks do not help, this is ridge alone. Each series may have a static `context`.

    Parameters
    ----------
    hidden_size, n_blocks, dropout
        The shape of each network, as in `GRNRegressor`.
    n_components
        How many principal components the networks see.
    n_folds
        How many networks are trained, each with another fold held out.
    max_epochs, batch_size, learning_rate, weight_decay, patience
        As in `GRNRegressor`. "auto" is 200 epochs, or fewer where there are many rows.
    max_rows
        The networks train on a random sample of this many rows, which bounds their memory.
    reg
        Ridge's penalty.

    Examples
    --------
    >>> readout = eg.GRNReadout(hidden_size=8, max_epochs=5)
    >>> esn = eg.ESN(20, readout=readout, tune=False).fit(*eg.datasets.narma(300))
    """

    hidden_size: int = 32
    n_components: int = 64
    n_blocks: int = 1
    n_folds: int = 4
    dropout: float = 0.0
    max_epochs: int | Literal["auto"] = "auto"
    batch_size: int = 64
    learning_rate: float = 1e-2
    weight_decay: float = 1e-2
    patience: int | None = 100
    max_rows: int = 100_000
    reg: float | Literal["auto"] = "auto"
