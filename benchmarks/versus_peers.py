"""Echo state networks against reservoirpy and rclib, on the same work."""

import sys
from functools import partial

import numpy as np
import protocols
import reservoirpy.nodes
from peers import PEERS, WITHOUT_JAX, Rclib, Reservoirpy, Setup, ours
from timing import THREADS, race, race_header

import echogate as eg


def data(steps, inputs=1, outputs=1):
    """Standardised Mackey-Glass columns, and their next rows."""
    series = eg.datasets.mackey_glass(steps + 1 + 50 * max(inputs, outputs))
    series = (series - series.mean()) / series.std()

    def columns(count, lead):
        return np.column_stack([series[50 * k + lead :][:steps] for k in range(count)])

    return columns(inputs, 0), columns(outputs, 1)


def fitting(name, setup, X, y, peers=PEERS, **changes):
    jobs = {label: lambda peer=peer: peer(setup).fit(X, y) for label, peer in peers.items()}
    race(name, lambda: ours(setup, **changes).fit(X, y), jobs)


def predicting(name, setup, train, X, peers=PEERS):
    jobs = {label: partial(peer(setup).fit(*train).predict, X) for label, peer in peers.items()}
    race(name, partial(ours(setup).fit(*train).predict, X), jobs)


def fits():
    for units, steps, density in [
        (100, 3000, 0.1),
        (300, 5000, 0.1),
        (1000, 10_000, 0.1),
        (1000, 10_000, 0.01),
    ]:
        fitting(f"Build and fit, {units} x {steps}, {density}", Setup(units, density), *data(steps))


def default_fits():
    laser = protocols.laser()[:5001, None] / 50
    for name, (X, y) in {"Mackey-Glass": data(5000), "Santa Fe": (laser[:-1], laser[1:])}.items():
        fitting(
            f'Build and fit with `reg="auto"`, 300 x 5000, {name}',
            Setup(300),
            X,
            y,
            readout__reg="auto",
        )


def odd_fits():
    fitting("Build and fit, 37 x 400, 0.2", Setup(37, 0.2), *data(400))
    fitting("Build and fit, 613 x 7919, 0.03, 64 inputs", Setup(613, 0.03), *data(7919, 64))
    fitting("Build and fit, 257 x 4001, 0.05, 100 outputs", Setup(257, 0.05), *data(4001, 3, 100))
    X, y = (part.reshape(2000, 25, 1) for part in data(50_000))
    fitting(
        "Build and fit, 211 units, 2000 series of 25",
        Setup(211),
        X,
        y,
        {"reservoirpy": Reservoirpy},
    )


def predictions():
    X, y = data(10_000)
    predicting("Predict, 1000 x 10000, 0.1", Setup(1000), (X[:1100], y[:1100]), X)
    predicting("Predict, 300 x 200, 0.1", Setup(300), (X[:1000], y[:1000]), X[:200])
    wide = data(4001, 64, 100)
    predicting("Predict, 257 x 4001, 0.05, 64 inputs, 100 outputs", Setup(257, 0.05), wide, wide[0])


def many_series():
    """JAX is left out: reservoirpy compiles again for each series, which takes minutes."""
    X = data(100_000)[0].reshape(1000, 100, 1)
    predicting("Predict, 1000 series of 100, 300 units", Setup(300), data(1000), X, WITHOUT_JAX)


def never_forgetting():
    setup = Setup(300, radius=1.4, input_scale=0.001, bias=False)
    X, y = data(5000)
    fitting("Build and fit, 300 x 5000, radius 1.4, weak input", setup, X, y)
    predicting("Predict, 300 x 5000, radius 1.4, weak input", setup, (X, y), X)


def closed_loops():
    X, y = data(3000)
    setup = Setup(300, reg=1e-3, input_scale=0.5)
    jobs = {
        label: partial(peer(setup).fit(X, y).generate, 5000, y[-1])
        for label, peer in WITHOUT_JAX.items()
    }
    race("Generate 5000 steps, 300 units", partial(ours(setup).fit(X, y).generate, 5000), jobs)


def each(function, *columns):
    def job():
        for arguments in zip(*columns, strict=True):
            function(*arguments)

    return job


def steps():
    X, y = data(1000)
    for units in (100, 300):
        setup = Setup(units)
        jobs = {
            "rclib": each(Rclib(setup).fit(X, y).step, list(X[:, None])),
            "reservoirpy": each(Reservoirpy(setup).fit(X, y).step, list(X)),
        }
        job = each(ours(setup).fit(X, y).stream().step, list(X))
        race(f"One step from Python, {units} units", job, jobs, per=len(X))


def architectures():
    lorenz = eg.datasets.lorenz(10_001) / 10
    fitting(
        "NVAR fit, 3 inputs, 3 delays, 10000 steps", Setup(0, delays=3), lorenz[:-1], lorenz[1:]
    )
    fitting("Deep fit, 3 x 200 units, 5000 steps", Setup(200, layers=3), *data(5000))


def online():
    X, y = data(2000)
    setup = Setup(300, reg=1e-3, forgetting=0.999)
    fitting("RLS, 300 x 2000", setup, X, y)
    stream = ours(setup).fit(X[:50], y[:50]).stream()
    rows = list(X[:300, None]), list(y[:300, None])
    race(
        "RLS, one step from Python, 300 units",
        each(
            lambda u, target: (stream.step(u), stream.learn(target)), list(X[:300]), list(y[:300])
        ),
        {name: each(PEERS[name](setup).learn, *rows) for name in ("rclib", "reservoirpy")},
        per=300,
    )


def classification():
    train, labels = protocols.labelled_sequences("JapaneseVowels", "TRAIN")
    test, _ = protocols.labelled_sequences("JapaneseVowels", "TEST")
    one_hot = np.eye(9)[np.unique(labels, return_inverse=True)[1]]

    def peer():
        reservoir = reservoirpy.nodes.Reservoir(300, 0.5, 0.8, 0.1, 1.0, 10 / 300, seed=0)
        fitted, unseen = ([s.mean(axis=0) for s in reservoir.run(part)] for part in (train, test))
        return reservoirpy.nodes.Ridge(1e-3).fit(np.array(fitted), one_hot).run(np.array(unseen))

    for reg in (1e-3, "auto"):
        model = eg.ESNClassifier(300, pooling="mean", reg=reg, n_threads=THREADS, random_state=0)
        race(
            f"Japanese Vowels, mean pooling, fit and predict, `reg={reg!r}`",
            lambda model=model: model.fit(train, labels).predict(test),
            {"reservoirpy": peer},
        )


def search():
    """The peer replays our trials with no sampler, with one given penalty or the best of six."""
    series = protocols.laser()[:5001, None] / 50
    X, y, cut = series[:-1], series[1:], 3750
    tuner = eg.ESNSearch(eg.ESN(300, n_threads=THREADS), 30, random_state=0, progress=False)
    models = [
        eg.ESN(300).set_params(**{k: v for k, v in trial.items() if k != "loss"})
        for trial in tuner.fit(X, y).trials_
    ]

    def trial(model, rows, penalties):
        reservoir = reservoirpy.nodes.Reservoir(
            300,
            model.reservoir_driver.leaky_coefficient,
            model.reservoir.radius,
            model.input_layer.scaling,
            1.0,
            10 / 300,
            bias=model.bias.scaling / 2,
            seed=0,
        )
        features = np.hstack([reservoir.run(X), X])
        if isinstance(model.states_type, list):
            features = np.hstack([features, features**2])
        ridges = (
            reservoirpy.nodes.Ridge(reg).fit(features[:rows], y[:rows], warmup=100)
            for reg in penalties
        )
        return min(np.abs(ridge.run(features[cut:]) - y[cut:]).mean() for ridge in ridges)

    def peer(penalties):
        trial(min(models, key=lambda model: trial(model, cut, penalties)), len(X), penalties[:1])

    for name, penalties in {"one penalty": [1e-6], "six penalties": np.logspace(-8, 2, 6)}.items():
        jobs = {"reservoirpy": partial(peer, penalties)}
        race(
            f"Search, 30 trials on Santa Fe; the peer tries {name}", partial(tuner.fit, X, y), jobs
        )


GROUPS = [
    fits,
    default_fits,
    odd_fits,
    predictions,
    many_series,
    never_forgetting,
    closed_loops,
    steps,
    architectures,
    online,
    classification,
    search,
]


def main(names=()):
    race_header()
    for group in GROUPS:
        if not names or group.__name__ in names:
            group()


if __name__ == "__main__":
    main(sys.argv[1:])
