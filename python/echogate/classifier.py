"""Classification of whole sequences."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._arrays import Array, as_floats
from ._estimator import Transformer
from ._labels import Classifier, class_weight_options, number_labels, portable_labels
from ._parameters import DTYPE, SEED, Record, from_record, to_record
from ._series import Batch, as_batch
from ._slots import SLOT
from .drivers import RNN, Driver
from .features import FeatureStage, StandardStates
from .initializers import Slot, rand_sparse, scaled_rand

if TYPE_CHECKING:
    from typing_extensions import Self

Auto = Literal["auto"]

#: What "auto" stands for under mean or last pooling, where a nested parameter needs an object.
_PLAIN_RESERVOIR = {
    "reservoir_driver": RNN("tanh", 0.5),
    "reservoir": rand_sparse(0.8),
    "input_layer": scaled_rand(0.35),
    "bias": scaled_rand(0.6),
}


def _is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def _or_auto(
    encode: Callable[[Any], Any] = to_record,
    decode: Callable[[Any], Any] = from_record,
    empty: tuple[()] | None = (),
) -> Record:
    """Field metadata for an option that C++ leaves `empty` for "auto"."""

    def encode_given(value: Any) -> Any:
        record = encode(value)
        if record == []:
            raise ValueError('got an empty list; "auto" leaves the choice to the library')
        return record

    return {
        "encode": lambda value: to_record(empty) if _is_auto(value) else encode_given(value),
        "decode": lambda record: "auto" if record in (None, []) else decode(record),
    }


_SLOT_OR_AUTO = _or_auto(SLOT["encode"], SLOT["decode"])


def _encode_stages(stages: Any) -> Any:
    return to_record(stages) or to_record(StandardStates())


@dataclass(repr=False, eq=False)
class ESNClassifier(Classifier, Transformer):
    """Gives each sequence a label.

    Reservoirs run over the sequence, their states are pooled over time into a row of features, and
    ridge regression gives each class a score from that row.

    Sequences are a list of arrays of any lengths, a 3-D array `(sequences, steps, channels)`, or
    a 2-D array `(sequences, steps)`. NaN at a sequence's ends is padding, and inside it a gap.

    Parameters
    ----------
    res_size
        The total number of units. Under threshold pooling, "auto" is 2,048, or fewer for a large
        collection. Otherwise it is 300.
    reservoir_driver, reservoir, input_layer, bias, states_type, wiring
        As in `ESN`. They apply to mean and last pooling.
    pooling
        "thresholds" runs many dilated reservoirs, and keeps how their units pass thresholds.
        "mean" and "last" run one reservoir, and keep its features' mean or last step. "auto" is
        "mean" if a driver, weights, stages or layers are given, and else "thresholds".
    bidirectional
        Also run each sequence backwards, which doubles the features.
    reg
        The ridge penalty, or "auto" to cross-validate it.
    class_weight
        A weight for each label, 1 if left out; or "balanced" to give all classes the same total.
    channels_first
        Whether sequences are `(channels, steps)`, as in aeon and sktime.
    standardize
        Centre the channels, and give them a total variance of 1.
    dtype
        The states' precision. "auto" is float32 under threshold pooling, and else float64.
    n_threads, random_state
        As in `ESN`.

    Examples
    --------
    >>> waves = [np.sin(rate * np.arange(40)) for rate in (0.2, 0.21, 0.9, 0.91)]
    >>> model = eg.ESNClassifier(32, random_state=0).fit(waves, ["slow"] * 2 + ["fast"] * 2)
    >>> model.predict([np.sin(0.9 * np.arange(50) + 1)]).tolist()
    ['fast']
    """

    res_size: int | Sequence[int] | Auto = field(default="auto", metadata=_or_auto())
    _: KW_ONLY
    reservoir_driver: Driver | Sequence[Driver] | Auto = field(default="auto", metadata=_or_auto())
    reservoir: Slot | Auto = field(default="auto", metadata=_SLOT_OR_AUTO)
    input_layer: Slot | Auto = field(default="auto", metadata=_SLOT_OR_AUTO)
    bias: Slot | Auto = field(default="auto", metadata=_SLOT_OR_AUTO)
    states_type: FeatureStage | Sequence[FeatureStage] | Auto = field(
        default="auto", metadata=_or_auto(_encode_stages)
    )
    wiring: Literal["deep", "parallel"] = "deep"
    pooling: Literal["auto", "thresholds", "mean", "last"] = "auto"
    bidirectional: bool = False
    reg: float | Auto = "auto"
    class_weight: Mapping[Any, float] | Literal["balanced"] | None = field(
        default=None,  # `fit` and `_from_file` convert it, as they know the classes' order
        metadata={"encode": lambda _: [], "decode": lambda _: None},
    )
    channels_first: bool = False
    standardize: bool = True
    dtype: DTypeLike = field(default="auto", metadata=_or_auto(DTYPE["encode"], empty=None))
    n_threads: int | None = None
    random_state: int | np.random.Generator | None = field(default=None, metadata=SEED)

    def set_params(self, **params: Any) -> Self:
        """Change arguments. They take effect at the next `fit`.

        Parameters
        ----------
        **params
            New values by name. A nested name, such as `reservoir__radius`, first replaces an "auto"
            by the plain reservoir's default, so `pooling="auto"` then means "mean".

        Returns
        -------
        self
            This classifier, changed in place.

        Examples
        --------
        >>> eg.ESNClassifier().set_params(reservoir__radius=0.5)
        ESNClassifier(reservoir=rand_sparse(radius=0.5))
        """
        for name, plain in _PLAIN_RESERVOIR.items():
            nested = any(key.startswith(f"{name}__") for key in params)
            if nested and _is_auto(params.get(name, getattr(self, name))):
                params[name] = copy.copy(plain)
        return super().set_params(**params)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn a label for each sequence.

        Parameters
        ----------
        X
            The sequences.
        y
            A label for each, of any hashable type.
        sample_weight
            A weight for each, which multiplies its class's weight.

        Returns
        -------
        self
            This classifier, fitted.

        Examples
        --------
        >>> waves = [np.sin(rate * np.arange(40)) for rate in (0.2, 0.21, 0.9, 0.91)]
        >>> model = eg.ESNClassifier(32, random_state=0).fit(waves, ["slow"] * 2 + ["fast"] * 2)
        >>> model.classes_.tolist()
        ['fast', 'slow']
        """
        sequences = _read_sequences(X, None, self.channels_first)
        classes, indices = number_labels(y)
        weights = None if sample_weight is None else as_floats(sample_weight, "sample_weight")
        schema = {"input_names": list(sequences.names)}
        native = _core.ESNClassifier.fit(
            self._options() | class_weight_options(self.class_weight, list(classes)),
            sequences.arrays,
            indices,
            weights,
            schema,
            portable_labels(classes),
        )
        self.classes_, self._native = classes, native
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Give each sequence its most likely label.

        Parameters
        ----------
        X
            Sequences of any lengths, with the channels of the training data.

        Returns
        -------
        ndarray
            One of `classes_` for each sequence.

        Examples
        --------
        >>> waves = [np.sin(rate * np.arange(40)) for rate in (0.2, 0.21, 0.9, 0.91)]
        >>> model = eg.ESNClassifier(32, random_state=0).fit(waves, ["slow"] * 2 + ["fast"] * 2)
        >>> model.predict(waves[1:3]).tolist()
        ['slow', 'fast']
        """
        best = self._apply("decision_function", X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def predict_proba(self, X: Any) -> Array:
        """Estimate the probability of each class.

        It is a softmax of the ridge scores, calibrated on held-out sequences. By default the
        probabilities fade to even odds on sequences unlike the training ones.

        Parameters
        ----------
        X
            As in `predict`.

        Returns
        -------
        ndarray
            `(sequences, classes)`, in the order of `classes_`.

        Examples
        --------
        >>> waves = [np.sin(rate * np.arange(40)) for rate in (0.2, 0.21, 0.9, 0.91)]
        >>> model = eg.ESNClassifier(32, random_state=0).fit(waves, ["slow"] * 2 + ["fast"] * 2)
        >>> model.predict_proba(waves).argmax(axis=1).tolist()
        [1, 1, 0, 0]
        """
        return self._apply("predict_proba", X)

    def decision_function(self, X: Any) -> Array:
        """Return the ridge scores, of which the highest gives the label.

        Parameters
        ----------
        X
            As in `predict`.

        Returns
        -------
        ndarray
            `(sequences, classes)`. For two classes it is a vector: the second's lead over the
            first.

        Examples
        --------
        >>> waves = [np.sin(rate * np.arange(40)) for rate in (0.2, 0.21, 0.9, 0.91)]
        >>> model = eg.ESNClassifier(32, random_state=0).fit(waves, ["slow"] * 2 + ["fast"] * 2)
        >>> (model.decision_function(waves) > 0).tolist()
        [True, True, False, False]
        """
        scores = self._apply("decision_function", X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def transform(self, X: Any) -> Any:
        """Return the pooled features that ridge sees, for a classifier of your own.

        Parameters
        ----------
        X
            As in `predict`.

        Returns
        -------
        ndarray
            `(sequences, features)`. `set_output` makes it a data frame.

        Examples
        --------
        >>> waves = [np.sin(rate * np.arange(40)) for rate in (0.2, 0.21, 0.9, 0.91)]
        >>> model = eg.ESNClassifier(32, random_state=0).fit(waves, ["slow"] * 2 + ["fast"] * 2)
        >>> model.transform(waves).shape
        (4, 160)
        """
        return self._as_output(self._apply("transform", X), X)

    @property
    def n_features_in_(self) -> int:
        """The number of channels."""
        return int(self._fitted().inputs())

    def _input_names(self) -> list[str]:
        return list(self._fitted().input_names())

    def _transformed_width(self) -> int:
        shape = (2, self.n_features_in_)
        sequence = np.zeros(shape[::-1] if self._fitted().channels_first() else shape)
        return int(self._apply("transform", [sequence]).shape[1])

    def _apply(self, method: str, X: Any) -> Array:
        native = self._fitted()
        sequences = _read_sequences(X, self._input_names(), native.channels_first())
        return np.asarray(getattr(native, method)(sequences.arrays, self.n_threads))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags

    @classmethod
    def _from_file(cls, record: Record) -> Self:
        model = super()._from_file(record)
        model._restore_classes(record, record["classes"])
        if not record["options"].get("states_type") and "dilated" not in record:  # release 0.1's
            model.states_type = StandardStates()
        return model


def _read_sequences(X: Any, names: list[str] | None, channels_first: bool) -> Batch:
    # With channels first, a frame's columns are steps, whose names mean nothing.
    sequences = as_batch(X, "X", [] if channels_first else names, many=True)
    one_column = getattr(X, "shape", ())[1:] == (1,)
    if one_column or not sequences.many:
        raise ValueError("X must hold many sequences; put a single one in a list")
    if channels_first and isinstance(sequences.arrays, list):
        return Batch([np.atleast_2d(sequence) for sequence in sequences.arrays])
    return sequences
