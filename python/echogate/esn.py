"""The echo state network."""

from __future__ import annotations

import copy
import operator
import os
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from numpy.typing import DTypeLike

from . import _core, metrics
from ._arrays import Array, as_floats, in_dtype
from ._esn_arguments import (
    closed_loop_of,
    context_rows,
    row_weights,
    spectrum_options,
    start_of,
    training_data,
)
from ._estimator import Transformer
from ._model import Model
from ._parameters import DTYPE, SEED, Record, fingerprint, to_record
from ._series import Batch, as_batch
from ._settings import chosen_parameters
from ._slots import PHYSICAL_MODEL, automatic_slot, encode_physical_model, from_csr
from .drivers import RNN, Driver
from .features import Delays, ExtendedStates, FeatureStage, Polynomial
from .initializers import Slot, rand_sparse, scaled_rand
from .readouts import Readout, StandardRidge
from .stream import Stream

if TYPE_CHECKING:
    from typing_extensions import Self

_LINKS, _SCALED = automatic_slot(rand_sparse("auto")), automatic_slot(scaled_rand("auto"))

#: One lock for each model, so that `partial_fit` calls from several threads take turns.
_LOCKS: weakref.WeakKeyDictionary[ESN, threading.RLock] = weakref.WeakKeyDictionary()


@dataclass(repr=False, eq=False)
class ESN(Model, Transformer):
    """An echo state network: a fixed random reservoir, and a readout trained on its states.

    Rows are time steps. One series is `(steps,)` or `(steps, features)`; many are a 3-D array or a
    list of arrays of any lengths. Results come back in the same form.

    Parameters
    ----------
    res_size
        The number of units, or a list with one for each layer.
    reservoir_driver, reservoir, input_layer, bias
        The state equation, and its W, W_in and b: one value, or a list with one for each layer.
        Weights are an initializer, a callable `(rng, rows, cols)`, or a NumPy or SciPy matrix.
    states_type
        What the readout sees: a stage from `echogate.features`, or a list of them.
    wiring
        Whether a later layer reads the layer before it ("deep") or the input ("parallel").
    readout
        `StandardRidge`, `RLS`, `LMS` or `GRNReadout`.
    washout
        How many leading rows of each series only warm the reservoir up, and are not fitted. For one
        series, "auto" is a fifth of it, up to 100 rows. For many it is 100, or 0 if any series has
        fewer than 500 rows. With no units, as in `nvar`, it is the steps that the delays reach
        back.
    standardize
        Centre and scale inputs inside the model, so that results do not depend on their units.
    feedback
        The weights through which the previous output enters the reservoir. While fitting, the true
        output is used. None gives no feedback, and "auto" leaves it to tuning.
    noise
        The amplitude of seeded uniform noise on the states while fitting.
    ensemble
        How many independently drawn networks are fitted and averaged.
    physical_model
        For a hybrid: a function from rows of X to rows of an imperfect prediction, which joins the
        inputs. Each row of its result must depend on that row alone.
    tune
        Whether the fit chooses the settings that are "auto" on held-out rows. By default these are
        the radius, the scalings of input and bias, the leak and the feedback. With "auto", it tunes
        unless you gave a penalty or any of the three weight slots. Without tuning, the settings
        have fixed values.
    sensitivity_penalty
        Steadies a closed loop, by penalising the effect that noise of this many standard deviations
        on the fed-back values would have. "auto" chooses it if the ridge penalty is automatic, and
        is 0 otherwise.
    guard
        Whether steps unlike the training data get a more cautious readout. With "auto", they do if
        the ridge penalty is automatic.
    time_parallel
        Whether a long series may be cut into stretches that run side by side. That changes the
        states by rounding only.
    dtype
        The precision of the reservoir and the results. Readouts are always solved in float64.
    n_threads
        How many threads to use, or None for every core. Results do not depend on it.
    random_state
        The seed of the weights, or None for a fresh one.

    Examples
    --------
    >>> u, y = eg.datasets.narma(1000)
    >>> esn = eg.ESN(50, random_state=0).fit(u[:800], y[:800])
    >>> esn.score(u[800:], y[800:]) > 0.6
    True
    """

    res_size: int | Sequence[int] = 300
    _: KW_ONLY
    reservoir_driver: Driver | Sequence[Driver] = field(default_factory=lambda: RNN("tanh", "auto"))
    reservoir: Slot = field(default_factory=lambda: rand_sparse("auto"), metadata=_LINKS)
    input_layer: Slot = field(default_factory=lambda: scaled_rand("auto"), metadata=_SCALED)
    bias: Slot = field(default_factory=lambda: scaled_rand("auto"), metadata=_SCALED)
    states_type: FeatureStage | Sequence[FeatureStage] = field(default_factory=ExtendedStates)
    wiring: Literal["deep", "parallel"] = "deep"
    standardize: bool = True
    dtype: DTypeLike = field(default="float64", metadata=DTYPE)
    n_threads: int | None = None
    random_state: int | np.random.Generator | None = field(default=None, metadata=SEED)
    readout: Readout = field(default_factory=StandardRidge)
    washout: int | Literal["auto"] = "auto"
    feedback: Slot | None = field(default="auto", metadata=_SCALED)
    noise: float = 0.0
    ensemble: int = 1
    physical_model: Callable[[Array], Any] | None = field(default=None, metadata=PHYSICAL_MODEL)
    tune: bool | Literal["auto"] = "auto"
    sensitivity_penalty: float | Literal["auto"] = "auto"
    guard: bool | Literal["auto"] = "auto"
    time_parallel: bool = True

    _in_release_0_1: ClassVar[Record] = {
        "guard": False,
        "tune": False,
        "sensitivity_penalty": "auto",
    }

    def fit(self, X: Any, y: Any = None, *, sample_weight: Any = None, context: Any = None) -> Self:
        """Train the readout. Each series starts from a state of zero.

        Parameters
        ----------
        X
            The inputs: one series or many.
        y
            The targets, with a row for each row of `X`. A row with NaN drives the reservoir but is
            not fitted. Without `y`, the model learns to predict the next row of `X`.
        sample_weight
            A weight for each row.
        context
            A static row for each series, which only `GRNReadout` uses.

        Returns
        -------
        self
            This model, fitted.

        Examples
        --------
        >>> wave = np.sin(np.arange(400) / 5)
        >>> esn = eg.ESN(30, tune=False).fit(wave)  # learns the next value
        >>> esn = eg.ESN(30, tune=False).fit(wave, wave**2)  # learns a target
        """
        began, options = time.perf_counter(), self._options()
        data, _ = training_data(X, y, sample_weight, context)
        return self._adopt(_core.ESN(options).fit(data, self.n_threads), options, began)

    def partial_fit(self, X: Any, y: Any = None, *, sample_weight: Any = None) -> Self:
        """Learn from more data, in addition to what was fitted so far.

        The model keeps the first rows, and starts again from them until the data's scale is known.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`. One series goes on where training ended. Each series of a list or a 3-D
            array starts from zero.

        Returns
        -------
        self
            This model, fitted on all the data so far.

        Examples
        --------
        >>> wave = np.sin(np.arange(400) / 5)
        >>> esn = eg.ESN(30, tune=False, random_state=0)
        >>> for chunk in np.split(wave, 2):
        ...     esn = esn.partial_fit(chunk, 2 * chunk)
        """
        with _LOCKS.setdefault(self, threading.RLock()):
            began, options = time.perf_counter(), self._options()
            if self._native is None:
                native, known = _core.ESN(options), None
            else:
                native, known = self._native, self._native.describe()
                if changed := _changed_options(self._fitted_options, fingerprint(options)):
                    raise ValueError(f"{', '.join(changed)} changed since the fit began: call fit")
            data, many = training_data(X, y, sample_weight, None, known)
            return self._adopt(native.partial_fit(data, not many, self.n_threads), options, began)

    def with_penalty(self, reg: float) -> Self:
        """Solve the ridge readout again for another penalty, without the data.

        Parameters
        ----------
        reg
            The new penalty.

        Returns
        -------
        ESN
            A copy with the same reservoir. This model stays as it is.

        Examples
        --------
        >>> wave = np.sin(np.arange(400) / 5)
        >>> esn = eg.ESN(30, tune=False, random_state=0).fit(wave[:300])
        >>> esn.with_penalty(0.1).reg_
        0.1
        """
        native = self._fitted().with_penalty(reg, self.n_threads)
        weights = self._chosen_weights()
        other = copy.copy(self).set_params(**weights, readout__reg=reg, sensitivity_penalty="auto")
        options = other._options()
        changed = {key.partition("__")[0] for key in (*weights, "sensitivity_penalty")}
        kept = self._fitted_options | {name: options[name] for name in changed}
        return other._adopt(native, kept | {"readout": kept["readout"] | {"reg": to_record(reg)}})

    def predict(
        self, X: Any, *, initial_state: Any = None, context: Any = None, initial_outputs: Any = None
    ) -> Any:
        """Drive the reservoir with these inputs, and return the outputs. The model does not change.

        Parameters
        ----------
        X
            One series or many. Each starts from `state_`, where training ended.
        initial_state
            The state to start from, in place of `state_`: 0 for a series that does not continue the
            training data, a vector, or a row for each series.
        context
            A static row for each series, if the fit had one.
        initial_outputs
            The true outputs of the first rows. A model with feedback uses them in place of its own,
            which settles its state; other models ignore them.

        Returns
        -------
        ndarray or list of ndarray
            A row of outputs for each row of `X`.

        Examples
        --------
        >>> wave = np.sin(np.arange(400) / 5)
        >>> esn = eg.ESN(30, tune=False, random_state=0).fit(wave[:300])
        >>> np.allclose(esn.predict(wave[299:-1]), wave[300:], atol=1e-3)
        True
        """
        native, form, batch = self._read(X)
        start = start_of(form, batch, initial_state, context, initial_outputs)
        rows = native.predict(batch.arrays, start, self.n_threads)
        return batch.unstack(in_dtype(rows, form["dtype"]), form["flat_output"])

    def novelty(
        self, X: Any, *, initial_state: Any = None, context: Any = None, initial_outputs: Any = None
    ) -> Any:
        """Score how unlike the training data each step is. This needs a model with a guard.

        It measures the reservoir's state, so a familiar value at an unfamiliar time scores high
        too.

        Parameters
        ----------
        X, initial_state, context, initial_outputs
            As in `predict`.

        Returns
        -------
        ndarray or list of ndarray
            A score for each step. Up to about 1, the step is like the training data.

        Examples
        --------
        >>> wave = np.sin(np.arange(400) / 5)
        >>> esn = eg.ESN(30, tune=False, random_state=0).fit(wave[:300])
        >>> wave[350] += 0.2
        >>> 299 + int(np.argmax(esn.novelty(wave[299:]) > 5))
        350
        """
        native, form, batch = self._read(X)
        start = start_of(form, batch, initial_state, context, initial_outputs)
        return batch.unstack(native.novelty(batch.arrays, start, self.n_threads), flat=True)

    def generate(
        self,
        n_steps: int,
        prime: Any = None,
        *,
        exogenous: Any = None,
        initial_state: Any = None,
        context: Any = None,
    ) -> Any:
        """Run in closed loop, in which each output becomes the next input.

        Parameters
        ----------
        n_steps
            How many rows to generate.
        prime
            One series or many to continue. The model runs over each from zero, and starts with the
            row that follows it. Without a prime, it continues the training data.
        exogenous
            If `X` has more columns than `y`, the values of the other columns for the rows that
            follow the training data or the prime.
        initial_state, context
            As in `predict`.

        Returns
        -------
        ndarray or list of ndarray
            `n_steps` rows for each series.

        Examples
        --------
        >>> wave = np.sin(np.arange(400) / 5)
        >>> esn = eg.ESN(30, tune=False, random_state=0).fit(wave[:300])
        >>> np.allclose(esn.generate(100), wave[300:], atol=0.01)
        True
        """
        native = self._fitted()
        form = native.describe()
        loop, batch = closed_loop_of(form, prime, exogenous, initial_state, context)
        rows = native.generate(operator.index(n_steps), loop, self.n_threads)
        return batch.unstack(in_dtype(rows, form["dtype"]), form["flat_output"], n_steps)

    def sample(
        self,
        n_steps: int,
        n_paths: int = 100,
        prime: Any = None,
        random_state: int | np.random.Generator | None = None,
        *,
        exogenous: Any = None,
        context: Any = None,
    ) -> Any:
        """Draw many closed-loop paths, whose spread is the forecast's uncertainty.

        Each step of a path adds one of the model's own one-step errors, drawn at random. With an
        automatic penalty, the fit measures and scales them on rows that it held out.

        Parameters
        ----------
        n_steps, prime, exogenous, context
            As in `generate`.
        n_paths
            How many paths to draw for each series.
        random_state
            None for fresh draws.

        Returns
        -------
        ndarray or list of ndarray
            `(n_paths, n_steps, features)` for each series, without the last axis if the model was
            fitted on a vector. Quantiles along the first axis give bands.

        Examples
        --------
        >>> wave = np.sin(np.arange(600) / 5) + np.random.default_rng(0).normal(0, 0.1, 600)
        >>> paths = eg.ESN(30, random_state=0).fit(wave[:500]).sample(100, random_state=0)
        >>> lower, upper = np.quantile(paths, [0.1, 0.9], axis=0)
        >>> 0.6 < eg.metrics.coverage(wave[500:], lower, upper) < 0.95
        True
        """
        native = self._fitted()
        form, steps, count = native.describe(), operator.index(n_steps), operator.index(n_paths)
        loop, batch = closed_loop_of(form, prime, exogenous, None, context)
        rows = native.sample(steps, count, loop, SEED["encode"](random_state), self.n_threads)
        shape = (max(len(batch.arrays), 1) * count, steps, form["outputs"])
        paths = in_dtype(rows, form["dtype"]).reshape(shape[:2] if form["flat_output"] else shape)
        return batch.unstack(paths, False, count)

    def lyapunov_spectrum(
        self,
        n_exponents: int = 3,
        n_steps: int = 10_000,
        dt: float = 1.0,
        prime: Any = None,
        *,
        exogenous: Any = None,
        context: Any = None,
    ) -> Array:
        """Measure the closed loop's Lyapunov exponents: the rates at which nearby paths part.

        Parameters
        ----------
        n_exponents
            How many of the largest to find.
        n_steps
            The length of the loop. Its first tenth is not counted.
        dt
            The time between rows.
        prime, exogenous, context
            As in `generate`, for one series.

        Returns
        -------
        ndarray
            The exponents in falling order, per unit of time. A positive one means chaos.

        Examples
        --------
        >>> esn = eg.ESN(100, random_state=0).fit(eg.datasets.lorenz(3000))
        >>> round(float(esn.lyapunov_spectrum(1, dt=0.02)[0]), 1)
        0.9
        """
        native, options = self._fitted(), spectrum_options(n_exponents, n_steps, dt)
        loop, _ = closed_loop_of(native.describe(), prime, exogenous, None, context)
        exponents: Array = native.lyapunov_spectrum(options, loop, self.n_threads)
        return exponents

    def transform(
        self, X: Any, *, initial_state: Any = None, features: bool = False, context: Any = None
    ) -> Any:
        """Return the reservoir's states, or the features that the readout sees.

        Parameters
        ----------
        X, initial_state, context
            As in `predict`.
        features
            If True, apply the stages of `states_type` to the states.

        Returns
        -------
        ndarray or list of ndarray
            A row for each step. Layers stand side by side, and then the members of an ensemble.
            `set_output` makes it a data frame.

        Examples
        --------
        >>> wave = np.sin(np.arange(400) / 5)
        >>> esn = eg.ESN(30, tune=False, random_state=0).fit(wave[:300])
        >>> esn.transform(wave).shape, esn.transform(wave, features=True).shape
        ((400, 30), (400, 31))
        """
        native, form, batch = self._read(X)
        start = start_of(form, batch, initial_state, context)
        rows = native.transform(batch.arrays, start, features, self.n_threads)
        return self._as_output(batch.unstack(rows, flat=False), X)

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        *,
        sample_weight: Any = None,
        context: Any = None,
        initial_state: Any = 0,
        features: bool = False,
    ) -> Any:
        """Fit, and return the states of the training data.

        Parameters
        ----------
        X, y, sample_weight, context
            As in `fit`.
        initial_state, features
            As in `transform`, but starting from zero by default, as the fit does.

        Returns
        -------
        ndarray or list of ndarray
            A row for each step, as from `transform`.

        Examples
        --------
        >>> eg.ESN(30, tune=False).fit_transform(np.sin(np.arange(100))).shape
        (100, 30)
        """
        self.fit(X, y, sample_weight=sample_weight, context=context)
        return self.transform(X, initial_state=initial_state, features=features, context=context)

    def score(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, context: Any = None
    ) -> float:
        """Measure R², the share of the targets' variance that `predict` explains.

        After a fit on many series, each series starts from zero. Its washout is then not scored, up
        to half the length of the shortest series.

        Parameters
        ----------
        X, context
            As in `predict`.
        y
            The true targets. Without them, the next row of `X` is the target.
        sample_weight
            A weight for each row, as in `fit`.

        Returns
        -------
        float
            1 for a perfect prediction, and 0 for one that is no better than the mean.

        Examples
        --------
        >>> wave = np.sin(np.arange(400) / 5)
        >>> esn = eg.ESN(30, tune=False, random_state=0).fit(wave[:300])
        >>> round(esn.score(wave[299:]), 3)
        1.0
        """
        _, form, inputs = self._read(X)
        predicted = self.predict(X, context=context)
        series = list(predicted) if inputs.many else [predicted]
        if y is None:
            truth, series = [rows[1:] for rows in inputs.arrays], [rows[:-1] for rows in series]
        else:
            truth = list(as_batch(y, "y", form["output_names"], inputs.many).arrays)
        skipped = 0 if self.state_.any() else min(self.washout_, min(map(len, series)) // 2)
        parts = [truth, series]
        if sample_weight is not None:
            parts.append([rows[y is None :] for rows in row_weights(sample_weight, inputs)])
        return metrics.r2(*(np.concatenate([rows[skipped:] for rows in part]) for part in parts))

    def stream(self, context: Any = None) -> Stream[Self]:
        """Make an object that runs the model one step at a time, starting from `state_`.

        Parameters
        ----------
        context
            The series' static row, if the fit had a context.

        Returns
        -------
        Stream
            Call its `step` with each row of inputs.

        Examples
        --------
        >>> wave = np.sin(np.arange(400) / 5)
        >>> esn = eg.ESN(30, tune=False, random_state=0).fit(wave[:300])
        >>> bool(abs(esn.stream().step(wave[299]) - wave[300]) < 1e-3)
        True
        """
        model = copy.copy(self)
        form = model._fitted().describe()
        rows = context_rows(context, form["context_names"], 1)
        return Stream(_core.Stream(model._native, rows), form, model._with_native)

    def save(self, path: str | os.PathLike[str], trainable: bool = True) -> None:
        """Write the fitted model to a file that `echogate.load` and C++ both read.

        Parameters
        ----------
        path
            The file, which is replaced whole or not at all.
        trainable
            If False, leave out what only further training needs, which is most of the file. The
            loaded model predicts the same, but refuses `partial_fit`, `with_penalty` and a
            stream's `learn`.

        Examples
        --------
        >>> esn = eg.ESN(30, tune=False, random_state=0).fit(np.sin(np.arange(300) / 5))
        >>> esn.save("sine.echogate", trainable=False)
        >>> np.array_equal(eg.load("sine.echogate").generate(10), esn.generate(10))
        True
        """
        self._fitted().save(path, trainable)

    def export_c(
        self,
        path: str | os.PathLike[str],
        name: str | None = None,
        dtype: DTypeLike | None = None,
    ) -> None:
        """Write the model as one C99 header, which needs only `<math.h>` and never allocates.

        The header holds the weights, a state struct, and `reset`, `step` and `coast`, which do
        what a stream's do. A model with a custom activation or a `physical_model` is refused.

        Parameters
        ----------
        path
            The header, which is replaced whole or not at all.
        name
            The prefix of every name in it, so that several models can share a program. By
            default it is made from the file's name: "pump.h" gives `pump_step`.
        dtype
            "float32" for C's float, or "float64" for double. By default the model's own.

        Examples
        --------
        >>> from pathlib import Path
        >>> esn = eg.ESN(30, tune=False, random_state=0).fit(np.sin(np.arange(300) / 5))
        >>> esn.export_c("pump.h", dtype="float32")
        >>> "int pump_step(" in Path("pump.h").read_text()
        True
        """
        precision = None if dtype is None else np.dtype(dtype).name
        self._fitted().export_c(path, {"name": name, "dtype": precision})

    def get_weights(self, layer: int = 0, member: int = 0, sparse: bool = False) -> dict[str, Any]:
        """Return copies of one layer's matrices.

        Parameters
        ----------
        layer, member
            Which layer, of which member of an ensemble.
        sparse
            Whether to return SciPy's sparse arrays. Biases are dense either way.

        Returns
        -------
        dict
            "W", "W_in" and "b"; "W_fb" with feedback; and the driver's own, such as a GRU's "Wr".

        Examples
        --------
        >>> esn = eg.ESN([20, 10], tune=False).fit(np.arange(20.0))
        >>> esn.get_weights(layer=1)["W_in"].shape
        (10, 20)
        """
        weights = self._fitted().weights()[member][layer]
        return {
            name: from_csr(matrix).ravel() if name.startswith("b") else from_csr(matrix, sparse)
            for name, matrix in weights.items()
        }

    @property
    def weights_(self) -> dict[str, Array]:
        """The first layer's matrices; see `get_weights`."""
        return self.get_weights()

    @property
    def coef_(self) -> Array:
        """`(outputs, features)`: familiar rows give `features @ coef_.T + intercept_`."""
        return self._coefficients()[0]

    @property
    def intercept_(self) -> Array:
        """The readout's constant term, for each output."""
        return self._coefficients()[1]

    @property
    def reg_(self) -> float | None:
        """The penalty that was used, by the first member of an ensemble. LMS has none."""
        return self._coefficients()[2]

    @property
    def settings_(self) -> dict[str, Any]:
        """All that the fit chose: `set_params(**settings_)` and a refit give the same model."""
        chosen = self._chosen_weights()
        if self._fitted_options["sensitivity_penalty"] == "auto":
            chosen["sensitivity_penalty"] = self._native.report()["sensitivity_penalty"]
        if not isinstance(self.random_state, int | np.integer):
            chosen["random_state"] = self._native.describe()["seed"]
        return chosen

    @property
    def report_(self) -> dict[str, Any]:
        """What the fit found and did. The manual's page on the guard explains each key."""
        native = self._fitted()
        report = {name: item for name, item in native.report().items() if name != "settings"}
        guarded, seconds = native.describe()["guarded"], vars(self).get("_seconds")
        return {**report, "guarded": guarded, "seconds": seconds}

    @property
    def state_(self) -> Array:
        """The state in which training ended if there was one series, and otherwise zero."""
        return in_dtype(self._fitted().state(), self._fitted().describe()["dtype"])

    @property
    def washout_(self) -> int:
        """How many leading rows of each series the fit left out."""
        return int(self._fitted().describe()["washout"])

    @property
    def input_offset_(self) -> Array:
        """The reservoir gets `(X - input_offset_) / input_scale_`."""
        return as_floats(self._fitted().drive_scaler()["offset"][0, : self.n_features_in_], "")

    @property
    def input_scale_(self) -> Array:
        """What each centred input is divided by. It is infinite for a column that never varied."""
        return as_floats(self._fitted().drive_scaler()["scale"][0, : self.n_features_in_], "")

    @property
    def n_features_in_(self) -> int:
        """The number of input columns."""
        return int(self._fitted().describe()["inputs"])

    def _input_names(self) -> list[str]:
        return list(self._fitted().describe()["input_names"])

    def _transformed_width(self) -> int:
        self._fitted()
        return int(np.sum(self._fitted_options["res_size"]) * self._fitted_options["ensemble"])

    def _chosen_weights(self) -> Record:
        settings = self._fitted().report()["settings"]
        return chosen_parameters(self, self._fitted_options, settings)

    def _coefficients(self) -> tuple[Array, Array, float | None]:
        native: _core.ESN = self._fitted()
        if (coefficients := native.coefficients()) is None:
            raise AttributeError("this model has no fitted linear readout")
        return coefficients

    def _read(self, X: Any) -> tuple[Any, Record, Batch]:
        native = self._fitted()
        form = native.describe()
        if isinstance(X, int):
            raise ValueError(f"X must be a series of inputs: to run on alone, call generate({X})")
        return native, form, as_batch(X, "X", form["input_names"])

    def _adopt(self, native: Any, options: Record, began: float | None = None) -> Self:
        self._fitted_options: Record = fingerprint(options)
        self._seconds = None if began is None else time.perf_counter() - began
        self._native = native
        return self

    def _with_native(self, native: Any) -> Self:
        other = copy.copy(self)
        other._native = native
        return other

    @classmethod
    def _from_file(cls, record: Record, physical_model: Any = None) -> Self:
        model = super()._from_file(record)
        native = model._native
        if isinstance(model.feedback, scaled_rand) and model.feedback == scaled_rand("auto"):
            model.feedback = "auto"
        if physical_model is not None or native.describe()["hybrid"]:
            if physical_model is None:
                raise ValueError("this is a hybrid model: pass load its physical_model")
            native = native.with_physical_model(encode_physical_model(physical_model))
            model.physical_model = physical_model
        return model._adopt(native, model._options())

    def __setstate__(self, state: Record) -> None:
        super().__setstate__(state)
        if self._native is None:
            return
        self._fitted_options = fingerprint(self._in_release_0_1 | self._fitted_options)
        if (function := self._fitted_options["physical_model"]) is not None:
            self._native = self._native.with_physical_model(encode_physical_model(function))


def nvar(delays: int = 1, order: int = 2, stride: int = 1, **params: Any) -> ESN:
    """Make a next-generation reservoir (Gauthier et al. 2021), which has no units.

    Its readout sees the standardised input, earlier inputs, and the products of these.

    Parameters
    ----------
    delays
        How many earlier inputs it sees.
    order
        The highest degree of the products. 1 gives a linear model.
    stride
        How many steps lie between those inputs.
    **params
        Further arguments of `ESN`.

    Returns
    -------
    ESN
        A model that is yet to be fitted.

    Examples
    --------
    >>> eg.nvar(delays=1, order=2, tune=False).fit(eg.datasets.lorenz(500)).coef_.shape
    (3, 27)
    """
    stages: list[FeatureStage] = [ExtendedStates()]
    stages += [Delays(delays, stride)] if delays != 0 else []
    stages += [Polynomial(order)] if order != 1 else []
    return replace(ESN(0, states_type=stages), **params)


def _changed_options(old: Record, new: Record) -> list[str]:
    """The options whose change a `partial_fit` in progress could not follow."""
    free = ("n_threads", "random_state")
    return [name for name in new if name not in free and old[name] != new[name]]
