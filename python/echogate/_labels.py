"""What classifiers share: labels of any hashable type, class weights, and accuracy."""

import os
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ._arrays import as_weights
from ._model import Model
from ._parameters import Record, to_record
from .errors import FormatError


class Classifier(Model):
    """Base of models whose `predict` gives each sample a label."""

    _estimator_type: ClassVar[str] = "classifier"
    classes_: NDArray[Any]
    class_weight: Any

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Measure the accuracy: the share of samples that get their true label.

        Parameters
        ----------
        X
            Samples, as `predict` takes them.
        y
            The true label of each.
        sample_weight
            How much each counts. By default they count equally.

        Returns
        -------
        float
            From 0 to 1.

        Examples
        --------
        >>> waves = [np.sin(rate * np.arange(40)) for rate in (0.2, 0.21, 0.9, 0.91)]
        >>> model = eg.ESNClassifier(32, random_state=0).fit(waves, ["a", "a", "b", "b"])
        >>> model.score(waves, ["a", "a", "b", "a"], sample_weight=[1, 1, 1, 7])
        0.3
        """
        return accuracy(y, self.predict(X), sample_weight)  # type: ignore[attr-defined]

    def save(self, path: str | os.PathLike[str]) -> None:
        if self._fitted().labels() is None:
            raise ValueError(
                "a model file holds labels that are all numbers or all strings: "
                "use such labels, or pickle the model"
            )
        super().save(path)

    def _restore_classes(self, record: Record, count: int) -> None:
        """Take `classes_` and `class_weight` from a file's record, which has `count` classes."""
        labels = record.get("labels")
        classes = np.arange(count) if labels is None else np.array(labels, object)
        if classes.shape != (count,):
            raise FormatError("the file's labels do not fit its classes")
        self.classes_ = as_labels(classes)
        if weights := record["options"].get("class_weight"):
            self.class_weight = dict(zip(self.classes_.tolist(), weights, strict=True))
        elif record["options"].get("balanced"):
            self.class_weight = "balanced"


def portable_labels(classes: NDArray[Any]) -> list[Any] | None:
    """The classes as a model file holds them, or None if it cannot."""
    labels: list[Any] = classes.tolist()
    too_large = any(type(label) is int and label >= 2**63 for label in labels)
    return labels if classes.dtype.kind in "biufU" and not too_large else None


def accuracy(y: Any, predicted: NDArray[Any], sample_weight: Any) -> float:
    """The weighted share of the labels `y` that were `predicted`."""
    labels = as_labels(y)
    if len(labels) != len(predicted):
        raise ValueError(f"X has {len(predicted)} samples, but y has {len(labels)} labels")
    weights = as_weights(sample_weight, len(labels))
    if not weights.any():
        raise ValueError("sample_weight is zero for every sample")
    return float(np.average([a == b for a, b in zip(predicted, labels, strict=True)], 0, weights))


def class_weight_options(class_weight: Any, classes: list[Any]) -> Record:
    """`class_weight` as C++ takes it: a flag, and weights in the order of the classes."""
    if class_weight is None or (isinstance(class_weight, str) and class_weight == "balanced"):
        return {"balanced": class_weight is not None}
    if not isinstance(class_weight, Mapping):
        raise ValueError(
            f'class_weight must be None, "balanced" or a dict by label, got {class_weight!r}'
        )
    # As in scikit-learn, a label may be absent, say from one fold, if all those present are named.
    unknown = [label for label in class_weight if label not in set(classes)]
    if unknown and not all(label in class_weight for label in classes):
        raise ValueError(f"class_weight names {unknown}, which y does not hold")
    return {"class_weight": to_record([class_weight.get(label, 1) for label in classes])}


def as_labels(y: Any) -> NDArray[Any]:
    """A vector of labels, of a plain dtype if they are all of one plain type."""
    if y is None:
        raise ValueError("y is None; expected a label for each sample")
    if hasattr(y, "__array__"):
        array = np.asarray(y)
        y = array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array
        if y.ndim != 1:
            raise ValueError(f"y must have one label for each sample, got shape {y.shape}")
        if y.dtype != object:
            return np.asarray(y)
    if len({type(label) for label in y}) == 1 and np.isscalar(y[0]):
        return np.array(list(y))
    return np.fromiter(y, object, len(y))


def number_labels(y: Any) -> tuple[NDArray[Any], list[int]]:
    """The classes, sorted if they can be, and each label's place among them."""
    labels = as_labels(y)
    first_seen: dict[Any, int] = {}
    for position, label in enumerate(labels):
        if label is None or not isinstance(same := label == label, bool | np.bool_) or not same:
            raise ValueError(f"y has no label for sample {position}")
        first_seen.setdefault(label, position)
    try:
        order = sorted(first_seen)
    except TypeError:
        order = list(first_seen)
    index = {label: k for k, label in enumerate(order)}
    return labels[[first_seen[label] for label in order]], [index[label] for label in labels]
