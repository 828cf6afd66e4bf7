"""Echo state networks and gated residual networks, computed in C++."""

from . import _threads  # noqa: F401
from ._model import load
from .errors import FormatError, NotFittedError, NumericalError

__version__ = "0.1.0"

__all__ = [
    "FormatError",
    "NotFittedError",
    "NumericalError",
    "load",
]
