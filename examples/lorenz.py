"""See how long a closed loop follows the Lorenz system, with and without tuning.

It needs the plot extra. Give a path to save the picture.
"""

import sys

import echogate as eg

LYAPUNOV_TIMES_A_STEP = 0.02 * 0.9056

series = eg.datasets.lorenz(7000)
train, test = series[:5000], series[5000:]

loops = {
    name: eg.ESN(300, tune=tune, random_state=0).fit(train).generate(2000)
    for name, tune in (("fixed settings", False), ("self-tuned", "auto"))
}
for name, loop in loops.items():
    valid = eg.metrics.valid_time(test, loop, LYAPUNOV_TIMES_A_STEP, reference=train)
    print(f"{name}: valid for {valid:.1f} Lyapunov times")

panels = eg.plots.prediction(test, loops, dt=LYAPUNOV_TIMES_A_STEP)
panels[-1].set_xlabel("Lyapunov times")
if len(sys.argv) > 1:
    panels[0].figure.savefig(sys.argv[1])
