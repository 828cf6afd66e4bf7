"""Identify a plant from one record of its input and output, then simulate it on a new input.

The plant is a mass on a spring that stiffens. It rings for longer than a reservoir remembers, so
the fit chooses to feed its output back. It needs the plot extra. Give a path to save the picture.
"""

import sys

import numpy as np

import echogate as eg


def experiment(steps, seed):
    """A random force, and the position that a slightly noisy sensor reports."""
    random = np.random.default_rng(seed)
    force, measured = random.normal(size=steps), np.empty(steps)
    position = velocity = 0.0
    for step in range(steps):
        for _ in range(10):
            velocity += 0.05 * (0.4 * force[step] - 0.05 * velocity - position - 0.1 * position**3)
            position += 0.05 * velocity
        measured[step] = position + random.normal(0, 0.002)
    return force, measured


u, y = experiment(6000, seed=0)
new_u, new_y = experiment(1000, seed=1)

runs = {}
for name, tune in (("self-tuned", "auto"), ("fixed settings", False)):
    esn = eg.ESN(300, tune=tune, random_state=0).fit(u, y)
    runs[name] = esn.predict(new_u, initial_outputs=new_y[:50])
    error = eg.metrics.nrmse(new_y[50:], runs[name][50:])
    print(f"{name}: NRMSE {error:.3f}, feedback {esn.settings_['feedback']}")

axes = eg.plots.prediction(new_y[-200:], {name: run[-200:] for name, run in runs.items()})
if len(sys.argv) > 1:
    axes.figure.savefig(sys.argv[1], dpi=100)
