"""A sum of five sines, one step ahead: one activation against several (Lun et al. 2015).

The settings are those of ReservoirComputing.jl's example.
"""

import numpy as np

import echogate as eg

u = eg.datasets.five_sines(5001)

for driver in (
    eg.RNN("tanh", 0.85),
    eg.MRNN(["tanh", "half_tanh"], 0.85, [0.5, 0.3]),
    eg.MRNN(["tanh", "scaled_atan"], 0.9, [0.45, 0.35]),
    eg.MRNN(["tanh", "isru"], 0.9, [0.43, 0.13]),
):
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
        esn.set_params(random_state=seed).fit(u[:3000], u[1:3001])
        errors.append(eg.metrics.nrmse(u[3001:], esn.predict(u[3000:-1]), norm="range"))
    print(f"{driver.activation_function!s:25} median RMSE over range {np.median(errors):.2e}")
