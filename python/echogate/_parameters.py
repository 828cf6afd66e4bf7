"""Parameter objects: scikit-learn's `get_params` protocol, and their records for C++."""

from __future__ import annotations

import copy
import dataclasses
import functools
import inspect
import zlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ._peer_names import advice

if TYPE_CHECKING:
    from typing_extensions import Self

Record = dict[str, Any]

#: Every public subclass of Parameters, by the name that is its "kind" in C++ and in files.
KINDS: dict[str, type[Parameters]] = {}


@dataclasses.dataclass
class Adapter:
    """Base of the wrappers that adapt a user's function to the arguments that C++ passes."""

    function: Callable[..., Any]


class Parameters:
    """Base of every dataclass that only stores its arguments. C++ checks their values."""

    __dataclass_fields__: ClassVar[dict[str, dataclasses.Field[Any]]]
    _kind: ClassVar[str]  #: The class that C++ knows, which a user's class may derive from.

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("echogate."):
            KINDS[cls.__name__] = cls
            cls._kind = cls.__name__

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        """Python's own error for another library's keyword would not say what ours is."""
        names = getattr(cls, "__dataclass_fields__", {}).keys()
        for keyword in keywords.keys() - names:
            if (hint := advice(keyword, names)) and not _takes(cls.__init__, keyword):
                raise TypeError(f"{cls.__name__} has no parameter {keyword!r}: {hint}")
        return super().__new__(cls)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments.

        Parameters
        ----------
        deep
            Whether to add those of nested objects, such as `reservoir__radius`.

        Returns
        -------
        dict
            Each argument by name.

        Examples
        --------
        >>> eg.ESN(reservoir=eg.rand_sparse(0.5)).get_params()["reservoir__radius"]
        0.5
        """
        params = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        for name, value in list(params.items()):
            if deep and isinstance(value, Parameters):
                params |= {f"{name}__{key}": item for key, item in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change arguments. A model uses them from its next `fit`.

        Parameters
        ----------
        **params
            New values by name. A nested name, such as `reservoir__radius`, changes a copy of the
            nested object, since other models may share it.

        Returns
        -------
        self
            This object, changed in place.

        Examples
        --------
        >>> eg.ESN().set_params(res_size=50, reservoir__radius=0.5)
        ESN(res_size=50, reservoir=rand_sparse(radius=0.5))
        """
        names = self.get_params(deep=False)
        changed: dict[str, Any] = {}
        for key in sorted(params, key=lambda key: "__" in key):
            name, _, nested = key.partition("__")
            if name not in names:
                hint = advice(name, names) or f"it has {', '.join(names)}"
                raise ValueError(f"{type(self).__name__} has no parameter {name!r}: {hint}")
            owner = changed.get(name, names[name])
            changed[name] = _with_param(owner, name, nested, params[key]) if nested else params[key]
        vars(self).update(changed)
        return self

    def __repr__(self) -> str:
        shown = []
        for field in dataclasses.fields(self):
            factory = field.default_factory
            default = field.default if factory is dataclasses.MISSING else factory()
            text = repr(getattr(self, field.name))
            if text != repr(default):
                shown.append(f"{field.name}={text}")
        return f"{type(self).__name__}({', '.join(shown)})"

    def _options(self) -> Record:
        """The arguments as C++ reads them. A field's "encode" metadata converts it specially."""
        options = {}
        for name, encode in _encoders(self._kind):
            try:
                options[name] = encode(getattr(self, name))
            except (TypeError, ValueError) as error:
                raise type(error)(f"{name}: {error}") from None
        return options

    @classmethod
    def _from_options(cls, options: Record) -> Self:
        """The inverse of `_options`. A field's "decode" metadata converts it specially."""
        return cls(
            **{
                field.name: field.metadata.get("decode", from_record)(options[field.name])
                for field in dataclasses.fields(cls)
                if field.name in options
            }
        )


def _takes(function: Callable[..., Any], keyword: str) -> bool:
    """A user's subclass may have an `__init__` with keywords of its own."""
    parameters = inspect.signature(function).parameters
    return keyword in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())


@functools.cache
def _encoders(kind: str) -> list[tuple[str, Callable[[Any], Any]]]:
    fields = dataclasses.fields(KINDS[kind])
    return [(field.name, field.metadata.get("encode", to_record)) for field in fields]


def _with_param(owner: Any, name: str, key: str, value: Any) -> Any:
    """A copy of `owner` with one parameter changed; of a list, with it changed in every item."""
    if type(owner) in (list, tuple):
        return type(owner)(_with_param(item, name, key, value) for item in owner)
    if not isinstance(owner, Parameters):
        raise ValueError(f"cannot set {name}__{key}: {name} is {owner!r}, which has no parameters")
    return copy.copy(owner).set_params(**{key: value})


def to_record(value: Any) -> Any:
    """`value` in the plain types that the bindings take."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, Parameters):
        return {"kind": value._kind, **value._options()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [to_record(item) for item in value]
    if isinstance(value, type) and issubclass(value, Parameters):
        raise TypeError(f"got the class {value.__name__}; call it, as in {value.__name__}()")
    raise TypeError(f"cannot use a value of type {type(value).__name__}")


def from_record(value: Any) -> Any:
    """The inverse of `to_record`. A list of one comes back as its item, which means the same."""
    if isinstance(value, dict):
        return KINDS[value["kind"]]._from_options(value)
    if isinstance(value, list):
        return from_record(value[0]) if len(value) == 1 else [from_record(item) for item in value]
    return value


def fingerprint(record: Any) -> Any:
    """Plain data that compares equal when the record does. Callables are the user's own."""
    if isinstance(record, dict):
        return {name: fingerprint(item) for name, item in record.items()}
    if isinstance(record, list | tuple):
        items = [fingerprint(item) for item in record]
        return items[0] if len(items) == 1 else items
    if isinstance(record, np.ndarray):
        return zlib.crc32(np.ascontiguousarray(record, np.float64).data)
    return record.function if isinstance(record, Adapter) else record


def _encode_dtype(dtype: Any) -> str:
    return str(np.dtype(dtype).name)


def _encode_seed(seed: Any) -> Any:
    if isinstance(seed, np.random.Generator | np.random.RandomState):
        return int.from_bytes(seed.bytes(7), "little")
    seed = to_record(seed)
    return seed % 2**63 if isinstance(seed, int) and seed > 0 else seed


#: Field metadata for `dtype` and `random_state`, which take NumPy's objects too.
DTYPE = {"encode": _encode_dtype}
SEED = {"encode": _encode_seed}
