"""How features become outputs."""

from dataclasses import dataclass
from typing import Literal

from ._parameters import Parameters


class Readout(Parameters):
    """Base of the readouts."""


@dataclass(repr=False)
class StandardRidge(Readout):
    """Minimises `|F w + c - y|^2 + reg |w|^2`, summed over rows, with c unpenalised.

    `reg=0` gives the smallest least-squares solution; "auto" cross-validates over blocks of time.
    """

    reg: float | Literal["auto"] = "auto"
    fit_intercept: bool = True


@dataclass(repr=False)
class RLS(Readout):
    """Recursive least squares: ridge in which each row fades all earlier ones by `forgetting`."""

    forgetting: float = 1.0
    reg: float = 1e-3
    fit_intercept: bool = True


@dataclass(repr=False)
class LMS(Readout):
    """Least mean squares: one gradient step a row, divided by `|features|^2` if `normalized`."""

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
        Of each network.
    n_components
        How many principal components the networks see.
    max_epochs, batch_size, learning_rate, weight_decay, patience
        As in `GRNRegressor`. "auto" is 200 epochs, or fewer where there are many rows.
    max_rows
        The networks train on a random sample of this many rows, which bounds their memory.
    reg
        Ridge's penalty.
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
