"""What `GRNRegressor` and `GRNClassifier` share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import numpy as np

from ._arrays import Array, as_columns, as_floats, as_weights, column_names
from ._columns import as_frame_like, read_table
from ._model import Model
from ._parameters import DTYPE, SEED, Record
from ._progress import progress_bar
from .nn._layers import Norm

Auto = Literal["auto"]


@dataclass(eq=False, repr=False)
class TableModel(Model):
    """Embeds a table's columns, weighs them by variable selection, and stacks GRNs on their sum."""

    hidden_size: int = 32
    n_blocks: int = 2
    dropout: float = 0.0
    norm: Norm = "layer"
    _: KW_ONLY
    embedding_size: int = 16
    n_bins: int | Auto = "auto"
    n_networks: int | Auto = "auto"
    max_epochs: int | Auto = "auto"
    batch_size: int | Auto = "auto"
    learning_rate: float = 1e-2
    weight_decay: float = 1e-2
    max_grad_norm: float | None = 1.0
    validation_fraction: float = 0.1
    patience: int | None = 40
    standardize: bool = True
    dtype: Any = field(default="float32", metadata=DTYPE)
    n_threads: int | None = None
    random_state: Any = field(default=None, metadata=SEED)
    progress: bool | Auto = "auto"

    def selection_weights(self, X: Any, context: Any = None) -> Any:
        """Find the share that the networks give to each column, in each row.

        Parameters
        ----------
        X, context
            As in `predict`.

        Returns
        -------
        DataFrame, Arrow table or ndarray
            Of the same kind and shape as `X`, with its column names. Each row sums to 1.

        Examples
        --------
        >>> import pandas as pd
        >>> X = pd.DataFrame({"size": range(40), "colour": ["red", "blue"] * 20})
        >>> model = eg.GRNRegressor(max_epochs=5).fit(X, X["size"])
        >>> list(model.selection_weights(X))
        ['size', 'colour']
        """
        weights = self._apply("selection_weights", X, context)
        return as_frame_like(X, weights, self._input_names())

    @property
    def feature_importances_(self) -> Array:
        """How far the predictions move when each column is shuffled. They sum to 1."""
        importances: Array = self._fitted().feature_importances()
        if importances.size == 0:
            raise AttributeError("release 0.1 kept no importances: fit this model again")
        return importances

    @property
    def is_categorical_(self) -> Any:
        """For each column, whether the fit read it as categories, and not as numbers."""
        return np.array(self._fitted().categorical())

    @property
    def history_(self) -> dict[str, Array]:
        """The "loss" and "validation_loss" of each epoch, averaged over the networks."""
        history = self._fitted().history()
        return {name: np.array(history[name]) for name in ("loss", "validation_loss")}

    @property
    def best_epoch_(self) -> int:
        """The epoch, from 0, whose weights were kept."""
        return int(self._fitted().history()["best_epoch"])

    @property
    def n_features_in_(self) -> int:
        """The number of columns."""
        return len(self._fitted().categorical())

    def _input_names(self) -> list[str]:
        return list(self._fitted().schema()["input_names"])

    def _train(
        self,
        fit: Callable[..., Any],
        X: Any,
        targets: Any,
        context: Any,
        sample_weight: Any,
        options: Record,
        schema: Record,
    ) -> Any:
        """Call a C++ model's `fit`, with `options` and `schema` beside those that both share."""
        table = read_table(X, type(self).__name__)
        weights = None if sample_weight is None else as_weights(sample_weight, len(targets))
        rows = None if context is None else as_rows(as_floats(context, "context"), "context")
        schema = schema | {"input_names": column_names(X), "context_names": column_names(context)}
        options = self._options() | options
        epochs = self.max_epochs if isinstance(self.max_epochs, int) else 0
        with progress_bar(options.pop("progress"), epochs, "epoch") as on_epoch:
            return fit(options, table, targets, rows, weights, schema, on_epoch)

    def _apply(self, method: str, X: Any, context: Any) -> Array:
        native = self._fitted()
        schema = native.schema()
        table = read_table(X, type(self).__name__, schema["input_names"], native.categorical())
        if context is not None:
            context = as_rows(as_columns(context, "context", schema["context_names"]), "context")
        result: Array = getattr(native, method)(table, context, self.n_threads)
        return result

    def _require_target(self, y: Any) -> None:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def as_rows(array: Array, name: str) -> Array:
    """`array`, which must have a number or a row of numbers for each sample."""
    if array.ndim not in (1, 2):
        raise ValueError(
            f"{name} must have shape (samples,) or (samples, columns), got {array.shape}"
        )
    return array
