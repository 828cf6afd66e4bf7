"""The papers' equations in plain NumPy, one step at a time: what the library must agree with."""

import copy
from itertools import combinations_with_replacement

import numpy as np

import echogate as eg

ACTIVATIONS = {
    "tanh": np.tanh,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "identity": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "elu": lambda x: np.where(x > 0, x, np.expm1(x)),
    "softsign": lambda x: x / (1 + abs(x)),
    "half_tanh": lambda x: (1 - np.exp(-x)) / (2 * (1 + np.exp(-x))),
    "scaled_atan": lambda x: 2 / np.pi * np.arctan(np.pi * x / 2),
    "isru": lambda x: x / np.sqrt(1 + x**2),
}


def listed(value):
    return list(value) if isinstance(value, list | tuple) else [value]


def next_state(driver, w, x, u, fed_back=None):
    f = [ACTIVATIONS.get(name, name) for name in listed(driver.activation_function)]
    drive = w["W_in"] @ u + w["b"] + (0 if fed_back is None else w["W_fb"] @ fed_back)
    a = w["W"] @ x + drive
    match driver:
        case eg.RNN(leaky_coefficient=leak):
            return (1 - np.array(leak)) * x + leak * f[0](a)
        case eg.MRNN(leaky_coefficient=leak, scaling_factor=scales):
            return (1 - np.array(leak)) * x + sum(s * g(a) for s, g in zip(scales, f, strict=True))
        case eg.ES2N(proximity=beta):
            return beta * f[0](a) + (1 - beta) * w["O"] @ x
        case eg.EulerSN(step_size=epsilon, diffusion=gamma):
            return x + epsilon * f[0]((w["W"] - w["W"].T) @ x - gamma * x + drive)

    def gate(name):
        from_input, from_state, bias = w[f"W{name}_in"] @ u, w[f"W{name}"] @ x, w[f"b{name}"]
        partial = {"type1": from_state + bias, "type2": from_state, "type3": bias}
        return partial.get(driver.variant, from_input + from_state + bias)

    if driver.variant == "minimal":
        g = f[0](gate("f"))
        return (1 - g) * x + g * f[2](w["W"] @ (g * x) + drive)
    r, z = f[0](gate("r")), f[1](gate("z"))
    return z * x + (1 - z) * f[2](w["W"] @ (r * x) + drive)


def states(esn, U, fed_back=None, member=0):
    """Every layer's states side by side, from zero, for inputs that are already scaled."""
    sizes = listed(esn.res_size)
    drivers = listed(copy.copy(esn).set_params(**esn.settings_).reservoir_driver)
    layers = []
    for index, size in enumerate(sizes):
        driver, w = drivers[index % len(drivers)], esn.get_weights(index, member)
        x, rows = np.zeros(size), []
        for t, u in enumerate(layers[-1] if layers and esn.wiring == "deep" else U):
            x = next_state(driver, w, x, u, None if fed_back is None else fed_back[t])
            rows.append(x)
        layers.append(np.array(rows))
    return np.hstack(layers)


def delayed(F, lag):
    return np.vstack([np.zeros((lag, F.shape[1])), F])[: len(F)]


def apply_stage(stage, F, U):
    out, width = F.copy(), F.shape[1]
    match stage:
        case eg.ExtendedStates():
            return np.hstack([F, U])
        case eg.SquaredStates():
            return np.hstack([F, F**2])
        case eg.Delays(count=count, stride=stride):
            return np.hstack([delayed(F, k * stride) for k in range(count + 1)])
        case eg.Polynomial(order=order):
            terms = [
                term
                for degree in range(1, order + 1)
                for term in combinations_with_replacement(range(width), degree)
            ]
            return np.column_stack([F[:, term].prod(axis=1) for term in terms])
        case eg.NLAT1():
            out[:, ::2] **= 2
        case eg.NLAT2():
            for i in range(2, width, 2):
                out[:, i] = F[:, i - 1] * F[:, i - 2]
        case eg.NLAT3():
            for i in range(2, width - 1, 2):
                out[:, i] = F[:, i - 1] * F[:, i + 1]
    return out


def features(esn, U, fed_back=None, member=0):
    F = states(esn, U, fed_back, member) if esn.res_size else np.zeros((len(U), 0))
    for stage in listed(esn.states_type):
        F = apply_stage(stage, F, U)
    return F


def ridge(F, y, reg, intercept=True, weights=None):
    """The fitted map, as a function. The penalty is extra rows of one least-squares problem."""
    root = np.sqrt(np.ones(len(F)) if weights is None else weights)[:, None]
    table = np.hstack([F, np.full((len(F), 1), float(intercept))])
    penalty = np.sqrt(reg) * np.eye(F.shape[1], F.shape[1] + 1)
    targets = np.vstack([root * y.reshape(len(y), -1), np.zeros((F.shape[1], y[0].size))])
    solution = np.linalg.lstsq(np.vstack([root * table, penalty]), targets, rcond=None)[0]
    return lambda G: (G @ solution[:-1] + solution[-1]).reshape(len(G), *y.shape[1:])
