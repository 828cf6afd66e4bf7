"""echogate against itself: drivers, precisions, threads, sizes, and the cutting of a series."""

from functools import partial

import numpy as np
from timing import THREADS, duration, header, row, seconds

import echogate as eg

SERIES = eg.datasets.mackey_glass(100_000)


def model(units, density=None, **options):
    settings = {
        "reservoir": eg.rand_sparse(0.9, density),
        "readout": eg.StandardRidge(1e-6),
        "n_threads": THREADS,
        "random_state": 0,
    }
    return eg.ESN(units, tune=False, **settings).set_params(**options)


def states(units, data, density=None, **options):
    return partial(model(units, density, **options).fit(SERIES[:2000]).transform, data)


def compare(name, first, second):
    """Each is timed twice, in turn, so that a slow spell of the machine counts for neither."""
    times = np.min([[seconds(job, 0.5) for job in (first, second)] for _ in range(2)], axis=0)
    row(name, *map(duration, times), f"{times[0] / times[1]:.2f}")


def drivers():
    for units, density in [(300, 0.1), (1000, None)]:
        gates = eg.rand_sparse(1.0, density)
        job = partial(states, units, SERIES[:20_000], density)
        size = f"{units} units, density {density or 10 / units}"
        for name, driver in {
            "MRNN": eg.MRNN(leaky_coefficient=1.0),
            "Full GRU": eg.GRU(reservoir=gates),
            "Type 3 GRU": eg.GRU(variant="type3"),
        }.items():
            compare(f"{name} : RNN, states, {size}", job(reservoir_driver=driver), job())
        compare(f"float64 : float32, states, {size}", job(), job(dtype="float32"))


def threads():
    short = np.random.default_rng(0).normal(size=(2000, 100, 1))
    for name, job in {
        "fit, 2000 x 20000": lambda n: partial(model(2000, n_threads=n).fit, SERIES[:20_000]),
        'fit with `reg="auto"`, 500 x 50000': lambda n: partial(
            model(500, readout=eg.StandardRidge(), n_threads=n).fit, SERIES[:50_000]
        ),
        "predict, 1000 x 100000": lambda n: partial(
            model(1000, n_threads=n).fit(SERIES[:2000]).predict, SERIES
        ),
        "predict, 2000 series of 100, 300 units": lambda n: partial(
            model(300, n_threads=n).fit(short[:20]).predict, short
        ),
    }.items():
        compare(f"1 thread : 2 threads, {name}", job(1), job(2))


def sizes():
    short = np.random.default_rng(0).normal(size=(10_000, 50, 1))
    for name, data in {
        "100,000 : 10,000 steps": SERIES,
        "10,000 : 1,000 series of 50": short,
    }.items():
        jobs = {
            f"fit, `reg={reg!r}`": model(300, readout__reg=reg).fit for reg in ("auto", 1e-3, 1e-6)
        }
        jobs["predict"] = model(300).fit(data[:500]).predict
        for label, job in jobs.items():
            compare(
                f"{name}, 300 units, {label}",
                partial(job, data),
                partial(job, data[: len(data) // 10]),
            )


def cutting():
    restless = {
        "reservoir": eg.rand_sparse(1.4, 0.1),
        "input_layer": eg.scaled_rand(0.001),
        "bias": eg.zeros(),
    }
    for name, options in {"never forgets": restless, "forgets": {"density": 0.1}}.items():
        job = partial(states, 300, SERIES[:5000], **options)
        compare(
            f"Default : `time_parallel=False`, states, 300 x 5000, {name}",
            job(),
            job(time_parallel=False),
        )


def main():
    header("First : second", "First", "Second", "Ratio")
    for group in (drivers, threads, sizes, cutting):
        group()


if __name__ == "__main__":
    main()
