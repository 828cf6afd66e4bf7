"""Classification of whole sequences."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Array, as_floats
from ._parameters import Record
from ._reservoir_model import ReservoirModel
from ._series import as_batch
from ._slots import SLOT
from .drivers import RNN, Driver
from .errors import FormatError
from .initializers import Slot, scaled_rand

if TYPE_CHECKING:
    import os

    from typing_extensions import Self


@dataclass(repr=False, eq=False, kw_only=True)
class ESNClassifier(ReservoirModel):
    """Gives each sequence a label: ridge from its pooled states to one-hot classes.

    Sequences are a list of arrays of any lengths, a 3-D array `(sequences, steps, features)`, or
    a 2-D array `(sequences, steps)`. The reservoir's parameters are those of `ESN`, but
    `standardize` gives the inputs a total variance of 1, however many there are.

    Parameters
    ----------
    pooling
        Whether a sequence is its features' mean over time, or their last step.
    bidirectional
        Also run each sequence backwards, which doubles the features.
    reg
        The ridge penalty, or "auto" to cross-validate it.
    """

    reservoir_driver: Driver | Sequence[Driver] = field(default_factory=lambda: RNN("tanh", 0.5))
    input_layer: Slot = field(default_factory=lambda: scaled_rand(0.35), metadata=SLOT)
    pooling: Literal["mean", "last"] = "mean"
    bidirectional: bool = False
    reg: float | Literal["auto"] = "auto"

    _estimator_type: ClassVar[str] = "classifier"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn a label for each sequence. Labels may be of any hashable type."""
        sequences = self._sequences(X, None)
        classes, indices = _number_labels(y)
        weights = None if sample_weight is None else as_floats(sample_weight, "sample_weight")
        schema = {"input_names": list(sequences.names)}
        labels = classes.tolist()
        portable = classes.dtype.kind in "biufU" and not any(
            type(x) is int and x >= 2**63 for x in labels
        )
        native = _core.ESNClassifier.fit(
            self._options(),
            sequences.arrays,
            indices,
            weights,
            schema,
            labels if portable else None,
        )
        self.classes_, self._native = classes, native
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Each sequence's most likely label."""
        best = self._apply("decision_function", X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_proba(self, X: Any) -> Array:
        """Probabilities of `classes_`: a softmax of the scores, calibrated on held-out ones."""
        return self._apply("predict_proba", X)

    def decision_function(self, X: Any) -> Array:
        """The ridge scores; for two classes, the second's lead over the first."""
        scores = self._apply("decision_function", X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def transform(self, X: Any) -> Array:
        """Each sequence's pooled features."""
        return self._apply("transform", X)

    def score(self, X: Any, y: Any) -> float:
        """The share of sequences that get their label."""
        predicted, labels = self.predict(X), _as_labels(y)
        if len(labels) != len(predicted):
            raise ValueError(f"X has {len(predicted)} sequences, but y has {len(labels)} labels")
        return float(np.mean([a == b for a, b in zip(predicted, labels, strict=True)]))

    def save(self, path: str | os.PathLike[str]) -> None:
        if self._fitted().labels() is None:
            raise ValueError(
                "a model file holds labels that are all numbers or all strings: "
                "use such labels, or pickle the model"
            )
        super().save(path)

    @property
    def n_features_in_(self) -> int:
        return int(self._fitted().inputs())

    def _input_names(self) -> list[str]:
        return list(self._fitted().input_names())

    def _apply(self, method: str, X: Any) -> Array:
        sequences = self._sequences(X, self._input_names())
        return np.asarray(getattr(self._fitted(), method)(sequences.arrays, self.n_threads))

    @staticmethod
    def _sequences(X: Any, names: list[str] | None) -> Any:
        sequences = as_batch(X, "X", names, many=True)
        one_column = getattr(X, "shape", ())[1:] == (1,)
        if one_column or not sequences.many:
            raise ValueError("X must hold many sequences; put a single one in a list")
        return sequences

    @classmethod
    def _from_file(cls, record: Record) -> Self:
        model = super()._from_file(record)
        labels = record["labels"]
        model.classes_ = (
            np.arange(record["classes"]) if labels is None else np.array(labels, object)
        )
        if model.classes_.shape != (record["classes"],):
            raise FormatError("the file's labels do not fit its classes")
        model.classes_ = _as_labels(model.classes_)
        return model


def _as_labels(y: Any) -> NDArray[Any]:
    """A vector of labels, of a plain dtype if they are all of one plain type."""
    if y is None:
        raise ValueError("y is None; expected a label for each sequence")
    if hasattr(y, "__array__"):
        array = np.asarray(y)
        y = array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array
        if y.ndim != 1:
            raise ValueError(f"y must have one label for each sequence, got shape {y.shape}")
        if y.dtype != object:
            return np.asarray(y)
    if len({type(label) for label in y}) == 1 and np.isscalar(y[0]):
        return np.array(list(y))
    return np.fromiter(y, object, len(y))


def _number_labels(y: Any) -> tuple[NDArray[Any], list[int]]:
    """The classes, sorted if they can be, and each label's place among them."""
    labels = _as_labels(y)
    first_seen: dict[Any, int] = {}
    for position, label in enumerate(labels):
        if label is None or not isinstance(same := label == label, bool | np.bool_) or not same:
            raise ValueError(f"y has no label for sequence {position}")
        first_seen.setdefault(label, position)
    try:
        order = sorted(first_seen)
    except TypeError:
        order = list(first_seen)
    index = {label: k for k, label in enumerate(order)}
    return labels[[first_seen[label] for label in order]], [index[label] for label in labels]
