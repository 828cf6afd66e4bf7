"""The accuracy tasks. Each takes a function that fits a model, and scores it on unseen data."""

import importlib.util
from pathlib import Path

import numpy as np
from reservoirpy.datasets import santafe_laser

from echogate import datasets, metrics

LORENZ_EXPONENT = 0.9056


def laser():
    """The Santa Fe laser (Hübner et al. 1989), which reservoirpy ships."""
    return santafe_laser().astype(float).ravel()


def santa_fe(fit):
    """MSE of the next raw value: 5,000 steps to train, the next 2,000 to test."""
    series = laser()
    model = fit(series[:5000], series[1:5001])
    return metrics.mse(series[5001:7001], model.predict(series[5000:7000]))


def narma10(fit):
    """NRMSE: 4,000 steps to train, the next 2,000 to test."""
    u, y = datasets.narma(6000, random_state=0)
    return metrics.nrmse(y[4000:], fit(u[:4000], y[:4000]).predict(u[4000:]))


def lorenz(fit):
    """Median valid time in Lyapunov times, from ten starts primed with 200 steps each."""
    series = datasets.lorenz(22_500)
    train = series[:5000]
    model = fit(train, None)
    starts = range(11_000, 20_001, 1000)
    forecasts = model.generate(2500, prime=[series[start - 200 : start] for start in starts])
    times = [
        metrics.valid_time(
            series[start : start + 2500], forecast, 0.02 * LORENZ_EXPONENT, reference=train
        )
        for start, forecast in zip(starts, forecasts, strict=True)
    ]
    return np.median(times)


def labelled_sequences(name, part, archive=None):
    """A data set in the `.ts` format; by default from the files of aeon, which is not imported."""
    archive = archive or Path(importlib.util.find_spec("aeon").origin).parent / "datasets" / "data"
    lines = (archive / name / f"{name}_{part}.ts").read_text().partition("@data")[2].split()
    cases = [line.split(":") for line in lines]
    sequences = [np.array([channel.split(",") for channel in case[:-1]], float).T for case in cases]
    return sequences, [case[-1] for case in cases]


def japanese_vowels(fit):
    """Accuracy on Kudo, Toyama and Shimbo's speakers: 270 utterances to train, 370 to test."""
    model = fit(*labelled_sequences("JapaneseVowels", "TRAIN"))
    return model.score(*labelled_sequences("JapaneseVowels", "TEST"))
