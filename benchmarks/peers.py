"""The same models in each library, behind one small interface. All run in float64."""

from dataclasses import dataclass

import jax
import numpy as np
import rclib
import reservoirpy.jax.nodes
import reservoirpy.nodes
from rclib import readouts, reservoirs
from timing import THREADS

import echogate as eg

jax.config.update("jax_enable_x64", True)


@dataclass(frozen=True)
class Setup:
    """`layers` stacked reservoirs or, with no units, an NVAR; and ridge, or else RLS."""

    units: int
    density: float = 0.1
    radius: float = 0.9
    input_scale: float = 0.1
    bias: bool = True
    layers: int = 1
    delays: int = 0
    reg: float = 1e-6
    forgetting: float | None = None


def ours(setup, **changes):
    readout = (
        eg.RLS(setup.forgetting, setup.reg) if setup.forgetting else eg.StandardRidge(setup.reg)
    )
    if setup.units == 0:
        return eg.nvar(setup.delays, readout=readout, washout=0, n_threads=THREADS)
    esn = eg.ESN(
        [setup.units] * setup.layers,
        reservoir=eg.rand_sparse(setup.radius, setup.density),
        input_layer=eg.scaled_rand(setup.input_scale),
        bias=eg.scaled_rand(0.5) if setup.bias else eg.zeros(),
        states_type=eg.StandardStates(),
        readout=readout,
        washout=0,
        n_threads=THREADS,
        random_state=0,
    )
    return esn.set_params(**changes)


class Reservoirpy:
    nodes = reservoirpy.nodes

    def __init__(self, setup):
        self.layers = [self.reservoir(setup) for _ in range(setup.layers)]
        self.model = self.layers[0]
        for layer in self.layers[1:]:
            self.model = self.model >> layer
        if setup.forgetting:
            self.readout = self.nodes.RLS(setup.reg, forgetting=setup.forgetting)
        else:
            self.readout = self.nodes.Ridge(setup.reg)
        self.model = self.model >> self.readout

    def reservoir(self, setup):
        if setup.units == 0:
            return self.nodes.NVAR(delay=setup.delays + 1, order=2)
        return self.nodes.Reservoir(
            setup.units,
            sr=setup.radius,
            rc_connectivity=setup.density,
            input_scaling=setup.input_scale,
            input_connectivity=1.0,
            bias=0.1 * setup.bias,
            seed=0,
        )

    def fit(self, X, y):
        self.model.fit(X, y)
        np.asarray(self.readout.Wout)  # waits for JAX
        return self

    def predict(self, X):
        return np.asarray(self.model.run(X))

    def step(self, u):
        return self.readout.step(self.layers[0].step(u))

    def learn(self, u, y):
        self.model.partial_fit(u, y)

    def generate(self, n_steps, first):
        rows = [first]
        for _ in range(n_steps):
            rows.append(self.step(rows[-1]))
        return np.array(rows[1:])


class ReservoirpyJax(Reservoirpy):
    nodes = reservoirpy.jax.nodes


class Rclib:
    def __init__(self, setup):
        self.model = rclib.ESN()
        for _ in range(setup.layers):
            self.model.add_reservoir(self.reservoir(setup))
        if setup.forgetting:
            self.model.set_readout(readouts.Rls(setup.forgetting, setup.reg, include_bias=True))
        else:
            self.model.set_readout(readouts.Ridge(setup.reg, include_bias=True))
        self.step, self.learn = self.model.predict_online, self.model.partial_fit

    @staticmethod
    def reservoir(setup):
        if setup.units == 0:
            return reservoirs.Nvar(setup.delays + 1, polynomial_order=2)
        return reservoirs.RandomSparse(
            setup.units,
            setup.radius,
            setup.density,
            1.0,
            setup.input_scale,
            include_bias=setup.bias,
        )

    def fit(self, X, y):
        self.model.fit(X, y)
        return self

    def predict(self, X):
        if X.ndim == 3:
            return [self.model.predict(series) for series in X]
        return self.model.predict(X)

    def generate(self, n_steps, first):
        return self.model.predict_generative(first[None], n_steps)


WITHOUT_JAX = {"rclib": Rclib, "reservoirpy": Reservoirpy}
PEERS = {**WITHOUT_JAX, "reservoirpy (JAX)": ReservoirpyJax}
