"""The C++ library as its users meet it: through CMake, with no Python in the build.

The library is compiled once, lightly optimised, under build/tests. That takes minutes, so these
tests count as slow. A later run recompiles only what has changed.
"""

import importlib.util
import json
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import cmake
import ninja
import numpy as np
import pytest

import echogate
from echogate import _core, drivers

CHECKOUT = Path(__file__).resolve().parent.parent
BUILD = CHECKOUT / "build" / "tests"
PREFIX = BUILD / "prefix"
CONSUMER = CHECKOUT / "tests" / "cpp" / "consumer"
EXAMPLES = sorted(path.parent for path in CHECKOUT.glob("examples/cpp/*/CMakeLists.txt"))
CMAKE = Path(cmake.CMAKE_BIN_DIR) / "cmake"
EIGEN = Path(importlib.util.find_spec("eigency").submodule_search_locations[0]) / "eigen"

pytestmark = pytest.mark.slow


def run(*command, cwd=None):
    """The output of a command, which must succeed."""
    environment = {"CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count()), **os.environ}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def configure(source, name, **settings):
    """Configure a project, and return its build folder."""
    folder = BUILD / name
    settings["CMAKE_MAKE_PROGRAM"] = shutil.which("ninja", path=ninja.BIN_DIR)
    definitions = [f"-D{key}={value}" for key, value in settings.items()]
    run(CMAKE, "-S", source, "-B", folder, "-G", "Ninja", *definitions)
    return folder


def build(source, name, **settings):
    folder = configure(source, name, **settings)
    run(CMAKE, "--build", folder)
    return folder


def build_with_library(way):
    return build(
        CONSUMER,
        "library",
        WAY=way,
        ECHOGATE_EIGEN_DIR=EIGEN,
        ECHOGATE_INSTALL="ON",
        CMAKE_BUILD_TYPE="Quick",
        CMAKE_CXX_FLAGS_QUICK="-O1 -DNDEBUG",
    )


@pytest.fixture(scope="module")
def build_on_package():
    """`build`, for a project that finds the installed package, which has been moved since."""
    staging = BUILD / "staging"
    run(CMAKE, "--install", build_with_library("add_subdirectory"), "--prefix", staging)
    shutil.rmtree(PREFIX, ignore_errors=True)
    staging.rename(PREFIX)
    return lambda source, name, **more: build(source, name, CMAKE_PREFIX_PATH=PREFIX, **more)


@pytest.fixture(scope="module")
def programs(build_on_package):
    return build_on_package(CONSUMER.parent, "programs")


@pytest.mark.parametrize("way", ["add_subdirectory", "FetchContent"])
def test_a_project_can_hold_the_library_and_gets_it_optimised(way):
    assert run(build_with_library(way) / "consumer") == "21\n"
    settings = {"ECHOGATE_EIGEN_DIR": EIGEN, "CMAKE_EXPORT_COMPILE_COMMANDS": "ON"}
    folder = configure(CONSUMER, "no_build_type", WAY=way, **settings)
    units = json.loads((folder / "compile_commands.json").read_text())
    assert len(units) > 1
    for unit in units:
        assert ("-O3" in unit["command"]) == (Path(unit["file"]).name != "main.cpp")


def test_the_installed_package_stands_alone(build_on_package):
    assert run(build_on_package(CONSUMER, "package") / "consumer") == "21\n"
    package = "".join(path.read_text() for path in PREFIX.glob("**/cmake/echogate/*.cmake"))
    assert "echogate::echogate" in package
    assert str(EIGEN) not in package
    assert str(CHECKOUT) not in package


@pytest.mark.parametrize(
    ("flag", "namespace"),
    [("-mavx2", "eigen5_align32"), ("-DEIGEN_MALLOC_ALREADY_ALIGNED=0", "eigen5_align16")],
)
def test_a_mismatch_of_flags_fails_to_link(build_on_package, flag, namespace):
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        pytest.skip("the flags are for Linux on x86-64")
    with pytest.raises(RuntimeError, match=f"undefined .*echogate::{namespace}::datasets::lorenz"):
        build_on_package(CONSUMER, "mismatch", OWN_FLAGS=flag)


def test_the_cpp_tests_pass(programs):
    run(CMAKE.with_name("ctest"), "--output-on-failure", "--no-tests=error", cwd=programs)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_example_runs(build_on_package, example, tmp_path):
    for script in example.glob("*.py"):
        run(sys.executable, script, cwd=tmp_path)
    run(build_on_package(example, example.name) / example.name, cwd=tmp_path)


@pytest.mark.parametrize("page", ["cpp.md", "forecasting.md"])
def test_the_code_in_the_manual_runs(build_on_package, page, tmp_path):
    echogate.Forecaster(6, 12).fit(np.arange(48.0)).save(tmp_path / "shops.echogate")
    manual = (CHECKOUT / "docs" / page).read_text(encoding="utf-8")
    lines = "".join(re.findall(r"```cpp\n(.*?)```", manual, flags=re.DOTALL)).splitlines()
    includes = [line for line in lines if line.startswith("#include")]
    statements = [line for line in lines if line not in includes]
    assert statements
    main = BUILD / "manual.cpp"
    main.write_text("\n".join([*includes, "int main() {", *statements, "}"]), encoding="utf-8")
    run(build_on_package(CONSUMER, "manual", MAIN=main) / "consumer", cwd=tmp_path)


def predict_with(model, X, informed):
    """The twin of the function of this name in cpp/samples.cpp."""
    if isinstance(model, echogate.ESNClassifier):
        return model.predict_proba(X.reshape(-1, 5, 2))
    if isinstance(model, echogate.GRNClassifier):
        numbers = np.where(np.arange(len(X)) % 10, X[:, 0], np.nan)
        signs = np.where(X[:, 1] > 0, "plus", "minus")
        return model.predict_proba(list(zip(numbers, signs, strict=True)))
    if isinstance(model, echogate.Forecaster):
        future = {"future": X[:2]} if informed else {}
        return model.predict(**future).interval(0.8)[1]
    return model.predict(X) if hasattr(model, "predict") else model(X)


def assert_both_languages_agree(programs, folder):
    X = np.random.default_rng(1).uniform(-1, 1, (60, 2))
    _core.write_model_file(folder / "X", X)
    run(programs / "exchange", "predict", cwd=folder)
    paths = sorted(folder.glob("*.echogate"))
    assert paths
    for path in paths:
        from_cpp = _core.read_model_file(path.with_suffix(".predicted"))
        from_python = predict_with(echogate.load(path), X, "informed" in path.stem).reshape(
            from_cpp.shape
        )
        tolerance = 1e-3 if path.stem.endswith("float32") else 1e-10
        np.testing.assert_allclose(from_python, from_cpp, 0, tolerance, err_msg=path.stem)


def test_python_agrees_on_files_saved_in_cpp(programs, tmp_path):
    run(programs / "exchange", "save", cwd=tmp_path)
    assert_both_languages_agree(programs, tmp_path)


def test_cpp_agrees_on_files_saved_in_python(programs, tmp_path):
    X = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    y = X[:, 0] * X[:, 1]
    seed = {"random_state": 0}
    sequences = X.reshape(-1, 5, 2)
    models = {
        "esn": echogate.ESN(300, **seed).fit(X, y),
        "gru": echogate.ESN(50, reservoir_driver=drivers.GRU(), **seed).fit(X),
        "grn_readout": echogate.ESN(20, readout=echogate.GRNReadout(), **seed).fit(X, y),
        "classifier_float32": echogate.ESNClassifier(30, **seed).fit(sequences, X[::5, 0] > 0),
        "regressor": echogate.GRNRegressor(max_epochs=5, dtype="float64", **seed).fit(X, y),
        "forecaster": echogate.Forecaster(5, 4, **seed).fit(list(y.reshape(8, 50))),
        "informed_forecaster": echogate.Forecaster(2, **seed).fit(y, covariates=X),
        "layer": echogate.GatedResidualNetwork(2, 8, 3, dtype="float64", **seed),
    }
    for name, model in models.items():
        model.save(tmp_path / f"{name}.echogate")
    assert_both_languages_agree(programs, tmp_path)
