"""Unusual shapes of job: few rows, many outputs or many units. Give numbers to run only those."""

import sys
from functools import partial

import numpy as np
import reservoirpy.nodes
from peers import WITHOUT_JAX, Reservoirpy, Setup, ours
from sklearn.linear_model import RidgeCV
from timing import THREADS, duration, race, race_header, row, seconds
from versus_peers import data, fitting, predicting

import echogate as eg


def reservoirpy_with_ridge_cv(units, X, y):
    """As many links as ours, and scikit-learn's leave-one-out choice among 13 penalties."""
    states = reservoirpy.nodes.Reservoir(units, rc_connectivity=10 / units, seed=0).run(X)
    return RidgeCV(alphas=np.logspace(-10, 2, 13)).fit(states, y)


def few_rows():
    """A fit of next rows also steadies its closed loop, and calibrates `sample`."""
    narma = [column[:, None] for column in eg.datasets.narma(300)]
    for name, (X, y) in {"NARMA10": narma, "next rows of Mackey-Glass": data(300)}.items():
        race(
            f"Default fit, 3000 x 300, {name}",
            lambda X=X, y=y: eg.ESN(3000, n_threads=THREADS, random_state=0).fit(X, y),
            {"reservoirpy with `RidgeCV`": partial(reservoirpy_with_ridge_cv, 3000, X, y)},
        )


def wide_targets():
    X, y = data(5000, 3, 3000)
    return X, y + np.random.default_rng(0).normal(0, 0.01, y.shape)


def many_outputs():
    name = "Build and fit, 300 x 5000, 3000 outputs"
    fitting(name, Setup(300), *wide_targets(), {"reservoirpy": Reservoirpy})


def many_outputs_with_automatic_penalty():
    X, y = wide_targets()
    given, automatic = (
        seconds(lambda reg=reg: ours(Setup(300), readout__reg=reg).fit(X, y))
        for reg in (1e-6, "auto")
    )
    peer = f"ours with a given penalty {duration(given)}"
    row('The same with `reg="auto"`', duration(automatic), peer, f"{given / automatic:.2f}x")


def automatic_penalty():
    u, y = (column[:, None] for column in eg.datasets.narma(10_000))
    name = 'Build and fit with `reg="auto"`, 2000 x 10000, 0.005, NARMA10'
    fitting(name, Setup(2000, 0.005), u, y, {"reservoirpy": Reservoirpy}, readout__reg="auto")


def dense_prediction():
    X, y = data(9500)
    predicting("Predict, 1050 x 9500, 0.1", Setup(1050), (X[:1100], y[:1100]), X, WITHOUT_JAX)


def dense_fit():
    fitting("Build and fit, 1050 x 9500, 0.1", Setup(1050), *data(9500), WITHOUT_JAX)


def large_fit():
    """The other peers are left out: JAX takes longer, and rclib minutes."""
    name = "Build and fit, 4000 x 10000, 0.0025"
    fitting(name, Setup(4000, 0.0025), *data(10_000), {"reservoirpy": Reservoirpy})


JOBS = [
    few_rows,
    many_outputs,
    many_outputs_with_automatic_penalty,
    automatic_penalty,
    dense_prediction,
    dense_fit,
    large_fit,
]


def main(numbers=()):
    race_header()
    for job in [JOBS[int(number) - 1] for number in numbers] or JOBS:
        job()


if __name__ == "__main__":
    main(sys.argv[1:])
