"""Regression by stacked gated residual networks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import _core
from ._arrays import Array, as_columns, as_floats, column_names
from ._model import Model
from ._parameters import DTYPE, SEED, to_record
from ._progress import progress_bar
from .metrics import r2
from .nn._layers import Norm

if TYPE_CHECKING:
    from typing_extensions import Self

_QUANTILES = {
    "encode": lambda levels: [] if levels is None else to_record(levels),
    "decode": lambda levels: levels[0] if len(levels) == 1 else levels or None,
}


@dataclass(eq=False, repr=False)
class GRNRegressor(Model):
    """Stacked gated residual networks and a linear head, trained in C++. One row is one sample.

    Parameters
    ----------
    hidden_size, n_blocks
        The width and the number of the networks.
    dropout, norm
        As in `GatedResidualNetwork`.
    loss
        "squared" learns the mean, "absolute" the median, and "quantile" the `quantiles`.
    quantiles
        One level, or several that increase. Several add a last axis to predictions, along which
        they never cross.
    max_epochs, batch_size, learning_rate, weight_decay, max_grad_norm
        Of AdamW. The rate is the peak of a schedule that rises and then falls over `max_epochs`.
    validation_fraction
        The share of rows held out at random. The weights that do best on them are kept.
    patience
        After this many epochs without a better held-out loss, the rate is brought down over a
        quarter as many more, and training stops. None runs every epoch.
    standardize
        Centre and scale inputs, context and targets inside the model.
    progress
        Whether to show a bar. "auto" shows one in long runs, if tqdm is installed.

    Attributes
    ----------
    history_
        "loss" and "validation_loss" for each epoch, in standardised units.
    best_epoch_
        The epoch, from 0, whose weights were kept.
    """

    hidden_size: int = 32
    n_blocks: int = 2
    dropout: float = 0.0
    norm: Norm = "layer"
    loss: Literal["squared", "absolute", "quantile"] = "squared"
    quantiles: float | Sequence[float] | None = field(default=None, metadata=_QUANTILES)
    max_epochs: int = 200
    batch_size: int = 64
    learning_rate: float = 1e-2
    weight_decay: float = 1e-2
    max_grad_norm: float | None = 1.0
    validation_fraction: float = 0.1
    patience: int | None = 40
    standardize: bool = True
    dtype: Any = field(default="float32", metadata=DTYPE)
    n_threads: int | None = None
    random_state: Any = field(default=None, metadata=SEED)
    progress: bool | Literal["auto"] = "auto"

    def fit(self, X: Any, y: Any, context: Any = None) -> Self:
        """Learn `y` from `X`. A `context` has a row for each sample, and feeds every block."""
        if y is None:
            raise ValueError("GRNRegressor requires y to be passed, but the target y is None")
        inputs, targets = _samples(as_floats(X, "X")), _columns(as_floats(y, "y"), "y")
        schema = {
            "input_names": column_names(X),
            "output_names": column_names(y),
            "flat_output": targets.ndim == 1,
            "context_names": column_names(context),
        }
        rows = None if context is None else _columns(as_floats(context, "context"), "context")
        options = self._options()
        with progress_bar(options.pop("progress"), self.max_epochs, "epoch") as on_epoch:
            self._native = _core.GRNRegressor.fit(options, inputs, targets, rows, schema, on_epoch)
        return self

    def predict(self, X: Any, context: Any = None) -> Array:
        """Predictions in the shape of `y`, with a last axis more if there are several quantiles."""
        native: _core.GRNRegressor = self._fitted()
        schema = native.schema()
        inputs = _samples(as_columns(X, "X", schema["input_names"]))
        if inputs.shape[1] != native.input_size():
            raise ValueError(
                f"X has {inputs.shape[1]} features, but GRNRegressor is expecting "
                f"{native.input_size()} features as input"
                + (
                    "; rows are samples, so transpose it"
                    if len(inputs) == native.input_size()
                    else ""
                )
            )
        if context is not None:
            context = _columns(as_columns(context, "context", schema["context_names"]), "context")
        levels = len(native.quantiles())
        shape = ([] if schema["flat_output"] else [-1]) + ([levels] if levels > 1 else [])
        return native.predict(inputs, context, self.n_threads).reshape(len(inputs), *shape)

    def score(self, X: Any, y: Any, context: Any = None) -> float:
        """R squared. Of several quantiles, it scores the one nearest the median."""
        predicted = self.predict(X, context)
        levels = np.array(self._native.quantiles())
        if len(levels) > 1:
            predicted = predicted[..., np.argmin(abs(levels - 0.5))]
        return r2(as_columns(y, "y", self._native.schema()["output_names"]), predicted)

    @property
    def history_(self) -> dict[str, Array]:
        history = self._fitted().history()
        return {name: np.array(history[name]) for name in ("loss", "validation_loss")}

    @property
    def best_epoch_(self) -> int:
        return int(self._fitted().history()["best_epoch"])

    @property
    def n_features_in_(self) -> int:
        return int(self._fitted().input_size())

    def _input_names(self) -> list[str]:
        return list(self._fitted().schema()["input_names"])


def _samples(X: Array) -> Array:
    if X.ndim != 2:
        raise ValueError(
            f"X must have shape (samples, features), got {X.shape}. Reshape your data: "
            "X.reshape(-1, 1) is one feature, and X.reshape(1, -1) one sample"
        )
    if X.shape[1] == 0:
        raise ValueError(f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required.")
    return X


def _columns(array: Array, name: str) -> Array:
    if array.ndim not in (1, 2):
        raise ValueError(
            f"{name} must have shape (samples,) or (samples, columns), got {array.shape}"
        )
    return array
