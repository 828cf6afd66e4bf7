"""What echogate calls the keywords of other libraries, for the error that a user of them meets."""

from collections.abc import Collection

_PEERS_BY_PLACE = {
    "res_size": "units n_reservoir n_units n_neurons hidden_layer_size reservoir_size",
    "reservoir_driver=RNN(leaky_coefficient=...)": "lr leak leak_rate leaking_rate leakage",
    "reservoir_driver=RNN(activation_function=...)": "activation reservoir_activation",
    "reservoir=rand_sparse(radius=...)": "sr spectral_radius rho",
    "reservoir=rand_sparse(density=...)": "rc_connectivity connectivity sparsity",
    "input_layer=scaled_rand(scaling=...)": "input_scaling input_scale iss",
    "input_layer=scaled_rand(density=...)": "input_connectivity",
    "bias=scaled_rand(scaling=...)": "bias_scaling",
    "feedback=scaled_rand(scaling=...)": "fb_scaling feedback_scaling",
    "readout=StandardRidge(reg=...)": "ridge alpha regularization",
    "readout=StandardRidge(fit_intercept=...)": "fit_bias include_bias",
    "reservoir": "W",
    "input_layer": "Win W_in",
    "feedback": "Wfb teacher_forcing",
    "states_type": "nla_type",
    "washout": "warmup transient",
    "random_state": "seed random_seed",
    "n_threads": "n_jobs workers",
    "learning_rate": "lr learning_rate_init",
    "max_epochs": "epochs n_epochs max_iter",
    "hidden_size": "hidden_layer_size hidden_layer_sizes units",
    "dropout": "dropout_rate",
    "horizon": "h fh prediction_length",
    "season_length": "sp seasonal_periods period",
}


def advice(keyword: str, parameters: Collection[str]) -> str | None:
    """What to write for another library's `keyword`, given the `parameters` that a class has.

    One of our own nested names, such as `radius`, is treated in the same way.
    """
    nested = None
    for place, peers in _PEERS_BY_PLACE.items():
        outer = place.partition("=")[0]
        inner = place.removesuffix("=...)").rpartition("(")[2]
        if keyword == inner or keyword in peers.split():
            if inner in parameters:
                return f"use {inner}"
            if outer in parameters:
                nested = nested or f"use {place}"
    return nested
