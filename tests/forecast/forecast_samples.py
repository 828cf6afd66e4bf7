"""Series for the forecasting tests."""

import numpy as np
import pandas as pd

import echogate as eg


def seasonal(count=6, length=60, season=12, seed=0):
    """Positive series with a trend, a season, a wandering level and noise."""
    rng = np.random.default_rng(seed)
    steps = np.arange(length)
    return [
        rng.uniform(80, 120)
        + rng.uniform(-0.2, 0.5) * steps
        + 10 * np.sin(2 * np.pi * steps / season + rng.uniform(0, 6))
        + 0.5 * rng.normal(size=length).cumsum()
        + rng.normal(size=length)
        for _ in range(count)
    ]


def long_table(series, freq="MS", start="2015-01-01", tz=None):
    """With the ids "a", "b"..."""
    dates = pd.date_range(start, periods=max(map(len, series)), freq=freq, tz=tz)
    parts = [
        pd.DataFrame({"unique_id": chr(97 + index), "ds": dates[: len(values)], "y": values})
        for index, values in enumerate(series)
    ]
    return pd.concat(parts, ignore_index=True)


def forecaster(horizon=6, season_length=None, **options):
    return eg.Forecaster(horizon, season_length, **{"res_size": 16, "random_state": 0, **options})


def assert_same(one, other):
    np.testing.assert_array_equal(one.mean, other.mean)
    np.testing.assert_array_equal(one.interval(0.9), other.interval(0.9))
