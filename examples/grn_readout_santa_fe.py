"""Predict the Santa Fe laser one step ahead, with a ridge readout and with a GRN readout.

The series (Hübner et al. 1989) comes with the reservoirpy package.
"""

import time

from reservoirpy.datasets import santafe_laser

import echogate as eg

laser = santafe_laser().ravel()
inputs, targets = laser[:-1], laser[1:]

for readout in (eg.StandardRidge(), eg.GRNReadout()):
    start = time.perf_counter()
    esn = eg.ESN(300, readout=readout, random_state=0).fit(inputs[:5000], targets[:5000])
    seconds = time.perf_counter() - start
    error = eg.metrics.mse(targets[5000:7000], esn.predict(inputs[5000:7000]))
    print(f"{readout}: test MSE {error:.2f}, fitted in {seconds:.2f} s")
