"""How options that may hold matrices or callables pass to C++ and back."""

from collections.abc import Callable
from numbers import Number
from typing import Any

import numpy as np

from ._arrays import Array, as_floats
from ._core import CSR
from ._extras import import_extra
from ._parameters import Adapter, Parameters, from_record, to_record


def to_csr(matrix: Any) -> CSR:
    """From a SciPy sparse matrix or anything dense. A vector is a column."""
    if isinstance(matrix, CSR):
        return matrix
    if hasattr(matrix, "tocsr"):
        sparse = (matrix.reshape(-1, 1) if matrix.ndim == 1 else matrix).tocsr(copy=True)
        sparse.check_format()
        sparse.sum_duplicates()
        return CSR(
            as_floats(sparse.data, "the matrix"), sparse.indices, sparse.indptr, sparse.shape
        )
    dense = as_floats(matrix, "the matrix")
    if dense.ndim not in (1, 2):
        raise ValueError(
            f"expected an initializer, a callable or a matrix, got shape {dense.shape}"
        )
    dense = dense[:, None] if dense.ndim == 1 else dense
    rows, cols = np.nonzero(dense)
    starts = np.searchsorted(rows, np.arange(len(dense) + 1))
    return CSR(dense[rows, cols], cols, starts, (dense.shape[0], dense.shape[1]))


def from_csr(matrix: CSR, sparse: bool = False) -> Any:
    """As a NumPy array, or as a SciPy `csr_array`."""
    if sparse:
        return import_extra("scipy.sparse", "sparse").csr_array(matrix[:3], shape=matrix.shape)
    dense = np.zeros(matrix.shape)
    dense[np.repeat(np.arange(len(dense)), np.diff(matrix.indptr)), matrix.indices] = matrix.data
    return dense


# Pickles of release 0.1 name the next three classes.


class _Drawing(Adapter):
    def __call__(self, request: list[int]) -> CSR:
        seed, rows, cols = request
        return to_csr(self.function(np.random.default_rng(seed), rows, cols))


class _OnState(Adapter):
    """C++ passes a state as a matrix of one row; an activation gets it as a vector."""

    def __call__(self, state: Array) -> Array:
        return np.asarray(as_floats(self.function(state[0]), "activation_function's result"), float)


class _OnRows(Adapter):
    def __call__(self, rows: Array) -> Array:
        result = np.asarray(as_floats(self.function(rows), "physical_model's result"), float)
        return result[:, None] if result.ndim == 1 else result


def _is_written_matrix(items: Any) -> bool:
    """Whether a list spells out a vector or a matrix in numbers."""
    first = items[0] if items else None
    if isinstance(items, list) and isinstance(first, list) and first:
        first = first[0]
    return isinstance(first, Number)


def _encode_slot(value: Any) -> Any:
    if value is None or isinstance(value, Parameters | type):
        return to_record(value)
    if callable(value):
        return {"kind": "custom_initializer", "function": _Drawing(value)}
    if type(value) in (list, tuple) and not _is_written_matrix(value):
        return [_encode_slot(item) for item in value]
    return {"kind": "ready_matrix", "matrix": to_csr(value)}


def _decode_slot(value: Any) -> Any:
    if isinstance(value, list):
        items = [_decode_slot(item) for item in value]
        return items[0] if len(items) == 1 else items
    if value is None or value["kind"] != "ready_matrix":
        return from_record(value)
    rows, cols = value["matrix"].shape
    mostly_zeros = rows * cols > 200 * len(value["matrix"].data) + 1000
    return value["matrix"] if mostly_zeros else from_csr(value["matrix"])


def automatic_slot(default: Parameters) -> dict[str, Any]:
    """Metadata for a slot in which "auto" is short for `default`."""

    def encode(value: Any) -> Any:
        return _encode_slot(default if isinstance(value, str) and value == "auto" else value)

    return SLOT | {"encode": encode}


def _encode_activation(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_encode_activation(item) for item in value]
    return _OnState(value) if callable(value) else to_record(value)


def with_own_functions(record: Any) -> Any:
    """A model's record with its custom activations as the user gave them, for a pickle."""
    return _map_functions(record, lambda wrapped: wrapped.function)


def with_wrapped_functions(record: Any) -> Any:
    return _map_functions(record, _OnState)


def _map_functions(record: Any, convert: Callable[[Any], Any]) -> Any:
    if isinstance(record, dict):
        return {name: _map_functions(item, convert) for name, item in record.items()}
    if isinstance(record, list):
        return [_map_functions(item, convert) for item in record]
    return convert(record) if callable(record) else record


def encode_physical_model(value: Any) -> Any:
    if value is not None and not callable(value):
        raise TypeError(f"expected a callable, got {value!r}")
    return None if value is None else _OnRows(value)


#: Field metadata; see Parameters._options.
SLOT = {"encode": _encode_slot, "decode": _decode_slot}
ACTIVATION = {"encode": _encode_activation}
PHYSICAL_MODEL = {"encode": encode_physical_model}
