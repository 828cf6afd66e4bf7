"""An echo state network for large fields."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import DTypeLike

from . import _core
from ._arrays import Array, as_floats, in_dtype
from ._esn_arguments import spectrum_options
from ._fields import Fields, as_table, grid_of, records_of, step_shape
from ._model import Model
from ._parameters import DTYPE, SEED, Record
from ._slots import automatic_slot
from .drivers import RNN, Driver
from .features import ExtendedStates, FeatureStage
from .initializers import Slot, rand_sparse, scaled_rand
from .readouts import StandardRidge

if TYPE_CHECKING:
    from typing_extensions import Self

_LINKS, _SCALED = automatic_slot(rand_sparse("auto")), automatic_slot(scaled_rand("auto"))


@dataclass(repr=False, eq=False)
class TiledESN(Model):
    """An echo state network for a field that is too large for one reservoir (Pathak et al. 2018).

    The field is cut into tiles. Each reads its own points and a halo around them, and predicts its
    own points at the next step. A field is `(steps, points)` or `(steps, height, width)`, perhaps
    with a last axis for several variables at each point. A list holds several records of it.

    Parameters
    ----------
    res_size
        The number of units in each tile.
    tile
        How many points a tile predicts along an axis. It need not divide the grid. "auto" is about
        the distance over which the field's correlation falls to a half.
    halo
        How many further points it reads on each side. They must cover all that can reach the tile
        in one step. "auto" tries several widths on held-out steps.
    periodic
        Whether opposite edges are neighbours. "auto" looks for a seam between them. `tile`, `halo`
        and `periodic` take one value, or one for each axis of space.
    shared
        Whether all tiles learn one readout from all their rows, which is faster and far more
        accurate where one law holds everywhere. "auto" checks that it does. Near an edge that is
        not periodic, tiles have readouts of their own anyway.
    grid_ndim
        The number of axes of space. With "auto", a last axis of up to 7 holds variables.
    stride
        Each tile's rows are fitted at every `stride`th step, and neighbours take turns. "auto" goes
        up to 8 while that leaves 60 rows for each feature, and is 1 under a given penalty.
    readout
        A `StandardRidge`.
    reservoir_driver, reservoir, input_layer, bias, states_type, wiring, washout
        As in `ESN`, for each tile. All tiles have the same weights.
    tune, sensitivity_penalty, guard, dtype, n_threads, random_state
        As in `ESN`.

    Examples
    --------
    >>> field = eg.datasets.lorenz96(600, n_variables=20)
    >>> model = eg.TiledESN(100, random_state=0).fit(field[:500])
    >>> model.generate(100).shape, model.shared_
    ((100, 20), True)
    """

    res_size: int | Sequence[int] = 1000
    _: KW_ONLY
    tile: int | Sequence[int] | Literal["auto"] = "auto"
    halo: int | Sequence[int] | Literal["auto"] = "auto"
    periodic: bool | Sequence[bool] | Literal["auto"] = "auto"
    shared: bool | Literal["auto"] = "auto"
    grid_ndim: int | Literal["auto"] = "auto"
    stride: int | Literal["auto"] = "auto"
    readout: StandardRidge = field(default_factory=StandardRidge)
    reservoir_driver: Driver | Sequence[Driver] = field(default_factory=lambda: RNN("tanh", "auto"))
    reservoir: Slot = field(default_factory=lambda: rand_sparse("auto"), metadata=_LINKS)
    input_layer: Slot = field(default_factory=lambda: scaled_rand("auto"), metadata=_SCALED)
    bias: Slot = field(default_factory=lambda: scaled_rand("auto"), metadata=_SCALED)
    states_type: FeatureStage | Sequence[FeatureStage] = field(default_factory=ExtendedStates)
    wiring: Literal["deep", "parallel"] = "deep"
    washout: int | Literal["auto"] = "auto"
    tune: bool | Literal["auto"] = "auto"
    sensitivity_penalty: float | Literal["auto"] = "auto"
    guard: bool | Literal["auto"] = "auto"
    dtype: DTypeLike = field(default="float64", metadata=DTYPE)
    n_threads: int | None = None
    random_state: int | Any = field(default=None, metadata=SEED)

    def fit(self, X: Any) -> Self:
        """Learn to predict the field's next step.

        Parameters
        ----------
        X
            A record of the field, with time on its first axis, or a list of records.

        Returns
        -------
        self

        Examples
        --------
        >>> eg.TiledESN(50, tile=2, halo=3).fit(eg.datasets.lorenz96(200, 12)).halo_
        (3,)
        """
        options = self._options()
        records = [as_floats(record, "the field") for record in records_of(X, self._axes())]
        grid = grid_of(records, self._axes())
        self._native = _core.TiledESN.fit(options, [*map(as_table, records)], grid)
        return self

    def predict(self, X: Any, *, initial_state: Literal[0] | None = None) -> Any:
        """Drive the tiles with a record, and return the prediction of each next step.

        Parameters
        ----------
        X
            One record or many. Each starts where training ended.
        initial_state
            0 to start from rest, for a record that does not continue the training data.

        Returns
        -------
        ndarray or list of ndarray
            Of the same shape as `X`.

        Examples
        --------
        >>> field = eg.datasets.lorenz96(600, n_variables=20)
        >>> model = eg.TiledESN(100, random_state=0).fit(field[:500])
        >>> eg.metrics.r2(field[500:], model.predict(field[499:-1])) > 0.99
        True
        """
        if initial_state is not None and not (
            isinstance(initial_state, int | float) and initial_state == 0
        ):
            raise ValueError("initial_state must be None, to go on from training, or 0")
        native, fields = self._fitted(), self._read(X, "X")
        rows = native.predict(fields.tables, initial_state is not None, self.n_threads)
        return fields.unstack(in_dtype(rows, native.dtype()))

    def generate(self, n_steps: int, prime: Any = None) -> Any:
        """Run in closed loop, in which each predicted step becomes the next input.

        Parameters
        ----------
        n_steps
            How many steps to generate.
        prime
            One record or many to continue; a few dozen steps are usually enough. Without a prime,
            it continues the training data.

        Returns
        -------
        ndarray or list of ndarray
            `n_steps` steps for each record.

        Examples
        --------
        >>> field = eg.datasets.lorenz96(600, n_variables=20)
        >>> model = eg.TiledESN(100, random_state=0).fit(field[:400])
        >>> model.generate(30, prime=[field[400:450], field[500:550]])[1].shape
        (30, 20)
        """
        native, primes = self._fitted(), self._read_primes(prime)
        rows = native.generate(operator.index(n_steps), primes.tables, self.n_threads)
        return primes.unstack(in_dtype(rows, native.dtype()), n_steps)

    def lyapunov_spectrum(
        self, n_exponents: int = 3, n_steps: int = 10_000, dt: float = 1.0, prime: Any = None
    ) -> Array:
        """Measure the largest Lyapunov exponents of the closed loop.

        Parameters
        ----------
        n_exponents, n_steps, dt, prime
            As in `ESN.lyapunov_spectrum`. Each exponent costs one more closed loop.

        Returns
        -------
        ndarray
            The exponents in falling order, per unit of time.

        Examples
        --------
        >>> model = eg.TiledESN(100, random_state=0).fit(eg.datasets.lorenz96(600, 20))
        >>> bool(model.lyapunov_spectrum(1, n_steps=500, dt=0.05)[0] > 0)
        True
        """
        options, primes = spectrum_options(n_exponents, n_steps, dt), self._read_primes(prime)
        exponents: Array = self._fitted().lyapunov_spectrum(options, primes.tables, self.n_threads)
        return exponents

    @property
    def tile_(self) -> tuple[int, ...]:
        """The size of a tile, along each axis of space."""
        return tuple(self._fitted().layout()["tile"])

    @property
    def halo_(self) -> tuple[int, ...]:
        """The width of the halo, along each axis of space."""
        return tuple(self._fitted().layout()["halo"])

    @property
    def periodic_(self) -> tuple[bool, ...]:
        """Whether each axis of space was taken as periodic."""
        return tuple(self._fitted().layout()["periodic"])

    @property
    def shared_(self) -> bool:
        """Whether the tiles share their readout."""
        return bool(self._fitted().layout()["shared"])

    @property
    def report_(self) -> dict[str, Any]:
        """What the fit found and did, as for an `ESN`, with the reservoir's "settings"."""
        return dict(self._fitted().report())

    def _axes(self) -> int | None:
        """The number of axes of space, where the options say."""
        if self.grid_ndim != "auto":
            return operator.index(self.grid_ndim)
        options = self._options()
        lists = [options[name] for name in ("tile", "halo", "periodic")]
        return max((len(x) for x in lists if isinstance(x, list) and len(x) > 1), default=None)

    def _read(self, data: Any, name: str) -> Fields:
        return Fields.read(data, name, self._fitted().layout()["grid"])

    def _read_primes(self, prime: Any) -> Fields:
        grid: Record = self._fitted().layout()["grid"]
        return Fields([], step_shape(grid)) if prime is None else self._read(prime, "prime")
