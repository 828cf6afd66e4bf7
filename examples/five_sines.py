"""A sum of five sines, one step ahead: one activation against several (Lun et al. 2015).

The settings are those of ReservoirComputing.jl's example. It needs the plot extra. Give a path to
save the picture.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import echogate as eg

u = eg.datasets.five_sines(5001)
truth = u[3001:]
drivers = {
    "RNN": eg.RNN("tanh", 0.85),
    "MRNN with half_tanh": eg.MRNN(["tanh", "half_tanh"], 0.85, [0.5, 0.3]),
    "MRNN with scaled_atan": eg.MRNN(["tanh", "scaled_atan"], 0.9, [0.45, 0.35]),
    "MRNN with isru": eg.MRNN(["tanh", "isru"], 0.9, [0.43, 0.13]),
}

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3), layout="constrained")
left.plot(truth, color="0.75", linewidth=5, label="truth")
for row, (name, driver) in enumerate(drivers.items()):
    esn = eg.ESN(
        100,
        reservoir_driver=driver,
        reservoir=eg.rand_sparse(radius=0.4, density=0.1),
        input_layer=eg.weighted_init(0.3),
        bias=eg.zeros(),
        readout=eg.StandardRidge(1e-5, fit_intercept=False),
        washout=0,
        standardize=False,
    )
    errors = []
    for seed in range(20):
        predicted = esn.set_params(random_state=seed).fit(u[:3000], u[1:3001]).predict(u[3000:-1])
        errors.append(eg.metrics.nrmse(truth, predicted, norm="range"))
    print(f"{name:22} median RMSE over range {np.median(errors):.2e}")
    left.plot(predicted, color=f"C{row}", linewidth=1.2, linestyle=(5 * row, (5, 15)))
    right.semilogx(errors, [name] * len(errors), "o", color=f"C{row}", alpha=0.5)

left.set(title="The signal and four predictions", xlabel="step")
right.set(title="20 seeds each", xlabel="RMSE over range", ylim=(3.5, -0.5))
if len(sys.argv) > 1:
    figure.savefig(sys.argv[1])
