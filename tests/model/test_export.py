"""Models as C headers, compiled with strict flags and run beside Python's streams."""

import ctypes
import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from catalog import OPTIONS, QUICK_GRN, model, problem
from numpy.testing import assert_allclose, assert_array_equal

import echogate as eg

COMPILER = shutil.which(os.environ.get("CC", "cc"))
STRICT = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-Wdouble-promotion", "-Wshadow"]
ACTIVATIONS = ["tanh", "sigmoid", "identity", "relu", "elu", "softsign", "half_tanh"]
ACTIVATIONS += ["scaled_atan", "isru"]

pytestmark = pytest.mark.skipif(COMPILER is None, reason="needs a C compiler")

X, y = problem()
#: Familiar rows, and then rows so far out that a guard climbs its ladder.
NEW = np.vstack([problem(40, seed=1)[0], X.mean(0) + 4 * (problem(20, seed=2)[0] - X.mean(0))])

WRAPPER = """
#include "{name}.h"
static {name}_state {name}_own;
void reset_{name}(const {name}_real* c) {{ (void)c; {name}_reset(&{name}_own{context}); }}
int step_{name}(const {name}_real* u, {name}_real* y) {{ return {name}_step(&{name}_own, u, y); }}
int coast_{name}(const {name}_real* u, {name}_real* y) {{ return {name}_coast(&{name}_own, u, y); }}
int outputs_{name}(void) {{ return {name}_outputs; }}
"""
NOVELTY = "double novelty_{name}(void) {{ return (double){name}_own.novelty; }}\n"


class Device:
    """An exported model in a loaded library, with the methods of a stream."""

    def __init__(self, library, name, dtype, context):
        self.library, self.name, self.dtype, self.context = library, name, dtype, context
        self.reset()

    def call(self, function, *rows):
        pointers = [row if row is None else row.ctypes.data_as(ctypes.c_void_p) for row in rows]
        return self.library[f"{function}_{self.name}"](*pointers)

    def row(self, values):
        return None if values is None else np.array(values, self.dtype, ndmin=1)

    def reset(self):
        self.call("reset", self.row(self.context))

    def step(self, u, function="step"):
        output = np.empty(self.call("outputs"), self.dtype)
        self.status = self.call(function, self.row(u), output)
        return output.squeeze()

    def coast(self, u=None):
        return self.step(u, "coast")

    @property
    def novelty(self):
        function = self.library[f"novelty_{self.name}"]
        function.restype = ctypes.c_double
        return function()


def export_all(folder, jobs, extra="", context=None, optimize="-O2"):
    """Exports each `(esn, dtype)`, and compiles them all as one source file."""
    source = "#include <math.h>\n"
    for index, (esn, dtype) in enumerate(jobs):
        esn.export_c(folder / f"m{index}.h", dtype=dtype)
        source += WRAPPER.format(name=f"m{index}", context=", c" if context else "")
        source += NOVELTY.format(name=f"m{index}") if esn.report_["guarded"] else ""
    (folder / "main.c").write_text(source + extra)
    command = [COMPILER, *STRICT, optimize, "-shared", "-fPIC", "main.c", "-o", "main.so", "-lm"]
    subprocess.run(command, cwd=folder, check=True)
    library = ctypes.CDLL(str(folder / "main.so"))
    return [
        Device(library, f"m{index}", dtype or esn.dtype, context)
        for index, (esn, dtype) in enumerate(jobs)
    ]


def run(stream, rows):
    return np.array(
        [stream.coast(row) if np.isnan(row).any() else stream.step(row) for row in rows]
    )


def novelties(stream, rows):
    return np.array([(stream.step(row), stream.novelty)[1] for row in rows])


CATALOG = {
    **OPTIONS,
    **{name: {"reservoir_driver": eg.RNN(name)} for name in ACTIVATIONS},
    "GRN of two blocks": {
        "readout": eg.GRNReadout(**QUICK_GRN | {"n_blocks": 2, "n_components": 5})
    },
    "guarded members with feedback": {"ensemble": 2, "feedback": eg.scaled_rand(0.05)},
    "wide indices": {"res_size": 260, "tune": False},
    "cubes": {"res_size": 4, "states_type": [eg.ExtendedStates(), eg.Polynomial(4)]},
}


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    """For each entry the model, and its exports in double and in float, all in one program."""
    models = [model(**options).fit(X, y) for options in CATALOG.values()]
    jobs = [(esn, dtype) for esn in models for dtype in ("float64", "float32")]
    devices = export_all(tmp_path_factory.mktemp("catalog"), jobs, optimize="-O0")
    return dict(zip(CATALOG, zip(models, devices[::2], devices[1::2], strict=True), strict=True))


@pytest.mark.slow
@pytest.mark.parametrize("name", CATALOG)
def test_the_catalog_agrees_with_python(name, catalog):
    esn, in_double, in_float = catalog[name]
    rows = NEW.copy()
    rows[0, 0] = rows[10, 1] = rows[20:22] = np.nan
    expected = run(esn.stream(), rows)
    rounding = 4e-7 * (10 * np.abs(expected).max() + np.linalg.norm(getattr(esn, "coef_", 100)))
    tolerance = rounding if esn.dtype == "float32" else 1e-10
    assert_allclose(run(in_double, rows), expected, rtol=0, atol=tolerance)
    assert_allclose(run(in_float, rows), expected, rtol=0, atol=rounding)
    if esn.report_["guarded"]:
        in_double.reset()
        assert_allclose(novelties(in_double, NEW), esn.novelty(NEW), rtol=tolerance * 100)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_float_suits_a_model_of_clean_data(dtype, tmp_path):
    """Its penalty is far below float's rounding, which must neither show nor seem novel."""
    flow = eg.datasets.lorenz(2500)
    esn = eg.ESN(100, dtype=dtype, tune=False, random_state=0).fit(flow[:2001])
    (device,) = export_all(tmp_path, [(esn, "float32")])
    assert np.abs(run(device, flow[2000:-1]) - flow[2001:]).max() < 2e-3 * flow.std()
    device.reset()
    assert np.median(novelties(device, flow[2000:])) < 1
    assert novelties(device, flow[:20] + 5).max() > 10


def test_a_readout_that_float_would_drown_is_refused(tmp_path):
    wave = np.sin(np.arange(600) / 9) + np.sin(np.arange(600) / 23)
    esn = model(res_size=60, readout=eg.StandardRidge(0.0)).fit(wave, np.sign(wave))
    with pytest.raises(ValueError, match="float's rounding"):
        esn.export_c(tmp_path / "model.h", dtype="float32")
    assert not list(tmp_path.iterdir())


def test_coasting_is_the_closed_loop(tmp_path):
    flow = eg.datasets.lorenz(1000) + np.random.default_rng(0).normal(0, 0.01, (1000, 3))
    esn = model(res_size=50, tune=False).fit(flow)
    (device,) = export_all(tmp_path, [(esn, None)])
    assert_allclose([device.coast() for _ in range(20)], esn.generate(20), atol=1e-9)


def test_a_true_output_can_be_fed_back(tmp_path):
    esn = model(feedback=eg.scaled_rand(0.3)).fit(X, y)
    force = "int force_m0(const double* y) { return m0_force(&m0_own, y); }\n"
    (device,) = export_all(tmp_path, [(esn, None)], force)
    outputs = []
    for row, target in zip(X[:20], y, strict=False):
        outputs.append(device.step(row))
        assert device.call("force", device.row(target)) == 0
    assert_allclose(outputs, esn.predict(X[:20], initial_outputs=y[:20]), atol=1e-10)


def test_a_readouts_context(tmp_path):
    gains = np.array([[0.5], [1.0], [1.5], [2.0]])
    inputs = [problem(150, seed)[0] for seed in range(4)]
    targets = [gain * rows[:, 0] for gain, rows in zip(gains, inputs, strict=True)]
    esn = model(readout=eg.GRNReadout(**QUICK_GRN), tune=False).fit(inputs, targets, context=gains)
    (device,) = export_all(tmp_path, [(esn, None)], context=[1.2])
    assert_allclose(run(device, NEW), esn.predict(NEW, context=[1.2]), atol=1e-10)
    assert not np.allclose(esn.predict(NEW, context=[1.2]), esn.predict(NEW, context=[0.6]))


def test_a_bad_input_leaves_the_state_and_a_constant_column_has_no_effect(tmp_path):
    esn = model(tune=False).fit(np.c_[X, np.full(len(X), 7)], y)
    (device,) = export_all(tmp_path, [(esn, None)])
    for function, row in (("step", [1, np.nan, 7]), ("coast", [1, np.inf, 7])):
        device.step(row, function)
        assert device.status == 1
    assert_allclose(device.coast([np.nan, -5, 99]), esn.stream().step([X[-1, 0], -5, 7]))
    assert device.status == 0


def test_column_names_stay_text(tmp_path):
    names = [
        'say "hi"',
        "*/ int x; /*",
        "two\nlines\r",
        "température °C 温度",
        "??/",
        "a\\",
        "$1@%s",
    ]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, len(names))), columns=names)
    esn = model(tune=False).fit(frame, frame[names[:2]])
    extra = "const char* name_of(int column) { return m0_input_name(column); }\n"
    (device,) = export_all(tmp_path, [(esn, None)], extra)
    device.library.name_of.restype = ctypes.c_char_p
    found = [device.library.name_of(column) for column in range(len(names) + 1)]
    assert found == [*(name.encode() for name in names), None]
    assert (tmp_path / "m0.h").read_bytes().isascii()


def test_a_file_without_training_data_exports_the_same(tmp_path):
    esn = model().fit(X, y)
    esn.save(tmp_path / "small", trainable=False)
    esn.export_c(tmp_path / "first.h", name="pump")
    eg.load(tmp_path / "small").export_c(tmp_path / "second.h", name="pump")
    assert_array_equal(*((tmp_path / name).read_text() for name in ("first.h", "second.h")))


@pytest.mark.parametrize(
    ("file", "prefix"), [("pump-2.h", "pump_2"), ("3 phase.h", "model_3_phase"), ("int", "int")]
)
def test_the_prefix_comes_from_the_file(file, prefix, tmp_path):
    model(tune=False).fit(X, y).export_c(tmp_path / file)
    call = f"void run({prefix}_state* s) {{ {prefix}_reset(s); }}\n"
    assert compiles(2 * f'#include "{file}"\n' + call, tmp_path)


def test_two_models_of_one_name_do_not_compile(tmp_path):
    for seed in (0, 1):
        model(tune=False, random_state=seed).fit(X, y).export_c(tmp_path / f"{seed}.h", name="m")
    assert compiles('#include "0.h"\n', tmp_path)
    assert not compiles('#include "0.h"\n#include "1.h"\n', tmp_path)


def compiles(source, folder):
    (folder / "main.c").write_text(source)
    command = [COMPILER, *STRICT, "-fsyntax-only", "main.c"]
    return subprocess.run(command, cwd=folder, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"reservoir_driver": eg.RNN(np.sin)}, {}, "custom activation_function"),
        ({"physical_model": np.square}, {}, "physical_model"),
        ({}, {"name": "a b"}, "name must be"),
        ({}, {"name": "2x"}, "name must be"),
        ({}, {"dtype": "float16"}, "float16"),
    ],
)
def test_what_cannot_be_exported_is_refused_by_name(options, arguments, message, tmp_path):
    path = tmp_path / "model.h"
    path.write_text("old")
    with pytest.raises(ValueError, match=message):
        model(tune=False, **options).fit(X, y).export_c(path, **arguments)
    assert path.read_text() == "old"


def test_units_beyond_floats_range_are_refused(tmp_path):
    with pytest.raises(ValueError, match="beyond the range of float"):
        model(tune=False).fit(X, y * 1e50).export_c(tmp_path / "model.h", dtype="float32")
    with pytest.raises(eg.NotFittedError):
        model().export_c(tmp_path / "model.h")
