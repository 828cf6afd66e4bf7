"""Accuracy at 300 units, as the median of seeds 0 to 4: with defaults, and after a search."""

import numpy as np
import protocols
from timing import header, row

import echogate as eg


def median(task, fit):
    scores = [task(lambda X, y, seed=seed: fit(seed, X, y)) for seed in range(5)]
    return f"{np.median(scores):.3g}"


def default(seed, X, y):
    return eg.ESN(300, random_state=seed).fit(X, y)


def with_grn(seed, X, y):
    return eg.ESN(300, readout=eg.GRNReadout(), random_state=seed).fit(X, y)


def searched(seed, X, y):
    search = eg.ESNSearch(eg.ESN(300), 30, closed_loop=y is None, random_state=seed, progress=False)
    return search.fit(X, y).best_estimator_


def classifier(seed, X, y):
    return eg.ESNClassifier(300, random_state=seed).fit(X, y)


def main():
    header("Task", "Defaults", "30 trials of `ESNSearch`", "`GRNReadout`")
    for name, task in [
        ("Santa Fe, MSE", protocols.santa_fe),
        ("NARMA10, NRMSE", protocols.narma10),
    ]:
        row(name, *(median(task, fit) for fit in (default, searched, with_grn)))
    row(
        "Lorenz, Lyapunov times",
        *(median(protocols.lorenz, fit) for fit in (default, searched)),
        "",
    )
    row("Japanese Vowels, accuracy", median(protocols.japanese_vowels, classifier), "", "")


if __name__ == "__main__":
    main()
