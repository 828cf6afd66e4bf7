"""What the defaults reach on chaotic flows and real plants, and what tuning and the guard cost.

    python benchmarks/dynamics.py [FOLDER]

With no folder it runs only the timings. The folder holds two archives whose keys are `task.part`:

- `flows.npz`: `states`, at least 10,600 rows at 30 steps a period, and `lyapunov_times_per_step`.
  The equations and exponents are those of Gilpin's `dysts` package.
- `plants.npz`: `u`, `y`, `test_u`, `test_y`, the error's `unit`, and whether the test record is
  `separate`. Silverbox, Wiener-Hammerstein and the tanks are from nonlinearbenchmark.org; the dryer
  and the steam generator from DaISy; the gas furnace from Box and Jenkins; the actuator from
  Sjöberg.
"""

import sys
import time
from pathlib import Path

import numpy as np
from reservoirpy import nodes
from timing import duration, header, row, seconds

import echogate as eg

HORIZON, PRIME = 900, 200
STARTS = range(5200, 10_000, 500)

#: The columns seen, the noise in deviations, and the training rows.
VIEWS = {
    "clean": (None, 0, 5000),
    "noisy": (None, 0.01, 5000),
    "one column": (1, 0, 5000),
    "one noisy column": (1, 0.01, 5000),
    "short": (None, 0, 600),
}


def tasks(path):
    found = {}
    for key, values in np.load(path).items():
        name, _, part = key.partition(".")
        found.setdefault(name, {})[part] = values
    return found


def valid_steps(run, truth, deviation):
    wrong = ~(np.linalg.norm((run - truth) / deviation, axis=1) <= 0.4 * len(deviation) ** 0.5)
    return wrong.argmax() if wrong.any() else len(truth)


def own_loop(model, prime, steps=HORIZON):
    """A loop that blows up keeps its first steps."""
    try:
        run = model.generate(steps, prime)
    except eg.NumericalError:
        return own_loop(model, prime, steps // 3)
    return np.vstack([run, np.full((HORIZON - steps, prime.shape[1]), np.nan)])


def judge(loop, seen, states):
    """The median valid steps, and the share of runs that stay near the data and keep moving."""
    deviation, low, high = states.std(0), states.min(0), states.max(0)
    valid, sound = [], []
    for start in STARTS:
        run = loop(seen[start - PRIME : start])
        valid.append(valid_steps(run, states[start : start + HORIZON], deviation))
        near = (abs(run - (low + high) / 2) < 1.5 * (high - low)).all()
        sound.append(near and np.mean((run[HORIZON // 2 :].std(0) / deviation) ** 2) > 0.3**2)
    return np.median(valid), np.mean(sound)


def on_flow(flow, view, **options):
    columns, noise, rows = VIEWS[view]
    states = flow["states"][:, :columns]
    seen = states + noise * states.std(0) * np.random.default_rng(1).normal(size=states.shape)
    model = eg.ESN(300, random_state=0, **options).fit(seen[:rows])
    valid, sound = judge(lambda prime: own_loop(model, prime), seen, states)
    return valid * flow["lyapunov_times_per_step"], sound


def flows_table(flows):
    header("View", "Lyapunov times", "Sound runs", "With `tune=False`", "Sound runs")
    for view in VIEWS:
        cells = []
        for tune in ("auto", False):
            valid, sound = np.transpose([on_flow(flow, view, tune=tune) for flow in flows.values()])
            cells += [f"{np.median(valid):.1f}", f"{sound.mean():.1%}"]
        row(view, *cells)


def plant_error(plant, model):
    shown = 50 if plant["separate"] else 0
    outputs = plant["test_y"][:shown] if shown else None
    errors = model.predict(plant["test_u"], initial_outputs=outputs) - plant["test_y"]
    return np.sqrt(np.mean((errors[shown:] / plant["unit"]) ** 2))


def plants_table(plants):
    header("Plant", "Free-run RMSE", "With `tune=False`")
    for name, plant in plants.items():
        cells = []
        for tune in ("auto", False):
            models = (eg.ESN(300, tune=tune, random_state=seed) for seed in range(3))
            errors = [plant_error(plant, model.fit(plant["u"], plant["y"])) for model in models]
            cells.append(f"{np.median(errors):.3g}")
        row(name, *cells)


class Peer:
    """reservoirpy, on standardised rows."""

    def __init__(self, series, radius=0.9, scaling=0.3, leak=1.0, ridge=1e-6):
        self.mean, self.deviation = series.mean(0), series.std(0)
        bias = np.random.default_rng(0).uniform(-1, 1, 300)
        self.reservoir = nodes.Reservoir(
            300, lr=leak, sr=radius, input_scaling=scaling, input_connectivity=1, bias=bias, seed=0
        )
        rows = (series - self.mean) / self.deviation
        self.readout = nodes.Ridge(ridge).fit(self.reservoir.run(rows[:-1])[100:], rows[101:])

    def loop(self, prime, steps=HORIZON):
        self.reservoir.reset()
        state, run = self.reservoir.run((prime - self.mean) / self.deviation)[-1], []
        for _ in range(steps):
            run.append(self.readout.step(state))
            state = self.reservoir.step(run[-1])
        return np.array(run) * self.deviation + self.mean


def peer_model_fit(series):
    model = nodes.Reservoir(300, sr=0.9, input_scaling=0.02, seed=0) >> nodes.Ridge(1e-6)
    return model.fit(series[:-1], series[1:], warmup=100)


def searched_peer(series, trials=20):
    """Random search, by the valid time of two loops in the last fifth; then a refit."""
    random, cut, results = np.random.default_rng(0), len(series) * 4 // 5, []
    for _ in range(trials):
        radius, leak = random.uniform(0.05, 1.2), min(1, random.uniform(0.2, 1.4))
        settings = radius, 10 ** random.uniform(-1.5, 0.2), leak, 10 ** random.uniform(-11, -4)
        peer, valid = Peer(series[:cut], *settings), 0
        for start in (cut, cut + 500):
            run = peer.loop(series[start - PRIME : start], 500)
            valid += valid_steps(run, series[start : start + 500], series.std(0))
        results.append((valid, settings))
    return Peer(series, *max(results)[1])


def search_table(flows):
    header("Every fourth clean flow", "Lyapunov times", "Time for a flow")
    fits = {
        "ours, self-tuned": lambda rows: eg.ESN(300, random_state=0).fit(rows),
        "reservoirpy, 20 trials": searched_peer,
    }
    for name, fit in fits.items():
        valid, times = [], []
        for flow in list(flows.values())[::4]:
            states, began = flow["states"], time.perf_counter()
            model = fit(states[:5000])
            times.append(time.perf_counter() - began)
            loop = getattr(model, "loop", lambda prime, model=model: own_loop(model, prime))
            valid.append(judge(loop, states, states)[0] * flow["lyapunov_times_per_step"])
        row(name, f"{np.median(valid):.1f}", duration(np.median(times)))


def compare(name, first, second, per=1):
    times = [seconds(job, budget=0.5) / per for job in (first, second)]
    row(name, *map(duration, times), f"{times[0] / times[1]:.2f}")


def stepping(model, rows):
    def run():
        step = model.stream().step
        for values in rows:
            step(values)

    return run


def costs_table():
    series = eg.datasets.lorenz(100_000)
    train, later = series[:5000], series[4999:25_000]

    def fit(units, rows, **options):
        return lambda: eg.ESN(units, random_state=0, **options).fit(rows)

    header("First : second, on the Lorenz system", "First", "Second", "Ratio")
    peers = {"`Model.fit`": lambda: peer_model_fit(train), "nodes by hand": lambda: Peer(train)}
    for way, job in peers.items():
        compare(f"Self-tuned : reservoirpy's {way}, 300 x 5000", fit(300, train), job)
    for units, steps in [(50, 300), (300, 5000), (1000, 100_000)]:
        jobs = (fit(units, series[:steps], tune=tune) for tune in ("auto", False))
        compare(f"Self-tuned : `tune=False`, fit, {units} x {steps}", *jobs)
    guarded = fit(300, train)()
    plain = fit(300, train, guard=False)().set_params(**guarded.settings_).fit(train)
    compare("Guarded : not, predict", lambda: guarded.predict(later), lambda: plain.predict(later))
    rows = list(later[:5000])
    compare("Guarded : not, a step", stepping(guarded, rows), stepping(plain, rows), len(rows))
    primes = [series[start : start + 100] for start in range(0, 64_000, 1000)]
    stretches = [series[start : start + 1100] for start in range(0, 64_000, 1000)]
    compare(
        "`generate` from 64 primes : `predict` of as many steps",
        lambda: guarded.generate(1000, primes),
        lambda: guarded.predict(stretches),
    )


if __name__ == "__main__":
    costs_table()
    for folder in map(Path, sys.argv[1:]):
        search_table(tasks(folder / "flows.npz"))
        flows_table(tasks(folder / "flows.npz"))
        plants_table(tasks(folder / "plants.npz"))
