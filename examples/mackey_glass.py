"""Jaeger's 2001 task: predict the Mackey-Glass series 84 steps ahead. His NRMSE was 0.00028.

400 units learn from 3,000 steps, of which 1,000 are washout. Each of 50 trials on unseen data
forces the network for 1,000 steps, and then lets it run free for 84.
"""

import numpy as np

import echogate as eg

series = eg.datasets.mackey_glass(3000 + 50 * 1084, tau=17)
train, trials = series[:3000], series[3000:].reshape(50, 1084, 1)

errors = []
for seed in range(5):
    esn = eg.ESN(400, washout=1000, random_state=seed).fit(train)
    misses = esn.generate(84, prime=trials[:, :1000])[:, -1] - trials[:, -1, 0]
    errors.append(np.sqrt(np.mean(misses**2)) / series.std())
print(f"NRMSE at step 84, median of 5 seeds: {np.median(errors):.6f}")
