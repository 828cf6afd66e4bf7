"""Classification of a table's rows, by variable selection and gated residual networks."""

from __future__ import annotations

import functools
import sys
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Array
from ._labels import Classifier, accuracy, class_weight_options, number_labels, portable_labels
from ._table_model import TableModel

if TYPE_CHECKING:
    from typing_extensions import Self

    from ._parameters import Record


@dataclass(eq=False, repr=False)
class GRNClassifier(TableModel, Classifier):
    """Gives each row of a table one of two or more labels, with probabilities.

    It is the network of `GRNRegressor` under a softmax, trained on the cross entropy. It takes the
    same tables, and has the same attributes.

    Parameters
    ----------
    class_weight
        A weight for each label, 1 if left out; or "balanced" to give all classes the same total.
    hidden_size, n_blocks, dropout, norm, embedding_size, n_bins, n_networks
        The networks, as in `GRNRegressor`.
    max_epochs, batch_size, learning_rate, weight_decay, max_grad_norm, validation_fraction
        Their training, as in `GRNRegressor`.
    patience, standardize, dtype, n_threads, random_state, progress
        As in `GRNRegressor`.

    Attributes
    ----------
    classes_
        The labels, in the order of `predict_proba`'s columns.

    Examples
    --------
    >>> rows = [[age, job] for age in range(20, 70) for job in ("clerk", "nurse", None)]
    >>> labels = ["senior" if age > 45 else "junior" for age, _ in rows]
    >>> model = eg.GRNClassifier(random_state=0).fit(rows, labels)
    >>> model.predict([[25, "nurse"], [60, "pilot"]]).tolist()
    ['junior', 'senior']
    """

    class_weight: Mapping[Any, float] | Literal["balanced"] | None = field(
        default=None,  # `fit` and `_from_file` convert it, as they know the classes' order
        kw_only=True,
        metadata={"encode": lambda _: [], "decode": lambda _: None},
    )

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, context: Any = None) -> Self:
        """Learn a label for each row.

        Parameters
        ----------
        X
            A pandas, Polars or Arrow table, an array, or a list of rows.
        y
            A label for each sample, of any hashable type.
        sample_weight
            How much each sample counts. By default they count equally.
        context
            Numbers for each sample, which steer the selection and feed every block.

        Returns
        -------
        self

        Examples
        --------
        >>> X = np.random.default_rng(0).normal(size=(50, 3))
        >>> eg.GRNClassifier(max_epochs=5).fit(X, X[:, 0] > 0).classes_
        array([False,  True])
        """
        self._require_target(y)
        classes, indices = number_labels(y)
        _check_labels(y, classes)
        fit = functools.partial(_core.GRNClassifier.fit, portable_labels(classes))
        options = class_weight_options(self.class_weight, list(classes))
        native = self._train(fit, X, indices, context, sample_weight, options, {})
        self.classes_, self._native = classes, native
        return self

    def predict_proba(self, X: Any, context: Any = None) -> Array:
        """Find the probability of each class, for each row.

        Parameters
        ----------
        X
            The columns of the fit. Those of a table with names may be in any order.
        context
            Needed if the fit had one.

        Returns
        -------
        ndarray
            With a column for each of `classes_`.

        Examples
        --------
        >>> X = np.random.default_rng(0).normal(size=(50, 3))
        >>> eg.GRNClassifier(max_epochs=5).fit(X, X.argmax(1)).predict_proba(X).shape
        (50, 3)
        """
        return self._apply("predict_proba", X, context)

    def predict(self, X: Any, context: Any = None) -> NDArray[Any]:
        """Find each row's most likely label.

        Parameters
        ----------
        X, context
            As in `predict_proba`.

        Returns
        -------
        ndarray

        Examples
        --------
        >>> model = eg.GRNClassifier(random_state=0).fit([["cat"], ["hen"]] * 20, [4, 2] * 20)
        >>> model.predict([["hen"]])
        array([2])
        """
        best = self.predict_proba(X, context).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, context: Any = None) -> float:
        """Measure the accuracy: the share of rows that get their true label.

        Parameters
        ----------
        X, y, sample_weight, context
            As in `fit`.

        Returns
        -------
        float

        Examples
        --------
        >>> model = eg.GRNClassifier(random_state=0).fit([["cat"], ["hen"]] * 20, [4, 2] * 20)
        >>> model.score([["cat"], ["hen"]], [4, 4])
        0.5
        """
        return accuracy(y, self.predict(X, context), sample_weight)

    @classmethod
    def _from_file(cls, record: Record) -> Self:
        model = super()._from_file(record)
        model._restore_classes(record, model._native.class_count())
        return model


def _check_labels(y: Any, classes: NDArray[Any]) -> None:
    """Refuse a target that is meant for regression, and warn of a column as scikit-learn does."""
    if (
        classes.dtype.kind == "f"
        and not (np.isfinite(classes) & (classes.round() == classes)).all()
    ):
        raise ValueError(
            "Unknown label type: y is continuous. GRNRegressor predicts numbers; "
            "to take these as labels, make them text"
        )
    exceptions = sys.modules.get("sklearn.exceptions")
    if exceptions and hasattr(y, "__array__") and np.asarray(y).ndim == 2:
        message = "A column-vector y was passed when a 1d array was expected"
        warnings.warn(message, exceptions.DataConversionWarning, stacklevel=3)
