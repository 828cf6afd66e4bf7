"""Ctrl-C, the GIL, Python threads, fork and joblib."""

import contextlib
import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from catalog import model, problem
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

import echogate as eg

X, y = problem(3000)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def endless(columns=2):
    """More rows than any test could wait for, in no memory."""
    return np.broadcast_to(X[:, :columns], (20_000, 3000, columns))


@posix_only
@pytest.mark.parametrize(
    "call",
    [
        lambda esn: esn.fit(endless()),
        lambda esn: esn.partial_fit(endless()),
        lambda esn: esn.set_params(res_size=8000).fit(np.tile(X, (10, 1))),
        lambda esn: esn.predict(endless()[:5000]),
        lambda esn: esn.generate(20_000_000),
        lambda _: eg.ESNClassifier().fit(endless(), np.arange(20_000) % 2),
        lambda esn: eg.ESNSearch(esn, 10**6).fit(X),
    ],
    ids=["fit", "partial_fit", "large fit", "predict", "generate", "classifier", "search"],
)
def test_ctrl_c_stops_a_long_call_and_leaves_the_fit(call):
    esn = model(res_size=600, readout=eg.StandardRidge(10.0)).fit(X)
    expected = esn.predict(X)
    threading.Timer(0.4, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        call(esn)
    assert_array_equal(esn.predict(X), expected)


def test_the_gil_is_released():
    """With the GIL held, the other thread could only count around the call's Python parts."""
    esn = model(res_size=300, readout=eg.StandardRidge(10.0)).fit(X)
    with ThreadPoolExecutor(1) as pool:
        job, turns = pool.submit(esn.generate, 200_000), 0
        while not job.done():
            threading.Event().wait(1e-4)
            turns += 1
    assert turns > 30


def test_threads_share_a_model_even_while_it_is_refitted():
    esn = model(res_size=100)
    answers = {esn.fit(X, sign * y).predict(X).tobytes() for sign in (1, -1)}
    with ThreadPoolExecutor(6) as pool:
        fits = [pool.submit(esn.fit, X, sign * y) for sign in (1, -1)]
        predictions = list(pool.map(esn.predict, [X] * 60))
    assert all(fit.result() is esn for fit in fits)
    assert {predicted.tobytes() for predicted in predictions} <= answers


def fit_and_predict(_=None):
    return model(res_size=200, n_threads=2).fit(X, y).predict(X)


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork")
def test_fork_after_use_and_beside_pytorch():
    with contextlib.suppress(ImportError):
        import torch

        torch.ones(500, 500).matmul(torch.ones(500, 500)).exp()
    expected = fit_and_predict()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert_array_equal(pool.map_async(fit_and_predict, range(2)).get(60), [expected] * 2)


def test_joblib_workers():
    esn = model().fit(X, y)
    results = joblib.Parallel(2)(joblib.delayed(esn.predict)(X) for _ in range(2))
    assert_array_equal(results, [esn.predict(X)] * 2)


def test_threadpoolctl_sets_the_default():
    with threadpool_limits(7, "echogate"):
        pools = [pool for pool in threadpool_info() if pool["user_api"] == "echogate"]
    assert [pool["num_threads"] for pool in pools] == [7]
