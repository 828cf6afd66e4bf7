"""How a search judges a candidate: fitted on the earlier rows, scored on the later ones."""

import copy
import math
from dataclasses import dataclass, field
from typing import Any

from ._arrays import Array
from ._esn_arguments import training_data
from .errors import NumericalError
from .esn import ESN


@dataclass(frozen=True)
class Outcome:
    """A candidate's loss and what its fit chose; or, with an infinite loss, why it failed."""

    loss: float
    settings: dict[str, Any] = field(default_factory=dict)
    failure: str | None = None


@dataclass(frozen=True)
class Validation:
    """Callable on a candidate's parameters. It can be pickled, to run on other machines."""

    estimator: ESN
    inputs: list[Array]
    targets: list[Array]
    fraction: float
    closed_loop: bool

    def __call__(self, params: dict[str, Any]) -> Outcome:
        model = copy.copy(self.estimator).set_params(**params)
        try:
            model.fit(self._earlier(self.inputs), self._earlier(self.targets))
        except NumericalError as error:
            return Outcome(math.inf, failure=str(error))
        data, _ = training_data(self.inputs, self.targets, None, None)
        loss = model._native.validation_loss(data, self.fraction, self.closed_loop, model.n_threads)
        if not math.isfinite(loss):
            return Outcome(math.inf, failure="it has no finite error on the later rows")
        if self.closed_loop and loss == 0:
            return Outcome(0.0, failure="its closed loop is not valid for one step")
        return Outcome(loss, model.settings_)

    def _earlier(self, batch: list[Array]) -> list[Array]:
        return [series[: int((1 - self.fraction) * len(series) + 0.5)] for series in batch]
