"""Each feature's time at a small and a large size, and its growth with ten times each dimension.

Give names, such as tuned_fit, to run only those.
"""

import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
from timing import THREADS, duration, header, row, seconds

import echogate as eg

COMMON = {"n_threads": THREADS, "random_state": 0}
FEATURES = []


def feature(title, **sizes):
    """Lists a function that makes a job. Each size is a pair: small, large."""

    def listed(make):
        FEATURES.append((title, make, sizes))
        return make

    return listed


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def plant(steps, inputs, outputs):
    """Noisy, saturating mixtures of the inputs' last three rows."""
    u = noise(steps, inputs)
    lags = np.hstack([np.roll(u, lag, axis=0) for lag in range(3)])
    mixed = lags @ noise(3 * inputs, outputs) / np.sqrt(3 * inputs)
    return u, np.tanh(mixed) + 0.02 * np.random.default_rng(1).normal(size=mixed.shape)


@cache
def flow(steps, columns=3):
    return eg.datasets.lorenz(steps) if columns == 3 else eg.datasets.lorenz96(steps, columns)


@cache
def flow_model(units):
    return eg.ESN(units, **COMMON).fit(flow(5003))


@feature("Tuned fit", units=(71, 503), steps=(1009, 20_011), inputs=(11, 31), outputs=(11, 31))
def tuned_fit(units, steps, inputs, outputs):
    return partial(eg.ESN(units, **COMMON).fit, *plant(steps, inputs, outputs))


@feature("Tuned fit of next rows", units=(71, 503), steps=(1009, 20_011), columns=(11, 31))
def tuned_loop(units, steps, columns):
    return partial(eg.ESN(units, **COMMON).fit, flow(steps, columns))


@feature("Guarded `predict`, novel rows", units=(71, 503), steps=(1009, 20_011), outputs=(3, 31))
def guarded(units, steps, outputs):
    esn = eg.ESN(units, tune=False, **COMMON).fit(*plant(3001, 2, outputs))
    return partial(esn.predict, 5 * noise(steps, 2))


@feature("`generate`", units=(71, 503), steps=(211, 2003), primes=(11, 67))
def generate(units, steps, primes):
    starts = [flow(5003)[7 * k :][:100] for k in range(primes)]
    return partial(flow_model(units).generate, steps, starts)


@feature("`sample`", units=(71, 503), steps=(211, 2003), paths=(23, 211))
def sample(units, steps, paths):
    return partial(flow_model(units).sample, steps, paths, random_state=0)


@feature("`lyapunov_spectrum`", units=(71, 503), steps=(1009, 10_007), exponents=(3, 7))
def lyapunov(units, steps, exponents):
    return partial(flow_model(units).lyapunov_spectrum, exponents, steps)


@feature("`export_c`", units=(71, 503), outputs=(3, 31))
def export(units, outputs):
    esn = eg.ESN(units, tune=False, **COMMON).fit(*plant(3001, 2, outputs))
    folder = tempfile.TemporaryDirectory()
    return lambda: esn.export_c(Path(folder.name, "model.h"))


@feature("`TiledESN` fit", units=(71, 503), steps=(503, 3001), points=(23, 101))
def tiled_fit(units, steps, points):
    return partial(eg.TiledESN(units, **COMMON).fit, flow(steps, points))


@feature("`TiledESN` generate", units=(71, 503), steps=(211, 1009), points=(23, 101))
def tiled_generate(units, steps, points):
    return partial(eg.TiledESN(units, **COMMON).fit(flow(1009, points)).generate, steps)


@feature(
    "Classifier, fit and predict",
    sequences=(61, 1009),
    steps=(53, 307),
    channels=(2, 7),
    classes=(3, 11),
)
def classifier(sequences, steps, channels, classes):
    labels = np.arange(sequences) % classes
    X = noise(sequences, steps, channels) + noise(classes, steps, channels)[labels]
    return lambda: eg.ESNClassifier(**COMMON).fit(X, labels).predict(X)


@feature("Forecaster, fit and predict", series=(7, 211), steps=(211, 1009), horizon=(7, 48))
def forecaster(series, steps, horizon):
    season = 5 * np.sin(2 * np.pi * np.arange(steps) / 24)
    panel = list(100 + season + noise(series, steps).cumsum(1) / 3)
    return lambda: eg.Forecaster(horizon, **COMMON).fit(panel).predict()


@feature(
    "Selection network, forward and backward", rows=(67, 4099), variables=(5, 23), width=(12, 40)
)
def selection(rows, variables, width):
    network = eg.VariableSelectionNetwork([3] * variables, width, random_state=0)
    x, dy = (noise(rows, size).astype("float32") for size in (3 * variables, width))
    return lambda: network.backward(network.forward(x)[1], dy)


@feature("`GRNClassifier`, 3 epochs", rows=(503, 10_007), columns=(7, 29), classes=(2, 5))
def table(rows, columns, classes):
    X = noise(rows, columns)
    labels = (X @ noise(columns, classes)).argmax(1)
    return lambda: eg.GRNClassifier(max_epochs=3, **COMMON).fit(X, labels).predict(X)


def measure(title, make, sizes):
    small, large = ({name: pair[k] for name, pair in sizes.items()} for k in (0, 1))

    def time(**changes):
        return seconds(make(**small | changes), 0.2)

    def timed(size, value):
        return f"{duration(value)} ({', '.join(map(str, size.values()))})"

    base = time()
    growth = [f"{name} {time(**{name: 10 * size}) / base:.1f}" for name, size in small.items()]
    row(title, timed(small, base), timed(large, time(**large)), ", ".join(growth))


def main(names=()):
    header("Job", "Small", "Large", "Growth of the small job, with ten times the")
    for title, make, sizes in FEATURES:
        if not names or make.__name__ in names:
            measure(title, make, sizes)


if __name__ == "__main__":
    main(sys.argv[1:])
