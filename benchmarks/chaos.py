"""Lyapunov exponents and bands of default models, on the chaotic flows of dynamics.py.

    pip install dysts numba && python benchmarks/chaos.py FOLDER

The true exponents are integrated from the equations in `dysts`, as its stored ones are rough.
"""

import sys
from pathlib import Path

import dysts.flows
import numba
import numpy as np
from dynamics import PRIME, STARTS, tasks
from numba.np.unsafe.ndarray import to_fixed_tuple
from timing import header, row

import echogate as eg


def true_exponent(name, states):
    """The largest, per row, from a run of 100,000 rows beside a twin."""
    system = getattr(dysts.flows, name)()
    rhs, parameters, size = system._rhs, tuple(system.param_list), states.shape[1]

    @numba.njit
    def advance(x, dt, parts):
        x, at, total = x.copy(), x.copy(), x.copy()
        for _ in range(parts):
            for weight, ahead in ((1 / 6, 0.5), (1 / 3, 0.5), (1 / 3, 1.0), (1 / 6, 0.0)):  # RK4
                slope = rhs(*to_fixed_tuple(at, size), 0.0, *parameters)
                for k in range(size):
                    total[k] += weight * dt / parts * slope[k]
                    at[k] = x[k] + ahead * dt / parts * slope[k]
            for k in range(size):
                x[k] = at[k] = total[k]
        return x

    def misses(parts):
        rows = np.array([advance(x, dt, parts) for x in states[:-1:10]])
        return not (abs(rows - states[1::10]) / scale).max() < 1e-3

    dt, scale, parts = system.period / 30, states.std(0), 4
    while misses(parts):
        if (parts := 2 * parts) > 512:
            raise ValueError(f"the equations of {name} do not give its rows")
    x, offset, growth = states[0], scale, 0.0
    for _ in range(10_000):
        twin = x + 1e-8 * offset / np.linalg.norm(offset / scale)
        x, twin = (advance(point, 10 * dt, 10 * parts) for point in (x, twin))
        offset = (twin - x) / 1e-8
        growth += np.log(np.linalg.norm(offset / scale))
    return growth / 100_000


def exponents_table(flows):
    errors = {}
    for name, flow in flows.items():
        model = eg.ESN(300, random_state=0).fit(flow["states"][:5000])
        errors[name] = abs(model.lyapunov_spectrum(1)[0] / true_exponent(name, flow["states"]) - 1)
    missed = ", ".join(name for name, error in errors.items() if not error <= 0.15)
    header("Flows", "Largest exponent within 15%", "Median error", "Missed")
    within = sum(error <= 0.15 for error in errors.values())
    row(len(flows), within, f"{np.median([*errors.values()]):.1%}", missed)


def coverages(flow, columns, noise):
    """Of the noisy continuation and of the clean one, over the first three Lyapunov times."""
    states = flow["states"][:, :columns]
    seen = states + noise * states.std(0) * np.random.default_rng(1).normal(size=states.shape)
    steps = min(round(3 / float(flow["lyapunov_times_per_step"])), 900)
    model = eg.ESN(300, random_state=0).fit(seen[:5000])
    paths = model.sample(steps, prime=[seen[at - PRIME : at] for at in STARTS], random_state=0)
    band = np.quantile(paths, [0.1, 0.9], axis=1)
    truths = ([rows[at : at + steps] for at in STARTS] for rows in (seen, states))
    return [eg.metrics.coverage(np.array(truth), *band) for truth in truths]


def bands_table(flows):
    header(
        "View", "80% bands cover the measured values", "Middle half of the flows", "The true values"
    )
    views = {"noisy": (None, 0.01), "one noisy column": (1, 0.01), "clean": (None, 0)}
    for view, (columns, noise) in views.items():
        measured, true = np.transpose([coverages(flow, columns, noise) for flow in flows.values()])
        low, high = np.quantile(measured, [0.25, 0.75])
        row(view, f"{measured.mean():.1%}", f"{low:.0%} to {high:.0%}", f"{true.mean():.1%}")


if __name__ == "__main__":
    print(eg.ESN(300, random_state=0).fit(eg.datasets.lorenz(5000)).lyapunov_spectrum(dt=0.02))
    for folder in map(Path, sys.argv[1:]):
        bands_table(tasks(folder / "flows.npz"))
        exponents_table(tasks(folder / "flows.npz"))
