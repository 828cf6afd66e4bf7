import os
import signal
import sys

import pytest

os.environ["MPLBACKEND"] = "Agg"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


def pytest_sessionstart():
    # A shell's background job inherits an ignored Ctrl-C, whose tests would then run for hours.
    signal.signal(signal.SIGINT, signal.default_int_handler)
