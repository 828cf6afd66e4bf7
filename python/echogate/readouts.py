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
