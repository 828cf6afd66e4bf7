"""Tables as people hold them: categories, gaps and text, and which columns mattered."""

import io
import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.csv
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_friedman1

import echogate as eg


def houses(rows, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "area": rng.uniform(30, 200, rows).round(1),
            "town": rng.choice(["Århus", "Bern", "Cork", None], rows),
            "rooms": rng.choice([1, 2, 3, np.nan], rows),
            "garden": rng.random(rows) < 0.5,
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 999, rows), "D"),
        }
    )
    town = frame.town.map({"Århus": 40, "Bern": 100, "Cork": -60}).fillna(0)
    years = (frame.sold - pd.Timestamp("2020-01-01")).dt.days / 365
    return frame, frame.area + town + 50 * frame.rooms.isna() + 30 * frame.garden + 20 * years


FRAME, PRICE = houses(300)
CSV = FRAME.to_csv(index=False)


def quick(**options):
    return eg.GRNRegressor(**{"max_epochs": 4, "n_networks": 2, "random_state": 0} | options)


@pytest.fixture(scope="module")
def model():
    return quick(max_epochs=100).fit(FRAME, PRICE)


def test_every_kind_of_column_and_gap_is_learned(model):
    assert model.is_categorical_.tolist() == [False, True, False, False, False]
    assert model.score(*houses(300, seed=1)) > 0.995


def read(text=CSV, **options):
    return pd.read_csv(io.StringIO(text), **options)


FORMS = {
    "read_csv": read,
    "all text": lambda: read(dtype=str, keep_default_na=False),
    "nullable": lambda: read(dtype_backend="numpy_nullable"),
    "Arrow-backed": lambda: read(dtype_backend="pyarrow"),
    "spaces after commas": lambda: read(
        FRAME.to_csv(index=False, header=False).replace(",", ", "), names=list(FRAME)
    ),
    "question marks": lambda: FRAME.assign(rooms=FRAME.rooms.astype(object).fillna("?")),
    "currency signs": lambda: FRAME.assign(area="$" + FRAME.area.astype(str)),
    "decomposed accents": lambda: read(unicodedata.normalize("NFD", CSV)),
    "unused categories": lambda: FRAME.astype(
        {"town": pd.CategoricalDtype(["Cork", "Oslo", "Århus", "Bern"])}
    ),
    "time zone": lambda: FRAME.assign(sold=FRAME.sold.dt.tz_localize("UTC").dt.tz_convert("CET")),
    "Polars": lambda: pl.read_csv(CSV.encode()),
    "Polars, typed": lambda: pl.read_csv(
        CSV.encode(), try_parse_dates=True, schema_overrides={"town": pl.Categorical}
    ),
    "Arrow": lambda: pyarrow.csv.read_csv(io.BytesIO(CSV.encode())),
    "Arrow dictionary": lambda: pyarrow.table(FRAME.astype({"town": "category"})),
    "object array": FRAME.to_numpy,
    "list of rows": lambda: FRAME.to_numpy().tolist(),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_a_table_changes_nothing(form, model):
    table = FORMS[form]()
    assert_array_equal(model.predict(table), model.predict(FRAME))
    assert_array_equal(model.predict(table[7:8]), model.predict(FRAME)[7:8])
    expected = quick().fit(FRAME, PRICE).predict(FRAME)
    assert_array_equal(quick().fit(table, PRICE).predict(FRAME), expected)


def test_the_order_of_rows_and_columns_and_idle_rows_change_nothing():
    expected = quick().fit(FRAME, PRICE).predict(FRAME)
    others, prices = houses(50, seed=2)
    padded = pd.concat([FRAME[::-1], others.assign(town="Oslo")]), np.r_[PRICE[::-1], -9 * prices]
    model = quick().fit(*padded, sample_weight=np.arange(350) < 300)
    assert_array_equal(model.predict(FRAME.iloc[:, ::-1]), expected)


def test_weights_pull_the_fit():
    rng = np.random.default_rng(0)
    x, high = rng.uniform(size=(2000, 1)), rng.random(2000) < 0.5
    model = quick(max_epochs=20).fit(x, x[:, 0] + high, sample_weight=np.where(high, 3, 1))
    assert_allclose(model.predict(x) - x[:, 0], 0.75, atol=0.1)


def test_all_unseen_categories_are_one_unknown_between_the_known(model):
    towns = ("Oslo", "Pisa", "Cork", "Bern")
    oslo, pisa, lowest, highest = (model.predict(FRAME.assign(town=town)) for town in towns)
    assert_array_equal(oslo, pisa)
    assert ((lowest < oslo) & (oslo < highest)).all()


def test_a_gap_that_the_fit_never_saw_is_the_median(model):
    median = np.sort(FRAME.area)[150]
    gaps, medians = (model.predict(FRAME.assign(area=value)) for value in (None, median))
    assert_array_equal(gaps, medians)


def test_codes_given_a_categorical_dtype_match_as_integers_floats_or_text():
    frame = FRAME.astype({"rooms": "category"})
    model = quick().fit(frame, PRICE)
    assert model.is_categorical_[2]
    for rooms in (FRAME.rooms, FRAME.rooms.astype("Int8"), FRAME.rooms.astype("Int8").astype(str)):
        assert_array_equal(model.predict(FRAME.assign(rooms=rooms)), model.predict(frame))


def test_names_of_rows_constants_and_empty_columns_are_not_read():
    frame = FRAME.assign(name=[f"house {k}" for k in range(300)], one=1.0, empty=np.nan)
    with pytest.warns(UserWarning, match="'name', such as 'house 0', has other text in") as caught:
        model = quick().fit(frame, PRICE)
    assert caught[0].filename == __file__
    assert_array_equal(model.predict(frame), quick().fit(FRAME, PRICE).predict(FRAME))
    assert not model.feature_importances_[5:].any()


@pytest.mark.parametrize(
    "layout", ["%d/%m/%Y", "%m.%d.%y", "%Y/%m/%d %H:%M", "%d %b %Y", "%B %d, %Y"]
)
def test_dates_in_a_local_form_are_not_guessed(layout):
    with pytest.warns(UserWarning, match="'sold', such as .* seems to hold dates"):
        quick().fit(FRAME.assign(sold=FRAME.sold.dt.strftime(layout)), PRICE)


@pytest.mark.parametrize("spelling", ["({})", "{}-", "\N{MINUS SIGN}{}", "-${}", "-{} %"])
@pytest.mark.parametrize("thousands", ["", "'", "\N{NO-BREAK SPACE}"])
def test_numbers_as_spreadsheets_write_them(spelling, thousands):
    debts = FRAME[["area"]].round() * 100 + 0.5
    text = debts.assign(
        area=[spelling.format(f"{value:,}".replace(",", thousands)) for value in debts.area]
    )
    expected = quick().fit(-debts, PRICE).predict(-debts)
    assert_array_equal(quick().fit(text, PRICE).predict(text), expected)


def test_a_glitch_in_one_cell_does_not_spoil_its_column():
    frame = FRAME.copy()
    frame.loc[[3, 4], "area"] = [-9999, 1e12]
    assert quick(max_epochs=100).fit(frame, PRICE).score(*houses(300, seed=1)) > 0.97


def test_a_remark_among_numbers_is_a_gap():
    remarked, empty = FRAME.astype({"area": object}), FRAME.copy()
    remarked.loc[5, "area"], empty.loc[5, "area"] = "not measured", np.nan
    with pytest.warns(UserWarning, match="'area' holds numbers, so text such as 'not measured'"):
        model = quick().fit(remarked, PRICE)
    assert_array_equal(model.predict(FRAME), quick().fit(empty, PRICE).predict(FRAME))


@pytest.mark.parametrize(
    ("area", "error", "message"),
    [
        (FRAME.area.astype(str).str.replace(".", ","), ValueError, "'area' .*decimal= or thou"),
        (
            FRAME.area.where(FRAME.index != 7, np.inf),
            ValueError,
            "infinity at row 7, column 'area'",
        ),
        (FRAME.area * 1j, ValueError, "Complex data not supported: column 'area'"),
        ([[1, 2]] * 300, TypeError, "column 'area': each cell"),
    ],
)
def test_a_column_that_cannot_be_read_is_named(area, error, message, model):
    with pytest.raises(error, match=message):
        quick().fit(FRAME.assign(area=area), PRICE)
    with pytest.raises(error, match=message):
        model.predict(FRAME.assign(area=area))


def test_text_where_the_fit_had_numbers_is_refused(model):
    with pytest.raises(ValueError, match="'area' held numbers in fit, but has text"):
        model.predict(FRAME.assign(area=FRAME.town))


def test_the_file_holds_the_encoding(model, tmp_path):
    model.save(tmp_path / "model")
    loaded, (frame, _) = eg.load(tmp_path / "model"), houses(50, seed=3)
    frame.loc[0, "town"] = "Oslo"
    assert_array_equal(loaded.predict(frame), model.predict(frame))
    assert_array_equal(loaded.feature_importances_, model.feature_importances_)
    assert loaded.selection_weights(frame).equals(model.selection_weights(frame))


def test_selection_weights_keep_the_form_and_the_names_of_the_table(model):
    weights = model.selection_weights(FRAME)
    assert_allclose(weights.sum(axis=1), 1, rtol=1e-5)
    assert model.selection_weights(FRAME.iloc[9:4:-1, ::-1]).equals(weights.iloc[9:4:-1, ::-1])
    for form in ("Polars", "Arrow", "object array"):
        table = FORMS[form]()
        assert type(model.selection_weights(table)) is type(table)
        assert_array_equal(model.selection_weights(table), weights)


def test_selection_follows_the_column_that_a_row_depends_on():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1000, 2)), columns=["a", "b"])
    frame["read"] = rng.choice(["a", "b"], 1000)
    model = quick(max_epochs=30).fit(frame, np.where(frame.read == "a", frame.a, frame.b))
    weights = model.selection_weights(frame).groupby(frame.read).mean()
    assert weights.a["a"] > 2 * weights.a["b"]
    assert weights.b["b"] > 2 * weights.b["a"]


def test_importances_are_the_sizes_of_the_effects():
    X = np.random.default_rng(0).normal(size=(1000, 4))
    model = quick(max_epochs=30).fit(X * [1, 1e3, 1e-3, 1], X @ [0.6, 0.3, 0.1, 0])
    assert_allclose(model.feature_importances_, [0.6, 0.3, 0.1, 0], atol=0.03)


@pytest.mark.slow
def test_the_few_columns_that_matter_are_found_among_hundreds():
    X = np.random.default_rng(0).normal(size=(400, 500))
    model = quick(max_epochs=10, n_networks=1).fit(X, X[:, [7, 8, 499]] @ [3, 2, 1])
    assert model.feature_importances_.argsort()[:-4:-1].tolist() == [7, 8, 499]


@pytest.mark.slow
def test_five_informative_columns_among_25_rank_highest():
    model = eg.GRNRegressor(random_state=0).fit(*make_friedman1(400, 25, noise=1, random_state=0))
    assert set(model.feature_importances_.argsort()[-5:]) == set(range(5))


@pytest.mark.slow
def test_bands_cover_their_share_on_small_tables():
    covered = []
    for seed in range(6):
        X, y = make_friedman1(2150, 6, noise=2, random_state=seed)
        model = eg.GRNRegressor(loss="quantile", quantiles=[0.1, 0.9], random_state=seed)
        low, high = model.fit(X[:150], y[:150]).predict(X[150:]).T
        covered.append(np.mean((low <= y[150:]) & (y[150:] <= high)))
    assert 0.75 < np.mean(covered) < 0.87
