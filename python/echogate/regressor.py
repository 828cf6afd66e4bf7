"""Regression on tables, by variable selection and gated residual networks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from . import _core
from ._arrays import Array, as_columns, as_floats, column_names
from ._parameters import to_record
from ._table_model import TableModel, as_rows
from .metrics import r2

if TYPE_CHECKING:
    from typing_extensions import Self

_QUANTILES = {
    "encode": lambda levels: [] if levels is None else to_record(levels),
    "decode": lambda levels: levels[0] if len(levels) == 1 else levels or None,
}


@dataclass(eq=False, repr=False)
class GRNRegressor(TableModel):
    """Predicts numbers from the rows of a table: numbers, categories, text and gaps.

    Each column becomes a learned vector. A variable selection network weighs the vectors, and
    gated residual networks take their sum to the prediction. Training runs in C++.

    Parameters
    ----------
    hidden_size, n_blocks, norm
        The width, the number and the norm of the networks that follow the selection.
    dropout
        The share of values dropped in training, in every gated residual network.
    loss
        "squared" learns the mean, "absolute" the median, and "quantile" the `quantiles`.
    quantiles
        One level, or several that increase. Several add a last axis to predictions, along which
        they never cross. Each is calibrated on the held-out rows.
    embedding_size
        The width of each column's vector.
    n_bins
        The most pieces in the piecewise-linear code of a column of numbers. More can follow
        sharper steps, and need more rows.
    n_networks
        How many networks are trained and averaged. Each holds out other rows.
    max_epochs, batch_size, learning_rate, weight_decay, max_grad_norm
        Of AdamW. The rate is the peak of a schedule that rises and then falls over `max_epochs`.
    validation_fraction
        The share of rows that each network holds out. The epoch that does best on them is kept.
    patience
        After this many epochs without a better held-out loss, the rate is brought down over a
        quarter as many more, and training stops. None runs every epoch.
    standardize
        Centre and scale inputs, context and targets inside the model.
    dtype, n_threads, random_state
        The networks' precision, the most threads to use, and the seed.
    progress
        Whether to show a bar. "auto" shows one in long runs, if tqdm is installed.

    Attributes
    ----------
    feature_importances_
        How much the predictions depend on each column. They sum to 1.
    is_categorical_
        Which columns were read as categories.
    history_
        "loss" and "validation_loss" for each epoch, in standardised units.
    best_epoch_
        The epoch, from 0, whose weights were kept.

    Examples
    --------
    >>> rows = [[size, colour] for size in range(50) for colour in ("red", "blue")]
    >>> prices = [size + 20 * (colour == "red") for size, colour in rows]
    >>> model = eg.GRNRegressor(random_state=0).fit(rows, prices)
    >>> model.predict([[10, "red"], [10, "blue"]]).round(-1)
    array([30., 10.])
    """

    loss: Literal["squared", "absolute", "quantile"] = "squared"
    quantiles: float | Sequence[float] | None = field(default=None, metadata=_QUANTILES)

    def fit(self, X: Any, y: Any, context: Any = None, *, sample_weight: Any = None) -> Self:
        """Learn `y` from `X`.

        Parameters
        ----------
        X
            A pandas, Polars or Arrow table, an array, or a list of rows.
        y
            A number, or a row of numbers, for each sample.
        context
            Numbers for each sample, which steer the selection and feed every block.
        sample_weight
            How much each sample counts. By default they count equally.

        Returns
        -------
        self

        Examples
        --------
        >>> X = np.random.default_rng(0).normal(size=(50, 3))
        >>> eg.GRNRegressor(max_epochs=5).fit(X, X[:, 0]).n_features_in_
        3
        """
        self._require_target(y)
        targets = as_rows(as_floats(y, "y"), "y")
        schema = {"output_names": column_names(y), "flat_output": targets.ndim == 1}
        fit = _core.GRNRegressor.fit
        self._native = self._train(fit, X, targets, context, sample_weight, {}, schema)
        return self

    def predict(self, X: Any, context: Any = None) -> Array:
        """Predict the target of each row.

        Parameters
        ----------
        X
            The columns of the fit. Those of a table with names may be in any order.
        context
            Needed if the fit had one.

        Returns
        -------
        ndarray
            In the shape of `y`, with a last axis more if there are several quantiles.

        Examples
        --------
        >>> X = np.random.default_rng(0).normal(size=(50, 3))
        >>> bands = eg.GRNRegressor(loss="quantile", quantiles=[0.1, 0.9], max_epochs=5)
        >>> bands.fit(X, X[:, 0]).predict(X).shape
        (50, 2)
        """
        predicted = self._apply("predict", X, context)
        levels = len(self._native.quantiles())
        flat = self._native.schema()["flat_output"]
        shape = ([] if flat else [-1]) + ([levels] if levels > 1 else [])
        return predicted.reshape(len(predicted), *shape)

    def score(self, X: Any, y: Any, context: Any = None, *, sample_weight: Any = None) -> float:
        """Measure R squared. Of several quantiles, it scores the one nearest the median.

        Parameters
        ----------
        X, y, context, sample_weight
            As in `fit`.

        Returns
        -------
        float

        Examples
        --------
        >>> X = np.random.default_rng(0).normal(size=(100, 2))
        >>> eg.GRNRegressor(random_state=0).fit(X, X[:, 0]).score(X, X[:, 0]) > 0.95
        True
        """
        predicted = self.predict(X, context)
        levels = np.array(self._native.quantiles())
        if len(levels) > 1:
            predicted = predicted[..., np.argmin(abs(levels - 0.5))]
        truth = as_columns(y, "y", self._native.schema()["output_names"])
        return r2(truth, predicted, sample_weight)
