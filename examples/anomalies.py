"""Find faults in a signal with `novelty`, which needs no examples of them.

Each fault stays within the signal's usual range, so no threshold on its values would see it.
It needs the plot extra. Give a path to save the picture.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import echogate as eg

signal = eg.datasets.mackey_glass(6400) + np.random.default_rng(0).normal(0, 0.002, 6400)
healthy, watched = signal[:5000], signal[5000:].copy()
faults = {"sensor sticks": slice(300, 330), "offset": slice(700, 780), "noise": slice(1100, 1160)}
watched[faults["sensor sticks"]] = watched[300]
watched[faults["offset"]] += 0.06
watched[faults["noise"]] += np.random.default_rng(1).normal(0, 0.03, 60)

esn = eg.ESN(200, random_state=0).fit(healthy)
scores = esn.novelty(np.r_[healthy[-1], watched])[1:]  # the next input is the last training row

print(f"before any fault, the highest score is {scores[:300].max():.2f}")
figure, (above, below) = plt.subplots(2, sharex=True, figsize=(8, 3.6), layout="constrained")
above.plot(watched, linewidth=0.8)
below.semilogy(scores, color="C3", linewidth=0.8)
below.axhline(1, color="gray", linestyle="--", linewidth=0.8)
for name, steps in faults.items():
    print(f"{name}: {scores[steps].max():.1f}")
    above.axvspan(steps.start, steps.stop, color="C3", alpha=0.15)
    above.text(steps.start, 1.02, name, transform=above.get_xaxis_transform())
above.set(ylabel="signal")
below.set(xlabel="step", ylabel="novelty")
if len(sys.argv) > 1:
    figure.savefig(sys.argv[1], dpi=100)
