"""Ctrl-C, the GIL, Python threads, fork and joblib."""

import contextlib
import multiprocessing
import os
import signal
import subprocess
import sys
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


def default_threads():
    (pool,) = [pool for pool in threadpool_info() if pool["user_api"] == "echogate"]
    return pool["num_threads"]


def test_threadpoolctl_sets_the_default_only_within_its_block(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    with threadpool_limits(7, "echogate"):
        monkeypatch.setenv("OMP_NUM_THREADS", "5")
        with threadpool_limits(3, "echogate"):
            assert default_threads() == 3
        assert default_threads() == 7
    assert default_threads() == 5
    with threadpool_limits(1, "blas"):
        pass
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    assert default_threads() == 4


def run_python(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=100)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def test_import_beside_a_threadpoolctl_that_cannot_register():
    run_python("import threadpoolctl; del threadpoolctl.register; import echogate")


# The object's destructor draws the shutdown out, so that the thread surely meets it.
EXIT_DURING_A_CALL = """
import sys, threading, time, numpy as np, echogate as eg
X = eg.datasets.lorenz(1500)
def fitted(units=100, **options):
    return eg.ESN(units, readout=eg.StandardRidge(1.0), tune=False, n_threads=2, **options).fit(X)
def slow_tanh(a):
    time.sleep(0.001)
    return np.tanh(a)
def serve():
    started.set()
    while True:
        {call}
class Lingering:
    def __del__(self, sleep=time.sleep):
        sleep(0.15)
sys.modules["lingering"] = Lingering()
model, started = {model}, threading.Event()
threading.Thread(target=serve, daemon=True).start()
started.wait()
time.sleep(0.05)
"""


@pytest.mark.parametrize(
    ("model", "call"),
    [
        ("fitted()", "model.predict(X)"),
        ("fitted()", "model.fit(np.broadcast_to(X, (20_000, *X.shape)))"),
        ("fitted(1000).stream()", "model.step(X[0])"),
        ("eg.ESN(20, reservoir_driver=eg.RNN(slow_tanh))", "model.fit(X)"),
        ("eg.GRNRegressor()", "model.fit(X, X[:, 0])"),
    ],
    ids=["short calls", "long call", "stream", "callback", "progress"],
)
def test_exit_while_a_daemon_thread_is_in_a_call(model, call):
    run_python(EXIT_DURING_A_CALL.format(model=model, call=call))
