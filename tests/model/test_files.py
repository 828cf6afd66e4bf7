"""The model file and pickles: round trips, old files, damage and failed saves."""

import copy
import io
import os
import pickle
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from catalog import OPTIONS, model, problem
from numpy.testing import assert_allclose, assert_array_equal

import echogate as eg
from echogate import _core

X, y = problem()
OLD_FILES = Path(__file__).parents[1] / "data" / "version1"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "modèle.echogate"


@pytest.mark.parametrize("name", OPTIONS)
def test_a_reloaded_model_predicts_the_same_bits(name, path):
    esn = model(**OPTIONS[name]).fit(X, y)
    esn.save(path)
    loaded = eg.load(path)
    for other in (loaded, pickle.loads(pickle.dumps(loaded)), copy.deepcopy(esn)):
        assert_array_equal(other.predict(X), esn.predict(X))
        assert other.stream().step(X[0]) == esn.stream().step(X[0])
    if "GRN" not in name:
        assert_array_equal(loaded.partial_fit(X, y).coef_, esn.partial_fit(X, y).coef_)
    if name != "callable weights":
        assert_array_equal(loaded.fit(X, y).predict(X), esn.fit(X, y).predict(X))


def test_names_and_the_closed_loop_survive(path):
    frame = pd.DataFrame(eg.datasets.lorenz(500), columns=["x", "y", "größe"])
    esn = model().fit(frame)
    esn.save(path)
    loaded = eg.load(path)
    assert list(loaded.feature_names_in_) == ["x", "y", "größe"]
    assert_array_equal(loaded.predict(frame.iloc[:, ::-1]), esn.predict(frame))
    assert_array_equal(loaded.generate(20), esn.generate(20))


def test_the_file_holds_the_fit_not_later_changes_of_parameters(path):
    esn = model().fit(X, y)
    expected = esn.predict(X)
    esn.set_params(reservoir_driver=eg.GRU(), res_size=5).save(path)
    assert_array_equal(eg.load(path).predict(X), expected)


@pytest.mark.parametrize("fitted", [False, True])
def test_joblib_and_pickle_keep_custom_functions(fitted, path):
    esn = model(reservoir_driver=eg.RNN(np.sin), physical_model=np.square)
    joblib.dump(esn.fit(X, y) if fitted else esn, path)
    copies = [joblib.load(path), pickle.loads(pickle.dumps(esn)), copy.deepcopy(esn)]
    expected = esn.fit(X, y).predict(X)
    for other in copies:
        assert_array_equal((other if fitted else other.fit(X, y)).predict(X), expected)


def test_a_custom_activation_cannot_go_into_the_file(path):
    with pytest.raises(ValueError, match=r"(?s)custom.*pickle"):
        model(reservoir_driver=eg.RNN(np.sin)).fit(X, y).save(path)
    assert not list(path.parent.iterdir())


def test_a_hybrid_needs_its_physical_model_again(path):
    esn = model(physical_model=np.square).fit(X, y)
    esn.save(path)
    with pytest.raises(ValueError, match="physical_model"):
        eg.load(path)
    assert_array_equal(eg.load(path, physical_model=np.square).predict(X), esn.predict(X))


def outputs_of(fitted, inputs):
    if isinstance(fitted, eg.Forecaster):
        return np.array([fitted.predict().mean, *fitted.predict().interval(0.8)])
    if isinstance(fitted, eg.ESNClassifier):
        return fitted.predict_proba(inputs.reshape(-1, 5, 2))
    return fitted.predict(inputs) if hasattr(fitted, "predict") else fitted(inputs)


def test_files_of_version_1_open():
    expected = dict(np.load(OLD_FILES / "expected.npz"))
    inputs = expected.pop("inputs")
    assert sorted(expected) == sorted(file.stem for file in OLD_FILES.glob("*.echogate"))
    for name, outputs in expected.items():
        loaded = eg.load(OLD_FILES / f"{name}.echogate")
        tolerance = 1e-4 if "float32" in name else 1e-9
        assert_allclose(outputs_of(loaded, inputs), outputs, tolerance, tolerance, err_msg=name)


@pytest.fixture
def good(path):
    model(res_size=4).fit(X, y).save(path)
    return path.read_bytes()


def assert_refused(path, content, message=None):
    path.write_bytes(content)
    with pytest.raises(eg.FormatError, match=message):
        eg.load(path)


def sealed(body, version=2):
    content = b"ECHOGATE" + struct.pack("<IQ", version, len(body)) + body
    return content + struct.pack("<I", zlib.crc32(content))


def test_the_frame_is_as_documented(good):
    assert sealed(good[20:-4]) == good


@pytest.mark.slow
def test_every_truncation_and_a_flipped_bit_in_every_byte_are_refused(good, path):
    for place in range(len(good)):
        assert_refused(path, good[:place])
        flipped = bytes([good[place] ^ (1 << place % 8)])
        assert_refused(path, good[:place] + flipped + good[place + 1 :])


def test_other_files_are_refused(good, path):
    assert_refused(path, sealed(good[20:-4], version=3), "newer|version 3")
    assert_refused(path, pickle.dumps(list(range(50))), "not an echogate")
    assert_refused(path, sealed(struct.pack("<BQ", 8, 1) * 100_000 + b"\0"), "deep")
    with pytest.raises(FileNotFoundError):
        eg.load(path.with_name("missing"))


@pytest.mark.parametrize("tag", [4, 5, 6, 7, 8, 9, 11, 12])
@pytest.mark.parametrize("size", [2**30, 2**62])
def test_huge_sizes_are_refused(tag, size, path):
    assert_refused(path, sealed(struct.pack("<BQQ", tag, size, size)))


def test_an_index_out_of_range_is_refused(good, path):
    first_columns = struct.pack("<4i4H", 4, 8, 12, 16, 0, 1, 2, 3)
    assert first_columns in good
    body = good[20:-4].replace(first_columns, struct.pack("<4i4H", 4, 8, 12, 16, 0, 1, 2, 99))
    assert_refused(path, sealed(body), "range|column")


def test_sizes_that_disagree_with_the_weights_are_refused(good, path):
    record = _core.read_model_file(path)
    record["options"]["res_size"] = [5]
    _core.write_model_file(path, record)
    assert_refused(path, path.read_bytes())


@pytest.mark.skipif(os.name != "posix", reason="limits a process's file size")
@pytest.mark.parametrize("ending", ["SIG_IGN", "SIG_DFL"], ids=["full disk", "kill"])
def test_a_save_that_ends_midway_leaves_the_old_file(ending, good, path):
    script = f"""
import resource, signal, sys, echogate as eg
esn = eg.ESN(100).fit(eg.datasets.lorenz(300))
signal.signal(signal.SIGXFSZ, signal.{ending})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
esn.save(sys.argv[1])
"""
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert path.read_bytes() == good
    if ending == "SIG_IGN":
        assert "OSError" in done.stderr
        assert list(path.parent.iterdir()) == [path]
    else:
        assert done.returncode < 0


@pytest.fixture(scope="module")
def old_pickles():
    if np.lib.NumpyVersion(np.__version__) < "1.26.1":
        pytest.skip("this NumPy cannot read the arrays that NumPy 2 pickled")
    return pickle.loads((OLD_FILES / "models.pickle").read_bytes())


def test_pickles_of_release_0_1_open(old_pickles):
    inputs = np.load(OLD_FILES / "expected.npz")["inputs"]
    for name, fitted in old_pickles["models"].items():
        for loaded in (fitted, pickle.loads(pickle.dumps(fitted))):
            assert_allclose(outputs_of(loaded, inputs), old_pickles["expected"][name], 1e-9, 1e-9)
    assert_allclose(old_pickles["models"]["esn"].predict(30 * inputs), old_pickles["far"], 1e-9)


def test_what_an_old_model_lacks_means_what_it_meant_then(old_pickles):
    rows = np.load(OLD_FILES / "expected.npz")["inputs"]
    loaded = [eg.load(OLD_FILES / "esn.echogate"), copy.copy(old_pickles["models"]["esn"])]
    for esn in loaded:
        assert not esn.partial_fit(rows, esn.predict(rows)).report_["guarded"]
    for esn in [*loaded, copy.copy(old_pickles["unfitted"])]:
        assert (esn.guard, esn.tune, esn.feedback) == (False, False, None)
        assert not esn.fit(X, y).report_["guarded"]


def test_new_pickles_name_only_public_classes():
    named = set()

    class Noting(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    layer = eg.GatedResidualNetwork(2, 3, 3)
    models = [
        model().fit(X, y),
        model(input_layer=np.ones((24, 2))).fit(X, y),
        model(reservoir_driver=eg.RNN(np.sin), physical_model=np.square).partial_fit(X, y),
        eg.ESNSearch(model(), 2).fit(X, y),
        eg.ESNClassifier(16).fit(X.reshape(-1, 5, 2), y[::5] > 2.5),
        eg.GRNRegressor(max_epochs=1).fit(X, y),
        eg.Forecaster(3).fit(y),
        eg.nn.AdamW([eg.TemporalLayer(layer)]),
    ]
    Noting(io.BytesIO(pickle.dumps(models))).load()
    own = [name for name in named if name.startswith("echogate")]
    assert len(own) > 10
    assert not [name for name in own if "._" in name]
