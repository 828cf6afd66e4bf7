"""TiledESN on chaotic fields: what its defaults reach, how it scales, and its peers.

pip install xesn OpenReservoirComputing && python benchmarks/fields.py [defaults scaling peers]
"""

import sys
import time
from functools import partial

import numpy as np
from timing import duration, header, row, seconds

import echogate as eg

TRAIN, PRIME, HORIZON = 5000, 100, 800
RACE = 250  # the steps that each library generates
STARTS = range(5200, 10_000, 500)


def plane(steps, size=16):
    """Lorenz-96 with advection along both axes of a torus, by Runge-Kutta steps of 0.01."""

    def flow(x):
        ahead = sum((np.roll(x, -1, a) - np.roll(x, 2, a)) * np.roll(x, 1, a) for a in (0, 1))
        return ahead / 2 - x + 8

    x, rows = np.random.default_rng(0).normal(size=(size, size)), []
    for _ in range(5 * (steps + 200)):
        a = flow(x)
        b = flow(x + 0.005 * a)
        c = flow(x + 0.005 * b)
        x = x + 0.01 / 6 * (a + 2 * b + 2 * c + flow(x + 0.01 * c))
        rows.append(x)
    return np.array(rows[1000::5])


ks, l96 = eg.datasets.kuramoto_sivashinsky, eg.datasets.lorenz96

#: How to make each field, and its Lyapunov times per step where they are known.
FIELDS = {
    "Kuramoto-Sivashinsky, length 100, 256 points": (ks, 0.093 * 0.25),
    "Lorenz-96, 40 variables, forcing 8": (l96, 1.68 * 0.05),
    "Kuramoto-Sivashinsky, length 60, 128 points": (partial(ks, length=60, n_points=128), None),
    "Kuramoto-Sivashinsky, length 22, 64 points": (partial(ks, length=22, n_points=64), None),
    "Lorenz-96, 60 variables, forcing 12": (partial(l96, n_variables=60, forcing=12), None),
    "Lorenz-96, 25 variables, forcing 5": (partial(l96, n_variables=25, forcing=5), None),
    "Lorenz-96 on a torus, 16 x 16": (plane, None),
}


def timed(job, *arguments):
    """The result and the time of one run, for jobs that are too slow to repeat."""
    start = time.perf_counter()
    return job(*arguments), time.perf_counter() - start


def valid_steps(model, field):
    runs = model.generate(HORIZON, [field[at - PRIME : at] for at in STARTS])
    truths = [field[at : at + HORIZON] for at in STARTS]
    return np.median([*map(partial(eg.metrics.valid_time, reference=field), truths, runs)])


def spectrum_error(run, truth):
    """The largest relative error among the bands that have a tenth of the peak's power.

    A band is three wavenumbers. Single ones differ by 6 to 18% between true runs this long.
    """
    own, true = (
        (abs(np.fft.rfft(rows - truth.mean())[..., 1:]) ** 2).mean(tuple(range(rows.ndim - 1)))
        for rows in (run, truth)
    )
    own, true = (np.add.reduceat(power, range(0, len(power), 3)) for power in (own, true))
    return abs(own / true - 1)[true > true.max() / 10].max()


def defaults():
    header("Field", "Tile, halo", "Fit", "Valid steps", "Lyapunov times", "Spectrum's error")
    for name, (make, rate) in FIELDS.items():
        field = make(11_000 if make is plane else 60_000)
        model, took = timed(eg.TiledESN(1000, random_state=0).fit, field[:TRAIN])
        steps = valid_steps(model, field)
        error = spectrum_error(model.generate(20_000), field)
        layout = f"{model.tile_[0]}, {model.halo_[0]}"
        row(
            name,
            layout,
            duration(took),
            steps,
            f"{steps * rate:.1f}" if rate else "",
            f"{error:.0%}",
        )


def scaling():
    header("Lorenz-96 variables", "Default fit", "Fit with given settings", "1,000 steps")
    for size in (100, 1000):
        field = l96(2000, size)
        model = eg.TiledESN(300, random_state=0)
        given = eg.TiledESN(300, tile=2, halo=3, shared=True, readout=eg.StandardRidge(1e-6))
        given.set_params(tune=False, random_state=0)
        jobs = partial(model.fit, field), partial(given.fit, field), partial(model.generate, 1000)
        row(size, *(duration(seconds(job)) for job in jobs))


def ours(train, tile, halo, **options):
    model = eg.TiledESN(1000, tile=tile, halo=halo, random_state=0, **options).fit(train)
    return partial(model.generate, RACE)


def xesn(train, tile, halo, scaling, radius, bias, reg):
    import xarray
    from xesn import LazyESN

    def labelled(rows):
        coordinates = {"x": np.arange(rows.shape[1]), "time": np.arange(len(rows))}
        return xarray.DataArray(rows.T, coordinates)

    uniform = {"distribution": "uniform", "random_seed": 0}
    model = LazyESN(
        *({"x": tile}, {"x": halo}, "periodic", 1000, 1.0, reg),
        persist=True,
        input_kwargs={"factor": scaling, "normalization": "multiply", **uniform},
        adjacency_kwargs={"factor": radius, "normalization": "eig", "is_sparse": True}
        | {"connectedness": 10, **uniform},
        bias_kwargs={"factor": bias, **uniform},
    )
    model.build()
    model.train(labelled(train), n_spinup=PRIME)

    def generate(prime):
        padded = np.pad(prime, [(0, RACE), (0, 0)])  # it takes the forecast's times from here
        return model.predict(labelled(padded), RACE, PRIME - 1).to_numpy().T[1:]

    return generate


def orc(train, tile, halo, scaling, radius, bias, reg):
    import jax

    jax.config.update("jax_enable_x64", True)
    from orc.forecaster import ESNForecaster, train_ESNForecaster

    points = train.shape[1]
    layout = {"chunks": points // tile, "locality": halo}
    model = ESNForecaster(points, 1000, 1.0, bias, scaling, 0.01, radius, **layout)
    model, _ = jax.block_until_ready(
        train_ESNForecaster(model, jax.numpy.asarray(train), spinup=PRIME, beta=reg)
    )
    return lambda prime: np.asarray(model.forecast_from_IC(RACE, jax.numpy.asarray(prime)))


def peers():
    """All have the same tiles, halos and units. Peers get the best settings of a few trials."""
    header("Field", "Library", "Fit", f"{RACE} steps", "Valid steps")
    for name, field, layout, settings in (
        ("Kuramoto-Sivashinsky", ks(11_000), (16, 10), (0.05, 0.1, 1.0, 1e-4)),
        ("Lorenz-96", l96(11_000), (4, 4), (0.1, 0.1, 1.0, 1e-9)),
    ):
        field = (field - field.mean()) / field.std()
        for library, fit in {
            "ours": partial(ours, field[:TRAIN], *layout),
            "ours, a readout for each tile": partial(ours, field[:TRAIN], *layout, shared=False),
            "xesn": partial(xesn, field[:TRAIN], *layout, *settings),
            "OpenReservoirComputing": partial(orc, field[:TRAIN], *layout, *settings),
        }.items():
            generate, fitting = timed(fit)
            runs = [timed(generate, field[at - PRIME : at]) for at in STARTS[:3]]
            steps = [
                eg.metrics.valid_time(field[at : at + RACE], run, reference=field)
                for at, (run, _) in zip(STARTS, runs, strict=False)
            ]
            running = min(took for _, took in runs)
            row(name, library, duration(fitting), duration(running), np.median(steps))


if __name__ == "__main__":
    for part in sys.argv[1:] or ("defaults", "scaling", "peers"):
        {"defaults": defaults, "scaling": scaling, "peers": peers}[part]()
