"""What all models share: a compiled counterpart, and the model file."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, ClassVar

from . import _core
from ._estimator import Estimator, not_fitted
from ._parameters import KINDS, Parameters, Record
from ._slots import with_own_functions, with_wrapped_functions
from .errors import FormatError

if TYPE_CHECKING:
    from typing_extensions import Self


class Persistent(Parameters):
    """A dataclass of options with a C++ counterpart, which files and pickles hold."""

    _native: Any = None

    #: What the parameters that were added since release 0.1 are in its files and pickles.
    _in_release_0_1: ClassVar[Record] = {}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file that `echogate.load` and C++ both read.

        Parameters
        ----------
        path
            The file, which is replaced whole or not at all.

        Examples
        --------
        >>> eg.Linear(3, 2).save("linear.echogate")
        """
        _core.write_model_file(path, self._fitted().to_record())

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
        """Pickles the C++ model as plain data, so that a CPU of any level can open it."""
        state = vars(self).copy()
        if (native := state.pop("_native", None)) is not None:
            state["_record"] = type(native).__name__, with_own_functions(native.to_record())
        return state

    def __setstate__(self, state: Record) -> None:
        vars(self).update(self._in_release_0_1 | state)
        if saved := vars(self).pop("_record", None):
            vars(self)["_native"] = _core.unpickle(saved[0], with_wrapped_functions(saved[1]))


class Model(Persistent, Estimator):
    """An estimator that holds, once fitted, the C++ model of the same name.

    `fit` builds a new C++ model and assigns `_native` last, so that a failed fit leaves the
    earlier one intact, and other threads never see half of one.
    """

    def __sklearn_is_fitted__(self) -> bool:
        return self._native is not None


def load(path: str | os.PathLike[str], **functions: Any) -> Any:
    """Read a model that `save` wrote, from Python or C++.

    Parameters
    ----------
    path
        The file.
    **functions
        A file holds no code, so a hybrid ESN needs its `physical_model=` again.

    Returns
    -------
    object
        A model or a layer, of the class that was saved.

    Examples
    --------
    >>> eg.ESN(30, tune=False).fit(np.sin(np.arange(100))).save("wave.echogate")
    >>> eg.load("wave.echogate").res_size
    30
    """
    record = _core.read_model_file(path)
    kind = record.get("kind") if isinstance(record, dict) else None
    model_type = KINDS.get(str(kind))
    if model_type is None or not issubclass(model_type, Persistent):
        raise FormatError(f"the file holds a model of unknown kind {kind!r}")
    return model_type._from_file(record, **functions)
