"""What all models share: a compiled counterpart, and the model file."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._parameters import KINDS, Parameters, Record
from ._slots import with_own_functions, with_wrapped_functions
from .errors import FormatError, NotFittedError

if TYPE_CHECKING:
    from typing_extensions import Self


class Model(Parameters):
    """A dataclass of options, and once fitted the C++ model of the same name.

    `fit` builds a new C++ model and assigns `_native` last, so that a failed fit leaves the
    earlier one intact, and other threads never see half of one.
    """

    _native: Any = None
    _estimator_type: ClassVar[str] = "regressor"

    #: What the parameters that were added since release 0.1 are in its files and pickles.
    _in_release_0_1: ClassVar[Record] = {}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a file that `echogate.load` and C++ both read."""
        _core.write_model_file(path, self._fitted().to_record())

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        """The columns of the data frame that the model was fitted on."""
        if not (names := self._input_names()):
            raise AttributeError("this model was fitted on data without column names")
        return np.array(names, dtype=object)

    def _input_names(self) -> list[str]:
        return []

    @classmethod
    def _from_file(cls, record: Record) -> Self:
        native = getattr(_core, cls.__name__).from_record(record)
        model = cls._from_options(cls._in_release_0_1 | record["options"])
        model._native = native
        return model

    def _fitted(self) -> Any:
        if self._native is None:
            raise not_fitted(type(self).__name__)
        return self._native

    def __copy__(self) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self))  # the C++ model is shared
        return other

    def __getstate__(self) -> Record:
        """The C++ model goes as its record, so that no compiled module is named."""
        state = vars(self).copy()
        if (native := state.pop("_native", None)) is not None:
            state["_record"] = type(native).__name__, with_own_functions(native.to_record())
        return state

    def __setstate__(self, state: Record) -> None:
        vars(self).update(self._in_release_0_1 | state)
        if saved := vars(self).pop("_record", None):
            vars(self)["_native"] = _core.unpickle(saved[0], with_wrapped_functions(saved[1]))

    def __sklearn_is_fitted__(self) -> bool:
        return self._native is not None

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags

        regressor = self._estimator_type == "regressor"
        return Tags(
            estimator_type=self._estimator_type,
            target_tags=TargetTags(required=True, multi_output=regressor),
            regressor_tags=RegressorTags() if regressor else None,
            classifier_tags=None if regressor else ClassifierTags(),
        )


def not_fitted(kind: str) -> NotFittedError:
    """An error that is scikit-learn's too, wherever a caller could be catching that one."""
    message = f"this {kind} is not fitted yet: call fit first"
    exceptions = sys.modules.get("sklearn.exceptions")
    if exceptions is None:
        return NotFittedError(message)
    members = {
        "__module__": NotFittedError.__module__,
        "__reduce__": lambda _: (not_fitted, (kind,)),
    }
    both = type("NotFittedError", (NotFittedError, exceptions.NotFittedError), members)
    error: NotFittedError = both(message)
    return error


def load(path: str | os.PathLike[str], **functions: Any) -> Any:
    """Read a model that `save` wrote, from Python or C++.

    A file holds no code, so a hybrid ESN needs its `physical_model=` again.
    """
    record = _core.read_model_file(path)
    kind = record.get("kind") if isinstance(record, dict) else None
    model_type = KINDS.get(str(kind))
    if model_type is None or not issubclass(model_type, Model):
        raise FormatError(f"the file holds a model of unknown kind {kind!r}")
    return model_type._from_file(record, **functions)
