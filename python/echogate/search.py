"""Tuning an ESN with Optuna (the `search` extra)."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import plots
from ._estimator import Estimator, not_fitted
from ._extras import import_extra
from ._parameters import KINDS, SEED
from ._progress import progress_bar
from ._series import as_batch
from ._validation import Outcome, Validation
from .errors import NumericalError
from .esn import ESN
from .features import SquaredStates
from .readouts import GRNReadout, StandardRidge

if TYPE_CHECKING:
    from typing_extensions import Self

#: A tuple (low, high) or (low, high, "log"), or a list of choices.
Range = tuple[Any, ...] | list[Any]

_DEFAULT_SPACE: dict[str, Range] = {
    "reservoir__radius": (0.01, 1.3),
    "input_layer__scaling": (0.003, 2.0, "log"),
    "bias__scaling": (0.03, 4.0, "log"),
    "reservoir_driver__leaky_coefficient": (0.05, 1.0),
}

#: Added to the default space where outputs are fed back.
_FEEDBACK_RANGE = (1e-3, 1.0, "log")
_SENSITIVITY_RANGE = (1e-12, 0.3, "log")

#: Tried early, in the default space's order: mild nonlinearity, long memory and short memory.
_OPENINGS = [(0.8, 0.12, 0.6, 1.0), (0.9, 0.02, 0.5, 1.0), (0.2, 0.1, 1.0, 1.0)]


@dataclass(repr=False, eq=False)
class ESNSearch(Estimator):
    """Tries `n_trials` settings of an ESN, then refits the best on all the data.

    Each trial is fitted on the earlier rows of every series, and scored on the later ones. The
    first trial is the estimator as given. Whatever a trial leaves "auto", such as the ridge
    penalty, its own fit chooses.

    Parameters
    ----------
    estimator
        The `ESN` to start from. It is not changed.
    n_trials
        How many settings to try.
    closed_loop
        Maximise the valid time of `generate`, instead of minimising the error of `predict`.
    random_state
        Seeds the proposals, and the estimator if it has no seed.
    space
        Nested parameter names with a range `(low, high)` or `(low, high, "log")`, or a list of
        choices. The default has the radius, the input and bias scales, the leak and squared
        features, where the estimator has them. It begins at the first trial's settings.
    validation_fraction
        The share at the end of each series that is scored.
    batch_size
        How many trials are proposed at once, for `fit`'s `map_trials` to run side by side.
    progress
        Whether to show a bar. "auto" shows one in long runs, if tqdm is installed.

    Attributes
    ----------
    best_estimator_
        The best trial's model, fitted on all the data.
    best_params_
        `set_params(**best_params_)` and a fit give the best estimator again.
    best_loss_
        The mean absolute error in standard deviations of the target or, in closed loop, minus the
        valid steps.
    trials_
        Each trial's parameters and "loss", in order.

    Examples
    --------
    >>> u, y = eg.datasets.narma(300)
    >>> search = eg.ESNSearch(eg.ESN(20, tune=False), n_trials=3, random_state=0).fit(u, y)
    >>> len(search.trials_)
    3
    """

    estimator: ESN
    n_trials: int = 30
    closed_loop: bool = False
    random_state: int | np.random.Generator | np.random.RandomState | None = None
    _: KW_ONLY
    space: Mapping[str, Range] | None = None
    validation_fraction: float = 0.25
    batch_size: int = 1
    progress: bool | Literal["auto"] = "auto"

    def fit(
        self, X: Any, y: Any = None, map_trials: Callable[..., Iterable[Outcome]] | None = None
    ) -> Self:
        """Run the trials, and refit the best.

        Parameters
        ----------
        X, y
            As in `ESN.fit`.
        map_trials
            A function like the built-in `map`, which runs each batch of trials.

        Returns
        -------
        self
            This search, with `best_estimator_` and `trials_` set.

        Examples
        --------
        >>> u, y = eg.datasets.narma(300)
        >>> search = eg.ESNSearch(eg.ESN(20, tune=False), n_trials=3, random_state=0).fit(u, y)
        >>> search.best_loss_ <= search.trials_[0]["loss"]
        True
        """
        if self.n_trials < 1 or self.batch_size < 1 or not 0 < self.validation_fraction < 1:
            raise ValueError(
                "n_trials and batch_size must be at least 1 and validation_fraction in (0, 1), "
                f"got {self.n_trials}, {self.batch_size} and {self.validation_fraction}"
            )
        random = np.random.default_rng(SEED["encode"](self.random_state))
        base = self._base_estimator(random)
        results = self._run_trials(self._validation(base, X, y), map_trials or map, random)
        best, params, loss = self._refit_best(base, results, X, y)
        if base.random_state is not self.estimator.random_state:
            params["random_state"] = base.random_state
        self.best_estimator_, self.best_params_, self.best_loss_ = best, params, loss
        self.trials_ = [{**tried, "loss": outcome.loss} for tried, outcome in results]
        return self

    def predict(self, X: Any, *, initial_state: Any = None, initial_outputs: Any = None) -> Any:
        """Predict with `best_estimator_`.

        Parameters
        ----------
        X, initial_state, initial_outputs
            As in `ESN.predict`.

        Returns
        -------
        ndarray or list of ndarray
            A row of outputs for each row of `X`.

        Examples
        --------
        >>> u, y = eg.datasets.narma(300)
        >>> search = eg.ESNSearch(eg.ESN(20, tune=False), n_trials=3, random_state=0).fit(u, y)
        >>> len(search.predict(u[:50], initial_state=0))
        50
        """
        return self._best().predict(X, initial_state=initial_state, initial_outputs=initial_outputs)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Measure the R² of `best_estimator_`.

        Parameters
        ----------
        X, y, sample_weight
            As in `ESN.score`.

        Returns
        -------
        float
            1 for a perfect prediction, and 0 for one that is no better than the mean.

        Examples
        --------
        >>> u, y = eg.datasets.narma(300)
        >>> search = eg.ESNSearch(eg.ESN(20, tune=False), n_trials=3, random_state=0).fit(u, y)
        >>> search.score(u, y) == search.best_estimator_.score(u, y)
        True
        """
        return self._best().score(X, y, sample_weight)

    def plot(self) -> Any:
        """Draw each trial's result in order, and against each parameter (the `plot` extra).

        Returns
        -------
        matplotlib.figure.Figure
            The new figure.

        Examples
        --------
        >>> u, y = eg.datasets.narma(300)
        >>> search = eg.ESNSearch(eg.ESN(20, tune=False), n_trials=3, random_state=0).fit(u, y)
        >>> figure = search.plot()
        """
        self._best()
        return plots.trials(self.trials_, self.closed_loop)

    @property
    def n_features_in_(self) -> int:
        """The number of columns that the search was fitted on."""
        return self._best().n_features_in_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "trials_")

    def _input_names(self) -> list[str]:
        return self._best()._input_names()

    def _best(self) -> ESN:
        if not self.__sklearn_is_fitted__():
            raise not_fitted("ESNSearch")
        return self.best_estimator_

    def _base_estimator(self, random: np.random.Generator) -> ESN:
        """An unfitted copy with a seed, so that the refit has the weights that were tried."""
        if not isinstance(self.estimator, ESN):
            raise TypeError(f"ESNSearch tunes an ESN, got {type(self.estimator).__name__}")
        params = self.estimator.get_params(deep=False)
        if not isinstance(params["random_state"], int | np.integer):
            own = SEED["encode"](params["random_state"])
            params["random_state"] = int(random.integers(2**31)) if own is None else own
        return type(self.estimator)(**params)

    def _validation(self, base: ESN, X: Any, y: Any) -> Validation:
        batch = as_batch(X, "X")
        inputs = list(batch.arrays)
        if y is None:
            inputs, targets = [rows[:-1] for rows in inputs], [rows[1:] for rows in inputs]
        else:
            targets = list(as_batch(y, "y", None, batch.many).arrays)
        shapes = [[len(series) for series in part] for part in (inputs, targets)]
        if shapes[0] != shapes[1]:
            raise ValueError(
                f"X's series have {shapes[0]} rows, but y's {shapes[1]}; rows are time steps, so "
                "transpose data laid out features by time"
            )
        return Validation(base, inputs, targets, self.validation_fraction, self.closed_loop)

    def _refit_best(
        self, base: ESN, results: list[tuple[dict[str, Any], Outcome]], X: Any, y: Any
    ) -> tuple[ESN, dict[str, Any], float]:
        """The best trial that also fits all the data, and whose closed loop then holds."""
        ranked = sorted(results, key=lambda result: result[1].loss)
        fallback, failure = None, ranked[0][1].failure
        for tried, outcome in ranked:
            if outcome.failure:
                continue
            params = tried | outcome.settings
            try:
                refit = copy.copy(base).set_params(**params).fit(X, y)
            except NumericalError as error:
                failure = str(error)
                continue
            if not self.closed_loop or refit.report_["closed_loop_held"] is not False:
                return refit, params, outcome.loss
            fallback = fallback or (refit, params, outcome.loss)
        if fallback is None:
            raise NumericalError(f"all {len(results)} trials diverged; the best because {failure}")
        return fallback

    def _default_space(self, settings: dict[str, Any]) -> dict[str, Range]:
        """`settings` are those that the first trial chose."""
        estimator = copy.copy(self.estimator).set_params(**settings)
        space = {name: span for name, span in _DEFAULT_SPACE.items() if _can_set(estimator, name)}
        if has_feedback := _can_set(estimator, "feedback__scaling"):
            space["feedback__scaling"] = _FEEDBACK_RANGE
        if (self.closed_loop or has_feedback) and isinstance(
            estimator.readout, StandardRidge | GRNReadout
        ):
            space["sensitivity_penalty"] = _SENSITIVITY_RANGE
        given = estimator.states_type
        stages = list(given) if isinstance(given, list | tuple) else [given]
        if SquaredStates() not in stages:
            space["states_type"] = [given, [*stages, SquaredStates()]]
        return space

    def _run_trials(
        self,
        validation: Validation,
        map_trials: Callable[..., Iterable[Outcome]],
        random: np.random.Generator,
    ) -> list[tuple[dict[str, Any], Outcome]]:
        if self.space is None and np.all(np.equal(self.estimator.res_size, 0)):
            raise ValueError("a model without a reservoir has no default space: pass space=")
        optuna = import_extra("optuna", "search")
        results: list[tuple[dict[str, Any], Outcome]] = [({}, validation({}))]
        first = results[0][1].settings
        space = self._default_space(first) if self.space is None else dict(self.space)
        fixed = (
            {"feedback": first["feedback"]} if self.space is None and first.get("feedback") else {}
        )
        with _quiet(optuna), progress_bar(self.progress, self.n_trials, "trial") as report:
            sampler = optuna.samplers.TPESampler(n_startup_trials=7, seed=random.integers(2**32))
            study = optuna.create_study(sampler=sampler)
            for opening in _openings(first, space) if self.space is None else ():
                study.enqueue_trial(opening)
            while (left := self.n_trials - len(results)) > 0:
                trials = [study.ask() for _ in range(min(self.batch_size, left))]
                candidates = [fixed | _suggest(trial, space) for trial in trials]
                outcomes = map_trials(validation, candidates)
                for trial, params, outcome in zip(trials, candidates, outcomes, strict=True):
                    study.tell(trial, outcome.loss)
                    results.append((params, outcome))
                report(len(results), min(outcome.loss for _, outcome in results))
        return results


def _openings(first: dict[str, Any], space: dict[str, Range]) -> list[dict[str, Any]]:
    """Early trials: the first trial's settings with squared features, and `_OPENINGS`."""
    own = {
        name: float(np.clip(first[name], *span[:2]))
        for name, span in space.items()
        if isinstance(first.get(name), float)
    }
    if first.get("feedback"):
        own["feedback__scaling"] = float(np.clip(first["feedback"].scaling, *_FEEDBACK_RANGE[:2]))
    usual = [own | dict(zip(_DEFAULT_SPACE, values, strict=True)) for values in _OPENINGS]
    squared = [opening | {"states_type": 1} for opening in (own, usual[0])]
    return [*squared, *(opening | {"states_type": 0} for opening in usual[1:])]


def _can_set(estimator: ESN, name: str) -> bool:
    try:
        copy.copy(estimator).set_params(**{name: None})
    except ValueError:
        return False
    return True


def _is_real(name: str) -> bool:
    """Whether a parameter takes any number, so that a range (0, 1) does not mean 0 or 1."""
    leaf = name.rpartition("__")[2]
    fields = (getattr(kind, "__dataclass_fields__", {}).get(leaf) for kind in KINDS.values())
    return any(field is not None and "float" in str(field.type) for field in fields)


def _suggest(trial: Any, space: dict[str, Range]) -> dict[str, Any]:
    params = {}
    for name, span in space.items():
        if isinstance(span, list):
            params[name] = span[trial.suggest_categorical(name, range(len(span)))]
        elif len(span) == 2 or span[2:] == ("log",):
            whole = all(isinstance(bound, Integral) for bound in span[:2]) and not _is_real(name)
            suggest = trial.suggest_int if whole else trial.suggest_float
            params[name] = suggest(
                name, *map(int if whole else float, span[:2]), log=len(span) == 3
            )
        else:
            raise ValueError(
                f'{name}: expected (low, high), (low, high, "log") or a list, got {span}'
            )
    return params


@contextmanager
def _quiet(optuna: Any) -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
