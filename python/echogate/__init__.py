"""Echo state networks and gated residual networks, computed in C++."""

from . import _threads, datasets, diagnostics, distributed, metrics, plots  # noqa: F401
from ._model import load
from .classifier import ESNClassifier
from .drivers import ES2N, GRU, MRNN, RNN, EulerSN
from .errors import FormatError, NotFittedError, NumericalError
from .esn import ESN, nvar
from .features import (
    NLAT1,
    NLAT2,
    NLAT3,
    Delays,
    ExtendedStates,
    Polynomial,
    SquaredStates,
    StandardStates,
)
from .forecast import Forecaster
from .grn_classifier import GRNClassifier
from .initializers import (
    block_diagonal,
    cycle_jumps,
    delay_line,
    orthogonal,
    rand_sparse,
    scaled_rand,
    simple_cycle,
    small_world,
    weighted_init,
    zeros,
)
from .nn import (
    GLU,
    BatchNorm,
    GatedResidualNetwork,
    LayerNorm,
    Linear,
    TemporalLayer,
    VariableSelectionNetwork,
)
from .readouts import LMS, RLS, GRNReadout, StandardRidge
from .regressor import GRNRegressor
from .search import ESNSearch
from .tiled import TiledESN

__version__ = "0.1.0"

__all__ = [
    "ES2N",
    "ESN",
    "GLU",
    "GRU",
    "LMS",
    "MRNN",
    "NLAT1",
    "NLAT2",
    "NLAT3",
    "RLS",
    "RNN",
    "BatchNorm",
    "Delays",
    "ESNClassifier",
    "ESNSearch",
    "EulerSN",
    "ExtendedStates",
    "Forecaster",
    "FormatError",
    "GRNClassifier",
    "GRNReadout",
    "GRNRegressor",
    "GatedResidualNetwork",
    "LayerNorm",
    "Linear",
    "NotFittedError",
    "NumericalError",
    "Polynomial",
    "SquaredStates",
    "StandardRidge",
    "StandardStates",
    "TemporalLayer",
    "TiledESN",
    "VariableSelectionNetwork",
    "block_diagonal",
    "cycle_jumps",
    "datasets",
    "delay_line",
    "diagnostics",
    "distributed",
    "load",
    "metrics",
    "nvar",
    "orthogonal",
    "plots",
    "rand_sparse",
    "scaled_rand",
    "simple_cycle",
    "small_world",
    "weighted_init",
    "zeros",
]
