"""Files and pickles that release 0.1 wrote forecast what they did, and new ones can last too."""

import io
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from forecast_samples import forecaster, long_table, seasonal

import echogate as eg

OLD = Path(__file__).parent / "release_0_1"
EXPECTED = json.loads((OLD / "expected.json").read_text())


def assert_as_then(forecast, name):
    frame = forecast.to_frame(0.8)
    assert [str(time) for time in frame.ds] == EXPECTED[name]["ds"]
    for column in ("mean", "lower_80", "upper_80"):
        np.testing.assert_allclose(frame[column], EXPECTED[name][column], rtol=1e-9)


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "1.26.1", reason="pickled by NumPy 2")
@pytest.mark.parametrize("name", ["arrays", "months", "hours"])
def test_old_pickles(name):
    old = pickle.loads((OLD / f"{name}.pickle").read_bytes())
    for objects in (old, pickle.loads(pickle.dumps(old))):
        assert_as_then(objects["model"].predict(), name)
        assert_as_then(objects["forecast"], name)
        assert "seasonal naive" in repr(objects["backtest"])


def test_old_files(tmp_path):
    future = long_table(seasonal(2, 33, 5), "B").assign(price=np.sin(np.arange(66)))
    for name, rows in (("covariates", future), ("years", None)):
        eg.load(OLD / f"{name}.echogate").save(tmp_path / name)
        for path in (OLD / f"{name}.echogate", tmp_path / name):
            assert_as_then(eg.load(path).predict(future=rows), name)


def test_new_pickles_name_only_public_classes():
    class PublicUnpickler(pickle.Unpickler):
        def find_class(self, module, name):
            assert not module.startswith("echogate") or "._" not in f"{module}.{name}"
            return super().find_class(module, name)

    table = long_table(seasonal(2))
    model = forecaster().fit(table)
    objects = model, model.predict(), model.predict(table), model.backtest(table, 1), forecaster()
    copies = PublicUnpickler(io.BytesIO(pickle.dumps(objects))).load()
    for forecast in (copies[0].predict(), *copies[1:3]):
        assert forecast.to_frame().equals(objects[1].to_frame())
