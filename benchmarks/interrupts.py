"""How long a long call goes on after Ctrl-C: the worst over several moments of the call."""

import os
import signal
import threading
import time

import numpy as np
import optuna  # noqa: F401 (an interrupted import would leave it broken)
from features import model as esn
from timing import duration, header, row

import echogate as eg

MOMENTS = (0.05, 0.3, 0.8, 1.4, 2.0)


def delay(call, moment):
    """None if the call ends first."""
    timer = threading.Timer(moment, os.kill, (os.getpid(), signal.SIGINT))
    start = time.perf_counter()
    timer.start()
    try:
        call()
        timer.cancel()
    except KeyboardInterrupt:
        return time.perf_counter() - start - moment
    return None


def main():
    noise = np.random.default_rng(0).normal(size=(2_000_000, 1))
    many = noise.reshape(-1, 100, 1)

    fitted = esn(2000, readout=eg.StandardRidge(10.0)).fit(noise[:1000])
    calls = {
        "fit, 500 units, long": lambda: esn(500).fit(noise),
        "fit, 3000 units, short": lambda: esn(3000).fit(noise[:1000]),
        "fit, 8000 units, `reg=1`": lambda: esn(8000, readout=eg.StandardRidge(1.0)).fit(many[:10]),
        "fit, 4000 orthogonal units": lambda: esn(4000, reservoir=eg.orthogonal()).fit(many[0]),
        "fit, LMS": lambda: esn(2000, readout=eg.LMS()).fit(noise),
        "fit, `GRNReadout`": lambda: esn(100, readout=eg.GRNReadout()).fit(noise[:50_000]),
        "predict": lambda: fitted.predict(noise),
        "generate": lambda: fitted.generate(10**6),
        "classifier": lambda: eg.ESNClassifier(2000).fit(many, np.arange(len(many)) % 2),
        "search": lambda: eg.ESNSearch(esn(500), progress=False).fit(noise[:10_000]),
        "`GRNRegressor`": lambda: eg.GRNRegressor(256, progress=False).fit(noise, noise),
        "`Forecaster`": lambda: eg.Forecaster(18, 12).fit(list(many[:, :, 0])).predict(),
    }
    header("Call", "Longest wait after Ctrl-C")
    for name, call in calls.items():
        row(name, duration(max(filter(None, (delay(call, moment) for moment in MOMENTS)))))


if __name__ == "__main__":
    main()
