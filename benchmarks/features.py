"""The time of every other public feature, on a small and on a large input of odd size."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from timing import THREADS, duration, header, row, seconds

import echogate as eg

SIZES = [(53, 701), (503, 20_011)]  # units, steps

OPTIONS = {
    "defaults": {},
    "`reg=0`": {"readout": eg.StandardRidge(0.0)},
    "RLS": {"readout": eg.RLS(0.9999)},
    "LMS": {"readout": eg.LMS()},
    "`GRNReadout`": {"readout": eg.GRNReadout()},
    "float32": {"dtype": "float32"},
    "MRNN": {"reservoir_driver": eg.MRNN()},
    "GRU": {"reservoir_driver": eg.GRU()},
    "ES2N": {"reservoir_driver": eg.ES2N()},
    "EulerSN": {"reservoir_driver": eg.EulerSN()},
    "Python activation": {"reservoir_driver": eg.RNN(np.sin)},
    "`orthogonal`": {"reservoir": eg.orthogonal()},
    "`small_world`": {"reservoir": eg.small_world()},
    "`block_diagonal`": {"reservoir": eg.block_diagonal()},
    "`cycle_jumps`": {"reservoir": eg.cycle_jumps()},
    "`NLAT2`": {"states_type": eg.NLAT2()},
    "`SquaredStates`": {"states_type": eg.SquaredStates()},
    "noise": {"noise": 1e-4},
    "feedback": {"feedback": eg.scaled_rand(0.01)},
    "hybrid": {"physical_model": np.square},
    "ensemble of 3": {"ensemble": 3},
}


def model(units, **options):
    return eg.ESN(units, tune=False, n_threads=THREADS, random_state=0, **options)


def fit_and_predict(units, steps, options):
    u, y = eg.datasets.narma(steps)
    esn = model(units, **options)
    return [partial(esn.fit, u, y), partial(esn.predict, u)]


def other_calls(units, steps, path):
    series = eg.datasets.lorenz(steps)
    esn = model(units).fit(series)
    growing = model(units).fit(series)
    primes = series[: steps // 64 * 64].reshape(64, -1, 3)
    return {
        "`partial_fit` of 100 more rows": partial(growing.partial_fit, series[:100]),
        "`with_penalty`": partial(esn.with_penalty, 1e-3),
        "`transform`": partial(esn.transform, series),
        "`generate`, as many steps": partial(esn.generate, steps),
        "`generate`, 100 steps from 64 primes": partial(esn.generate, 100, primes),
        "`save`": partial(esn.save, path),
        "`load`": partial(eg.load, path),
        "`diagnostics.forgetting`": partial(eg.diagnostics.forgetting, esn, series),
        "`diagnostics.memory_capacity`": partial(eg.diagnostics.memory_capacity, esn, None, steps),
        "`datasets.mackey_glass`": partial(eg.datasets.mackey_glass, steps),
    }


def timed(jobs):
    return [duration(seconds(job, 0.2)) for job in jobs]


def main():
    sizes = [f"{units} x {steps}" for units, steps in SIZES]
    header("Option", *(f"{call}, {size}" for size in sizes for call in ("Fit", "Predict")))
    for name, options in OPTIONS.items():
        row(name, *timed(job for size in SIZES for job in fit_and_predict(*size, options)))
    header("Call", *sizes)
    with tempfile.TemporaryDirectory() as folder:
        small, large = (other_calls(*size, Path(folder, str(size[0]))) for size in SIZES)
        for name in small:
            row(name, *timed([small[name], large[name]]))


if __name__ == "__main__":
    main()
