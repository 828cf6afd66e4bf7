"""How a search judges a candidate: fitted on the earlier rows, scored on the later ones."""

import copy
from dataclasses import dataclass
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
_PRIME_ROWS = 200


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
        losses = [-self._valid_steps(scale_penalty(model, factor)) for factor in factors]
        return Outcome(min(losses), factors[int(np.argmin(losses))])

    def _cut(self, series: Array) -> int:
        return len(series) - max(1, round(self.fraction * len(series)))

    def _earlier(self, batch: list[Array]) -> list[Array]:
        return [series[: self._cut(series)] for series in batch]

    def _one_step_error(self, model: ESN) -> float:
        """The RMSE of the later rows, with each column in its own deviations."""
        if len(self.inputs) == 1:
            predicted = [model.predict(self.inputs[0][self._cut(self.inputs[0]) :])]
        else:
            predicted = [rows[self._cut(rows) :] for rows in model.predict(self.inputs)]
        truth = np.concatenate([series[self._cut(series) :] for series in self.targets])
        scale = self._target_scale()
        return metrics.rmse(truth / scale, np.concatenate(predicted) / scale)

    def _valid_steps(self, model: ESN) -> float:
        """The mean valid time of closed loops that start within the later rows."""
        scale = self._target_scale()
        reference = np.concatenate(self.targets) / scale
        steps = []
        for k in range(max(_STARTS, len(self.inputs))):
            inputs, targets = self.inputs[k % len(self.inputs)], self.targets[k % len(self.inputs)]
            cut = self._cut(inputs)
            start = cut + (len(inputs) - cut) * (k // len(self.inputs)) // (3 * _STARTS)
            prime = inputs[max(0, start - _PRIME_ROWS) : start + 1]
            truth = targets[start:] / scale
            generated = self._generated(model, prime, len(truth)) / scale
            steps.append(
                metrics.valid_time(truth[: len(generated)], generated, reference=reference)
                if len(generated)
                else 0
            )
        return float(np.mean(steps))

    @staticmethod
    def _generated(model: ESN, prime: Array, n_steps: int) -> Any:
        """A loop that blows up, however late, is of no use: it counts as empty."""
        try:
            return model.generate(n_steps, prime)
        except NumericalError:
            return prime[:0]

    def _target_scale(self) -> Array:
        scale = np.nanstd(np.concatenate(self.targets), axis=0)
        return np.where(scale > 0, scale, 1)


def scale_penalty(model: ESN, factor: float) -> ESN:
    return model if factor == 1 or model.reg_ is None else model.with_penalty(factor * model.reg_)
