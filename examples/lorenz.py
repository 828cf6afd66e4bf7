"""Tune a reservoir for the closed loop, and see how long it follows the Lorenz system.

It needs the search and plot extras. Give a path to save the picture.
"""

import sys

import echogate as eg

LYAPUNOV_TIMES_A_STEP = 0.02 * 0.9056

series = eg.datasets.lorenz(7000)
train, test = series[:5000], series[5000:]

default = eg.ESN(300, random_state=0).fit(train)
search = eg.ESNSearch(default, n_trials=30, closed_loop=True, random_state=0).fit(train)

loops = {"default": default.generate(2000), "tuned": search.best_estimator_.generate(2000)}
for name, loop in loops.items():
    valid = eg.metrics.valid_time(test, loop, LYAPUNOV_TIMES_A_STEP, reference=train)
    print(f"{name}: valid for {valid:.1f} Lyapunov times")

panels = eg.plots.prediction(test, loops, dt=LYAPUNOV_TIMES_A_STEP)
panels[-1].set_xlabel("Lyapunov times")
if len(sys.argv) > 1:
    panels[0].figure.savefig(sys.argv[1])
