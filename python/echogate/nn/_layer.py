"""What every layer can do."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .. import _core
from .._arrays import Array, as_floats
from .._model import Persistent
from .._parameters import Record, to_record

_NATIVE_TYPES: dict[str, type[_core.Layer32 | _core.Layer64]] = {
    "float32": _core.Layer32,
    "float64": _core.Layer64,
}


class Gradients(NamedTuple):
    """A loss's gradients, each in the shape of what it belongs to."""

    x: Array
    context: Array | None
    parameters: dict[str, Array]


class Layer(Persistent):
    """A differentiable function with its weights. Its arguments are fixed once it is made.

    Input is converted to the layer's dtype. Any thread may call a layer at any time.
    """

    _dtype: np.dtype[Any]

    def __post_init__(self) -> None:
        options = to_record(self)
        dtype, seed = options.pop("dtype"), options.pop("random_state", None)
        if dtype not in _NATIVE_TYPES:
            raise ValueError(f"dtype must be float32 or float64, got {dtype}")
        if not isinstance(seed, int | None):
            raise TypeError(f"random_state must be an integer, a generator or None, got {seed!r}")
        vars(self).update(_native=_NATIVE_TYPES[dtype](options, seed), _dtype=np.dtype(dtype))

    def __call__(self, x: Any, context: Any = None) -> Any:
        """Compute the output for inference: with no dropout, running statistics, and no tape.

        Parameters
        ----------
        x
            `(rows, features)`. A gated residual network, or a layer made of them, also takes
            `(batch, time, features)`.
        context
            For a layer with a `context_size`: a row for each row of `x`, or one for each series.

        Returns
        -------
        ndarray

        Examples
        --------
        >>> eg.Linear(3, 2)(np.ones((5, 3))).shape
        (5, 2)
        """
        if context is not None:
            context = self._array(context, "context")
        return self._output(self._native.infer(self._input(x), context))

    def forward(
        self, x: Any, context: Any = None, *, training: bool = True, seed: int | None = None
    ) -> tuple[Any, object]:
        """Compute the output, and record a tape for `backward`.

        Parameters
        ----------
        x
            `(rows, features)`. A gated residual network, or a layer made of them, also takes
            `(batch, time, features)`.
        context
            For a layer with a `context_size`: a row for each row of `x`, or one for each series.
        training
            Whether to apply dropout, and to use and update a batch norm's batch statistics.
        seed
            Fixes dropout's masks.

        Returns
        -------
        y : ndarray
            The output.
        tape : object
            It keeps its own copy of the inputs, and the weights that it was made with.

        Examples
        --------
        >>> y, tape = eg.Linear(3, 2).forward(np.ones((5, 3)))
        >>> y.shape
        (5, 2)
        """
        if context is not None:
            context = self._array(context, "context")
        y, tape = self._native.forward(self._input(x), context, training, seed)
        return self._output(y), tape

    def backward(self, tape: object, dy: Any) -> Gradients:
        """Compute a loss's gradients. Nothing accumulates in the layer.

        Parameters
        ----------
        tape
            From `forward`.
        dy
            The loss's gradient with respect to that call's output.

        Returns
        -------
        Gradients
            Those of `x`, of the `context`, and of the `parameters` by name.

        Examples
        --------
        >>> layer = eg.Linear(3, 2)
        >>> y, tape = layer.forward(np.ones((5, 3)))
        >>> layer.backward(tape, np.ones_like(y)).parameters["bias"].tolist()
        [5.0, 5.0]
        """
        return Gradients(*self._native.backward(tape, self._output_gradient(dy)))

    def state_dict(self) -> dict[str, Array]:
        """Copy the weights and the running statistics.

        Returns
        -------
        dict
            An array for each, under PyTorch's name for it.

        Examples
        --------
        >>> sorted(eg.BatchNorm(3).state_dict())
        ['bias', 'running_mean', 'running_var', 'weight']
        """
        return dict(self._native.state_dict(False))

    def parameters(self) -> dict[str, Array]:
        """Copy the trained weights alone.

        Returns
        -------
        dict
            An array for each, under PyTorch's name for it.

        Examples
        --------
        >>> sorted(eg.BatchNorm(3).parameters())
        ['bias', 'weight']
        """
        return dict(self._native.state_dict(True))

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Replace all the weights. If any does not fit, none changes.

        Parameters
        ----------
        state_dict
            An array or a PyTorch tensor for each name of `state_dict()`.

        Examples
        --------
        >>> layer = eg.Linear(2, 1)
        >>> layer.load_state_dict({"weight": [[1, 2]], "bias": [3]})
        >>> layer([[1, 1]]).tolist()
        [[6.0]]
        """
        arrays = self._arrays(state_dict, "state_dict")
        for name in list(arrays):
            # PyTorch's batch norm counts its batches, which a fixed momentum has no use for.
            mean = name.replace("num_batches_tracked", "running_mean")
            if mean != name and mean in arrays:
                del arrays[name]
        self._native.load_state_dict(arrays)

    def set_params(self, **params: Any) -> NoReturn:
        raise TypeError(f"a {type(self).__name__}'s arguments are fixed: make a new one")

    # C++ takes and returns one array. A layer of several inputs or outputs joins and splits them.

    def _input(self, x: Any) -> Array:
        return self._array(x, "x")

    def _output(self, joined: Array) -> Any:
        return joined

    def _output_gradient(self, dy: Any) -> Array:
        return self._array(dy, "dy")

    def _array(self, data: Any, name: str) -> Array:
        if hasattr(data, "detach"):
            tensor = data.detach().cpu()
            data = (tensor.float() if tensor.element_size() == 2 else tensor).numpy()  # bfloat16
        return np.asarray(as_floats(data, name), self._dtype, "C")

    def _arrays(self, named: Mapping[str, Any], name: str) -> dict[str, Array]:
        if not isinstance(named, Mapping):
            raise TypeError(f"{name} must map names to arrays, got {type(named).__name__}")
        return {str(key): self._array(item, f"{name}[{key!r}]") for key, item in named.items()}

    @classmethod
    def _from_file(cls, record: Record) -> Any:
        native_type = _NATIVE_TYPES.get(str(record.get("dtype")), _core.Layer32)
        # The round trip checks the record, and fills in what it leaves to defaults.
        record = native_type.from_record(record).to_record()
        layer = cls._from_options(record["options"] | record)
        vars(layer)["_native"] = native_type.from_record(record | {"over_time": False})
        return TemporalLayer(layer) if record["over_time"] else layer


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class TemporalLayer(Layer):
    """Applies `layer` to each time slice of `(batch, time, features)`, and shares its weights.

    A `(batch, context_size)` context is static over time, and a 3-D one is per step. Batch norm
    takes its statistics over all steps of all series.

    Parameters
    ----------
    layer
        Any of echogate's layers.

    Examples
    --------
    >>> eg.TemporalLayer(eg.Linear(3, 2))(np.ones((5, 24, 3))).shape
    (5, 24, 2)
    """

    layer: Layer

    def __post_init__(self) -> None:
        if not isinstance(self.layer, Layer):
            raise TypeError(f"layer must be one of echogate's layers, got {self.layer!r}")
        vars(self).update(_native=self.layer._native.over_time(), _dtype=self.layer._dtype)

    def _input(self, x: Any) -> Array:
        return self.layer._input(x)

    def _output(self, joined: Array) -> Any:
        return self.layer._output(joined)

    def _output_gradient(self, dy: Any) -> Array:
        return self.layer._output_gradient(dy)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.layer,)
