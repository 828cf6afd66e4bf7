"""The options that every model with a reservoir shares."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from ._model import Model
from ._parameters import DTYPE, SEED
from ._slots import SLOT
from .drivers import RNN, Driver
from .features import ExtendedStates, FeatureStage
from .initializers import Slot, rand_sparse, scaled_rand


@dataclass(repr=False, eq=False)
class ReservoirModel(Model):
    res_size: int | Sequence[int] = 300
    _: KW_ONLY
    reservoir_driver: Driver | Sequence[Driver] = field(default_factory=RNN)
    reservoir: Slot = field(default_factory=lambda: rand_sparse(0.8), metadata=SLOT)
    input_layer: Slot = field(default_factory=lambda: scaled_rand(0.12), metadata=SLOT)
    bias: Slot = field(default_factory=lambda: scaled_rand(0.6), metadata=SLOT)
    states_type: FeatureStage | Sequence[FeatureStage] = field(default_factory=ExtendedStates)
    wiring: Literal["deep", "parallel"] = "deep"
    standardize: bool = True
    dtype: DTypeLike = field(default="float64", metadata=DTYPE)
    n_threads: int | None = None
    random_state: int | np.random.Generator | None = field(default=None, metadata=SEED)
