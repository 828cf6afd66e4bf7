"""A small problem, and a setting of every option of ESN that differs from all the others."""

import numpy as np

import echogate as eg

UNITS = 24
QUICK_GRN = {"hidden_size": 8, "n_components": 8, "max_epochs": 30, "n_folds": 2}


def problem(steps=400, seed=0):
    """Two inputs in unlike units, and a target that needs memory and nonlinearity."""
    u = np.random.default_rng(seed).uniform(-1, 1, (steps, 2))
    return u * [3, 0.2] + [1, -5], abs(u[:, 0]) * np.roll(u[:, 1], 1) + abs(u[:, 0]) + 2


def model(**options):
    return eg.ESN(**{"res_size": UNITS, "random_state": 0, **options})


def _matrix(rows, cols):
    return np.random.default_rng(1).uniform(-0.2, 0.2, (rows, cols))


DRIVERS = {
    "RNN leak": eg.RNN("tanh", 0.6),
    "RNN leak per unit": eg.RNN("tanh", np.linspace(0.3, 1, UNITS).tolist()),
    "RNN activation": eg.RNN("softsign"),
    "MRNN": eg.MRNN(),
    "MRNN activations": eg.MRNN(["tanh", "isru"]),
    "MRNN leak": eg.MRNN(leaky_coefficient=0.7),
    "MRNN scales": eg.MRNN(scaling_factor=[0.2, 0.7]),
    "MRNN of three": eg.MRNN(["tanh", "elu", "sigmoid"], 0.9, [0.4, 0.1, 0.2]),
    "GRU": eg.GRU(),
    **{f"GRU {name}": eg.GRU(variant=name) for name in ("type1", "type2", "type3", "minimal")},
    "GRU activations": eg.GRU(("sigmoid", "half_tanh", "isru")),
    "GRU inner_layer": eg.GRU(inner_layer=(eg.scaled_rand(0.5), eg.weighted_init(0.3))),
    "GRU reservoir": eg.GRU(reservoir=eg.rand_sparse(0.5)),
    "GRU bias": eg.GRU(bias=eg.scaled_rand(1.0)),
    "ES2N": eg.ES2N(),
    "ES2N activation": eg.ES2N("isru"),
    "ES2N proximity": eg.ES2N(proximity=0.5),
    "ES2N orthogonal": eg.ES2N(orthogonal=eg.simple_cycle(1.0)),
    "EulerSN": eg.EulerSN(),
    "EulerSN activation": eg.EulerSN("isru"),
    "EulerSN step": eg.EulerSN(step_size=0.1),
    "EulerSN diffusion": eg.EulerSN(diffusion=0.5),
}

STAGES = [
    eg.StandardStates(),
    eg.SquaredStates(),
    eg.NLAT1(),
    eg.NLAT2(),
    eg.NLAT3(),
    eg.Delays(2),
    eg.Delays(2, 3),
    eg.Polynomial(2),
    [eg.ExtendedStates(), eg.NLAT2(), eg.Delays(1), eg.SquaredStates()],
]

_SLOTS = {
    "reservoir": [
        eg.rand_sparse(0.5),
        eg.rand_sparse(0.5, 0.2),
        eg.rand_sparse(0.5, distribution="uniform"),
        eg.rand_sparse(0.5, distribution="sign"),
        eg.orthogonal(),
        eg.orthogonal(0.5),
        eg.small_world(),
        eg.small_world(0.5),
        eg.small_world(neighbors=4),
        eg.small_world(rewiring=0.5),
        eg.small_world(distribution="sign"),
        eg.block_diagonal(),
        eg.block_diagonal(0.5),
        eg.block_diagonal(block_size=4),
        eg.block_diagonal(distribution="uniform"),
        eg.simple_cycle(),
        eg.simple_cycle(0.5),
        eg.cycle_jumps(),
        eg.cycle_jumps(0.5),
        eg.cycle_jumps(jump_weight=0.1),
        eg.cycle_jumps(jump_size=5),
        eg.delay_line(),
        eg.delay_line(0.5),
        eg.delay_line(0.5, 0.1),
        eg.zeros(),
    ],
    "input_layer": [
        eg.scaled_rand(0.5),
        eg.scaled_rand([0.5, 0.1]),
        eg.scaled_rand(0.5, density=0.5),
        eg.scaled_rand(0.5, distribution="sign"),
        eg.weighted_init(),
        eg.weighted_init([0.5, 0.1]),
        eg.weighted_init(distribution="normal"),
    ],
    "bias": [eg.zeros(), eg.scaled_rand(0.1)],
    "states_type": STAGES,
    "readout": [
        eg.StandardRidge(0.0),
        eg.StandardRidge(0.1),
        eg.StandardRidge(0.1, fit_intercept=False),
        eg.RLS(),
        eg.RLS(0.99),
        eg.RLS(reg=1.0),
        eg.RLS(fit_intercept=False),
        eg.LMS(),
        eg.LMS(0.05),
        eg.LMS(0.05, normalized=False),
        eg.LMS(fit_intercept=False),
        eg.GRNReadout(**QUICK_GRN),
    ],
    "res_size": [25, [12, 10]],
    "washout": [7],
    "standardize": [False],
    "dtype": ["float32"],
    "feedback": [eg.scaled_rand(0.05)],
    "noise": [1e-3],
    "ensemble": [3],
    "random_state": [1],
}

OPTIONS = {
    "defaults": {},
    **{name: {"reservoir_driver": driver} for name, driver in DRIVERS.items()},
    **{f"{name}={value}": {name: value} for name, values in _SLOTS.items() for value in values},
    "ready matrices": {"reservoir": _matrix(UNITS, UNITS), "bias": _matrix(UNITS, 1)[:, 0]},
    "callable weights": {"input_layer": lambda rng, rows, cols: rng.normal(0, 0.2, (rows, cols))},
    "parallel": {"res_size": [12, 10], "wiring": "parallel"},
    "mixed layers": {
        "res_size": [12, 10, 8],
        "reservoir_driver": [eg.GRU(), eg.MRNN(), eg.ES2N()],
        "reservoir": [eg.rand_sparse(0.5), eg.simple_cycle(), eg.orthogonal()],
    },
    "NVAR": eg.nvar(2, 3).get_params(deep=False),
    "everything": {
        "res_size": [12, 10],
        "reservoir_driver": [eg.GRU(), eg.RNN("tanh", 0.5)],
        "states_type": STAGES[-1],
        "readout": eg.RLS(0.999, 0.1),
        "feedback": eg.scaled_rand(0.05),
        "noise": 1e-3,
        "ensemble": 2,
        "dtype": "float32",
    },
}
