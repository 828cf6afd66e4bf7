"""Train a filter that recovers a sine from a noisy reading, and save it for main.cpp."""

import numpy as np

import echogate

clean = np.sin(0.1 * np.arange(5000))
noisy = clean + np.random.default_rng(0).uniform(-0.5, 0.5, clean.size)
echogate.ESN(100, random_state=0).fit(noisy, clean).save("filter.echogate")
