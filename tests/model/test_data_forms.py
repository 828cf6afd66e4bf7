"""Data as people hold it gives the result of clean data, in every estimator."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from catalog import QUICK_GRN, model, problem
from numpy.testing import assert_array_equal

import echogate as eg

X = np.random.default_rng(0).integers(0, 2, (240, 3)).astype(float)
y = X[:, 0] + 2 * np.roll(X[:, 1], 1)
NAMES = ["a", "b", "c"]


class Classifier:
    """ESNClassifier behind the regressors' interface: ten rows make a sequence."""

    def fit(self, X, y):
        self.model = eg.ESNClassifier(20, random_state=0)
        self.model.fit(self.cut(X), np.asarray(y)[9::10] > np.median(np.asarray(y)))
        return self

    def predict(self, X):
        return self.model.predict_proba(self.cut(X))

    @staticmethod
    def cut(X):
        return [X[row : row + 10] for row in range(0, len(X), 10)]


class Search(eg.ESNSearch):
    def __init__(self):
        super().__init__(model(), n_trials=2, random_state=0)


ESTIMATORS = {
    "ESN": model,
    "GRNReadout": lambda: model(readout=eg.GRNReadout(**QUICK_GRN)),
    "GRNRegressor": lambda: eg.GRNRegressor(8, max_epochs=3, random_state=0),
    "ESNClassifier": Classifier,
    "ESNSearch": Search,
}


@pytest.fixture(params=ESTIMATORS)
def make(request):
    return ESTIMATORS[request.param]


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), offset=1).reshape(array.shape)


def frame(library, array):
    if array.ndim == 1:
        return library.Series(array)
    return library.DataFrame(dict(zip(NAMES, array.T, strict=True)))


FORMS = {
    "list": np.ndarray.tolist,
    **{name: lambda a, name=name: a.astype(name) for name in ("i8", "u1", "f2", "f4", ">f8", "O")},
    "bool": lambda a: a.astype(bool) if a.ndim == 2 else a,
    "Fortran": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=0)[::2],
    "reversed": lambda a: np.flip(np.flip(a).copy()),
    "read-only": read_only,
    "unaligned": unaligned,
    "nothing masked": np.ma.array,
    "pandas": lambda a: frame(pd, a),
    "pandas, nullable": lambda a: frame(pd, a).convert_dtypes(),
    "Polars": lambda a: frame(pl, a),
}


@pytest.mark.parametrize("form", FORMS)
def test_any_form_gives_the_same_bits(make, form):
    convert = FORMS[form]
    result = make().fit(convert(X), convert(y)).predict(convert(X))
    assert_array_equal(result, make().fit(X, y).predict(X))


def test_a_memory_map(make, tmp_path):
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert_array_equal(make().fit(mapped, y).predict(mapped), make().fit(X, y).predict(X))


@pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "Polars"])
def test_columns_are_matched_by_name(make, library):
    table = frame(library, X)
    fitted = make().fit(table, y)
    assert_array_equal(fitted.predict(table[["c", "a", "b"]]), fitted.predict(X))
    with pytest.raises(ValueError, match=r"missing \['c'\]"):
        fitted.predict(table[["a", "b"]])
    with pytest.raises(ValueError, match=r"missing \['c'\], unexpected \['d'\]"):
        fitted.predict(library.DataFrame(dict(zip("abd", X.T, strict=True))))


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (X.astype(str), "text"),
        (frame(pd, X).assign(b="x"), "text"),
        (X + 1j, "[Cc]omplex"),
        (np.ma.masked_equal(X, 1), "masked"),
        (np.where(np.arange(720).reshape(240, 3) == 23, np.nan, X), "NaN at row 7, column 2"),
        (np.where(np.arange(720).reshape(240, 3) == 23, np.inf, X), "infinity at row 7, column 2"),
    ],
)
def test_what_is_not_a_real_number_is_refused(make, bad, message):
    if make is Classifier and "NaN" in message:
        pytest.skip("NaN is a gap in a sequence")
    if make is ESTIMATORS["GRNRegressor"] and message.startswith(("text", "masked", "NaN")):
        pytest.skip("a table may hold text and gaps")
    with pytest.raises(ValueError, match=message):
        make().fit(bad, y)
    with pytest.raises(ValueError, match=message):
        make().fit(X, y).predict(bad)


@pytest.mark.parametrize("name", ["ESN", "GRNRegressor", "ESNSearch"])
def test_features_by_time_suggests_transposing(name):
    with pytest.raises(ValueError, match="transpos"):
        ESTIMATORS[name]().fit(X.T, y)
    with pytest.raises(ValueError, match="transpos"):
        ESTIMATORS[name]().fit(X, y).predict(X.T)


@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_extreme_units(make, scale):
    expected = make().fit(X, y).predict(X)
    unit = 1 if make is Classifier else scale
    result = make().fit(X * scale, y * scale).predict(X * scale) / unit
    np.testing.assert_allclose(result, expected, atol=1e-3)


def test_a_constant_column_is_harmless(make):
    results = [
        make().fit(inputs, y).predict(inputs)
        for inputs in (np.column_stack([X, np.full(len(X), value)]) for value in (0, 0.1, 1e9))
    ]
    assert np.isfinite(results).all()
    np.testing.assert_allclose(results[1:], [results[0]] * 2, atol=1e-6)


def test_a_huge_outlier_is_named(make):
    if make is ESTIMATORS["GRNRegressor"]:
        pytest.skip("a table's encoding tames outliers")
    spoiled = X.copy()
    spoiled[7, 1] = 1e12
    with pytest.raises(ValueError, match="outlier at row 7, column 1"):
        make().fit(spoiled, y)


def test_results_come_back_in_the_form_that_went_in():
    flat, table = model().fit(X, y), model().fit(X, y[:, None])
    assert flat.predict(X).shape == (240,)
    assert table.predict(X).shape == (240, 1)
    assert table.predict(X.reshape(4, 60, 3)).shape == (4, 60, 1)
    assert [part.shape for part in flat.predict([X[:5], X[:9]])] == [(5,), (9,)]
    assert flat.transform(X.reshape(4, 60, 3)).shape == (4, 60, 24)
    assert model().fit(y).generate(7).shape == (7,)
    assert model().fit(X).generate(7, prime=X.reshape(4, 60, 3)).shape == (4, 7, 3)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_numpy_input_is_not_copied(dtype):
    inputs, targets = (part.astype(dtype) for part in problem(200_000))
    tracemalloc.start()
    model().fit(inputs, targets)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < targets.nbytes / 4


def test_dates_are_refused_as_a_column_and_out_of_order():
    dates = pd.date_range("2020", periods=len(X))
    with pytest.raises(ValueError, match="column 'when'"):
        model().fit(frame(pd, X).assign(when=dates), y)
    with pytest.raises(ValueError, match="X's dates are not in order"):
        model().fit(pd.DataFrame(X, dates[::-1]), y)
    with pytest.raises(ValueError, match="y's dates are not in order"):
        model().fit(pd.DataFrame(X, dates), pd.Series(y, dates)[::-1])


def test_a_pandas_series_of_arrays_is_many_series():
    parts = [X[:100], X[100:]]
    assert_array_equal(model().fit(pd.Series(parts, ["p", "q"])).coef_, model().fit(parts).coef_)


def test_a_context_is_matched_by_name_and_may_be_a_vector():
    context = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 2)), columns=["p", "q"])
    inputs = X.reshape(12, 20, 3)
    targets = y.reshape(12, 20) + 5 * context[["p"]].to_numpy()
    esn = ESTIMATORS["GRNReadout"]().fit(inputs, targets, context=context)
    expected = esn.predict(inputs, context=context)
    assert not np.allclose(esn.predict(inputs, context=context.to_numpy()[:, ::-1]), expected)
    assert_array_equal(esn.predict(inputs, context=context[["q", "p"]]), expected)
    esn.fit(inputs, targets, context=context["p"])
    assert_array_equal(*(esn.predict(inputs, context=context[key]) for key in ("p", ["p"])))
