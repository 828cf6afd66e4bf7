"""The Santa Fe laser, one step ahead: a GRU reservoir against the plain one.

The settings are those of ReservoirComputing.jl's example. The series (Hübner et al. 1989) comes
with the reservoirpy package. It needs the plot extra. Give a path to save the picture.
"""

import sys

import matplotlib.pyplot as plt
from reservoirpy.datasets import santafe_laser

import echogate as eg

laser = santafe_laser().ravel()
truth = laser[5001:7001]

predictions = {}
for name, driver in {"RNN": eg.RNN(), "GRU": eg.GRU()}.items():
    esn = eg.ESN(
        300,
        reservoir_driver=driver,
        reservoir=eg.rand_sparse(radius=1.4, density=0.1),
        input_layer=eg.scaled_rand(0.1),
        bias=eg.zeros(),
        states_type=eg.StandardStates(),
        readout=eg.StandardRidge(0.0, fit_intercept=False),
        washout=0,
        standardize=False,
        random_state=0,
    )
    predictions[name] = esn.fit(laser[:5000], laser[1:5001]).predict(laser[5000:7000])
    print(f"{name}: test MSE {eg.metrics.mse(truth, predictions[name]):.2f}")

figure, (top, bottom) = plt.subplots(2, figsize=(9, 4.2), sharex=True, layout="constrained")
eg.plots.prediction(truth[:500], {name: y[:500] for name, y in predictions.items()}, ax=top)
for predicted in predictions.values():
    bottom.plot((predicted - truth)[:500], linewidth=1)
top.set(xlabel="", ylabel="intensity")
bottom.set(xlabel="step", ylabel="error")
if len(sys.argv) > 1:
    figure.savefig(sys.argv[1])
