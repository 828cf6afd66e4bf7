"""How a search judges a candidate: fitted on the earlier rows, scored on the later ones."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from . import metrics
from ._arrays import Array
from .errors import NumericalError
from .esn import ESN
from .readouts import StandardRidge

#: Multiples of the one-step penalty that are tried in closed loop, all from one factorisation.
_PENALTY_FACTORS = (1.0, 1e-2, 1e2, 1e4)
_STARTS = 6
_MOST_SERIES = 24
_PRIME_ROWS = 200
_SHORTEST_LOOP = 1000
_LONGEST_LOOP = 2000
#: The tighter thresholds still tell apart models that stay valid through all the later rows.
_THRESHOLDS = (0.4, 4e-3, 4e-5)


@dataclass(frozen=True)
class Outcome:
    """A candidate's loss, infinite if it diverged, and the multiple of its penalty that won."""

    loss: float
    penalty_factor: float = 1.0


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
            if not self.closed_loop:
                return Outcome(self._one_step_error(model))
        except NumericalError:
            return Outcome(np.inf)
        tunable = isinstance(model.readout, StandardRidge) and model.readout.reg == "auto"
        factors = _PENALTY_FACTORS if tunable else (1.0,)
        losses = [-self.valid_steps(scale_penalty(model, factor)) for factor in factors]
        return Outcome(min(losses), factors[int(np.argmin(losses))])

    def _cut(self, series: Array) -> int:
        return len(series) - max(1, round(self.fraction * len(series)))

    def _earlier(self, batch: list[Array]) -> list[Array]:
        return [series[: self._cut(series)] for series in batch]

    def _one_step_error(self, model: ESN) -> float:
        """The mean absolute error of the later rows, with each column in its own deviations.

        A squared error would rank candidates by their luck with one or two rare events.
        """
        if len(self.inputs) == 1:
            predicted = [model.predict(self.inputs[0][self._cut(self.inputs[0]) :])]
        else:
            predicted = [rows[self._cut(rows) :] for rows in model.predict(self.inputs)]
        truth = np.concatenate([series[self._cut(series) :] for series in self.targets])
        return metrics.mae(truth / self._scale, np.concatenate(predicted) / self._scale)

    def valid_steps(self, model: ESN) -> float:
        """The mean valid time of closed loops that start within the later rows.

        A loop that blows up, however late, makes the model useless.
        """
        primes, truths = [], []
        rounds = -(-_STARTS // len(self.inputs))
        stride = -(-len(self.inputs) // _MOST_SERIES)
        for inputs, targets in zip(self.inputs[::stride], self.targets[::stride], strict=True):
            cut = self._cut(inputs)
            for start in cut + (len(inputs) - cut) * np.arange(rounds) // (2 * rounds):
                primes.append(inputs[max(0, start - _PRIME_ROWS) : start + 1])
                truths.append(targets[start : start + _LONGEST_LOOP] / self._scale)
        try:
            loops = model.generate(max(_SHORTEST_LOOP, *map(len, truths)), primes)
        except NumericalError:
            return 0.0
        times = [
            metrics.valid_time(truth, loop[: len(truth)] / self._scale, 1, share, truths[0])
            for truth, loop in zip(truths, loops, strict=True)
            for share in _THRESHOLDS
        ]
        return float(np.mean(times))

    @cached_property
    def _scale(self) -> Array:
        scale = np.nanstd(np.concatenate(self.targets), axis=0)
        return np.where(scale > 0, scale, 1)


def scale_penalty(model: ESN, factor: float) -> ESN:
    return model if factor == 1 or model.reg_ is None else model.with_penalty(factor * model.reg_)
