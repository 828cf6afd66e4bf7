"""The optimiser."""

from collections.abc import Mapping, Sequence
from typing import Any

from .. import _core
from .._parameters import Record, to_record
from ._layer import Gradients, Layer

LayerGradients = Gradients | Mapping[str, Any]


class AdamW:
    """Adam with decoupled weight decay, as in PyTorch. Pickle it with its layers to resume.

    Parameters
    ----------
    layers
        A layer, or several of one dtype.
    learning_rate, weight_decay, betas, eps
        As in `torch.optim.AdamW`.
    max_grad_norm
        Gradients are scaled down to this Euclidean norm, taken over all layers together.
    total_steps
        If given, the rate climbs to `learning_rate` over the first tenth of these steps, then
        falls along half a cosine to a thousandth of it. Otherwise it is constant.

    Examples
    --------
    >>> layer, x = eg.Linear(1, 1, random_state=0), np.linspace(-1, 1, 20)[:, None]
    >>> optimizer = eg.nn.AdamW(layer, 0.1, total_steps=200)
    >>> for _ in range(200):
    ...     y, tape = layer.forward(x)
    ...     norm = optimizer.step(layer.backward(tape, y - 3 * x))
    >>> round(layer.parameters()["weight"].item(), 1)
    3.0
    """

    def __init__(
        self,
        layers: Layer | Sequence[Layer],
        learning_rate: float = 1e-3,
        *,
        weight_decay: float = 1e-2,
        max_grad_norm: float | None = None,
        total_steps: int | None = None,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
    ) -> None:
        self._layers = tuple(layers) if isinstance(layers, Sequence) else (layers,)
        if not self._layers or not all(isinstance(layer, Layer) for layer in self._layers):
            raise TypeError(f"layers must be a layer or a list of layers, got {layers!r}")
        if len({layer._dtype for layer in self._layers}) > 1:
            raise ValueError("the layers must share one dtype, got both float32 and float64")
        options = {
            "learning_rate": learning_rate,
            "weight_decay": weight_decay,
            "max_grad_norm": max_grad_norm,
            "total_steps": total_steps,
            **dict(zip(("beta1", "beta2"), betas, strict=True)),
            "eps": eps,
        }
        self._options = {name: to_record(value) for name, value in options.items()}
        self._native = self._new_native()

    @property
    def learning_rate(self) -> float:
        """The rate of the next step."""
        return self._native.learning_rate()

    def step(
        self,
        gradients: LayerGradients | Sequence[LayerGradients],
        learning_rate: float | None = None,
    ) -> float:
        """Update the layers.

        Parameters
        ----------
        gradients
            For each layer in order, what its `backward` returned, or a dict like its `.parameters`.
        learning_rate
            Replaces the optimiser's rate and schedule for this step.

        Returns
        -------
        float
            The gradients' norm before clipping.

        Examples
        --------
        >>> eg.nn.AdamW(eg.Linear(1, 1)).step({"weight": [[3.0]], "bias": [4.0]})
        5.0
        """
        each = [gradients] if isinstance(gradients, Gradients | Mapping) else list(gradients)
        if len(each) != len(self._layers):
            raise ValueError(f"expected gradients for {len(self._layers)} layers, got {len(each)}")
        arrays = [
            layer._arrays(item.parameters if isinstance(item, Gradients) else item, "gradients")
            for layer, item in zip(self._layers, each, strict=True)
        ]
        return self._native.step(arrays, learning_rate)

    def _new_native(self) -> _core.AdamW32 | _core.AdamW64:
        native_type = _core.AdamW32 if self._layers[0]._dtype == "float32" else _core.AdamW64
        return native_type(tuple(layer._native for layer in self._layers), self._options)

    def __getstate__(self) -> tuple[tuple[Layer, ...], Record, Record]:
        return self._layers, self._options, self._native.state()

    def __setstate__(self, state: tuple[tuple[Layer, ...], Record, Record]) -> None:
        self._layers, self._options, moments = state
        self._native = self._new_native()
        self._native.set_state(moments)
