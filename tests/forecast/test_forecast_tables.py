"""Data as people hold it gives the forecast of clean arrays, or an error that names the series."""

import re
from zoneinfo import ZoneInfo

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from forecast_samples import assert_same, forecaster, long_table, seasonal

SERIES = seasonal(3)
TABLE = long_table(SERIES)


def predicted(data, season_length=None, **options):
    return forecaster(6, season_length, **options).fit(data).predict()


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


@pytest.mark.parametrize(
    "convert",
    [
        lambda y: y.astype(int),
        lambda y: y.astype(np.float32),
        lambda y: y.astype(">f8"),
        lambda y: y.repeat(2)[::2],
        lambda y: y[:, None],
        np.ndarray.tolist,
        read_only,
        pd.Series,
        pl.Series,
        lambda y: pd.Series(y, dtype="Int64"),
    ],
)
def test_arrays_of_any_kind(convert):
    whole = [y.round() for y in SERIES]
    assert_same(predicted([convert(y) for y in whole], 12), predicted(whole, 12))
    np.testing.assert_array_equal(
        predicted(convert(whole[0]), 12).mean.ravel(), predicted(whole[0], 12).mean
    )


def test_results_are_laid_out_as_the_series_came():
    rows = predicted(SERIES, 12).mean
    assert rows.shape == (3, 6)
    assert predicted(SERIES[0], 12).interval()[0].shape == (6,)
    np.testing.assert_array_equal(predicted(np.array(SERIES).T, 12).mean, rows.T)
    np.testing.assert_array_equal(predicted(np.array(SERIES)[..., None], 12).mean, rows[..., None])
    # A copy, as pandas 2.0.0 renames the index of the frame that it pivots.
    wide = TABLE.copy().pivot(index="ds", columns="unique_id", values="y")
    for frame in (wide, wide[::-1], wide.reset_index(), pl.from_pandas(wide.reset_index())):
        np.testing.assert_array_equal(predicted(frame).mean, rows.T)
        assert predicted(frame).to_frame().equals(predicted(TABLE).to_frame())
    with pytest.warns(UserWarning, match="read as 60 series of 3 steps"):
        predicted(np.array(SERIES))


@pytest.mark.parametrize(
    "convert",
    [
        lambda t: t,
        lambda t: t.sample(frac=1, random_state=0),
        lambda t: t.assign(ds=t.ds.astype(str)),
        lambda t: t.assign(ds=t.ds.dt.strftime("%Y-%m")),
        lambda t: t.assign(ds=t.ds.dt.date),
        lambda t: t.assign(ds=t.ds.dt.to_period("M")),
        lambda t: t.assign(ds=t.ds.dt.as_unit("s")),
        lambda t: t.assign(ds=t.ds + pd.Timedelta(days=14, hours=9)),
        lambda t: t.assign(unique_id=pd.Categorical(t.unique_id, ["a", "b", "c", "unused"])),
        lambda t: t.convert_dtypes(),
        lambda t: t.convert_dtypes(dtype_backend="pyarrow"),
        lambda t: t.rename(columns={"ds": "month"}),
        lambda t: t.set_index("ds"),
        lambda t: t.set_index(["unique_id", "ds"]).y,
        lambda t: {key: rows.set_index("ds").y for key, rows in t.groupby("unique_id")},
        lambda t: pl.from_pandas(t).with_columns(pl.col("ds").dt.date()),
    ],
)
def test_long_tables_of_any_kind(convert):
    forecast = predicted(convert(TABLE))
    assert_same(forecast, predicted(SERIES, 12))
    assert forecast.ids == ["a", "b", "c"]


def test_other_column_names():
    names = {"unique_id": "store", "ds": "month", "y": "sales"}
    options = {"id_column": "store", "time_column": "month", "value_column": "sales"}
    frame = predicted(TABLE.rename(columns=names), **options).to_frame(0.5)
    assert list(frame) == ["store", "month", "mean", "lower_50", "upper_50"]
    assert (
        frame.rename(columns=names).values.tolist()
        == predicted(TABLE).to_frame(0.5).values.tolist()
    )
    assert_same(predicted(TABLE.rename(columns=names)), predicted(TABLE))
    with pytest.raises(ValueError, match="id_column"):
        predicted(TABLE.rename(columns=names).assign(store=TABLE.unique_id.map(ord)))


@pytest.mark.parametrize("tz", [None, "America/New_York", ZoneInfo("Europe/Berlin"), "UTC+05:30"])
@pytest.mark.parametrize(
    ("freq", "season"),
    {"YE": 1, "YS": 1, "QS": 4, "QE-NOV": 4, "MS": 12, "ME": 12, "BMS": 12, "BME": 12, "2MS": 6,
     "W-WED": 52, "2W": 26, "28D": 13, "D": 7, "B": 5, "h": 24, "15min": 96, "s": 60}.items(),
)  # fmt: skip
def test_dates_give_the_season_and_go_on_as_pandas_counts_them(freq, season, tz):
    if pd.__version__.startswith(("2.0.", "2.1.")):  # ends of periods were spelt without the E
        freq = re.sub(r"(?<=[YQM])E", "", freq)
    dates = pd.date_range("1981-04-24 20:00", periods=46, freq=freq, tz=tz)
    history = pd.Series(SERIES[0][:40], dates[:40]).drop(dates[[3, 17, 18]])
    model = forecaster().fit(history)
    assert model.season_length_ == season
    assert model.predict().to_frame().ds.tolist() == dates[40:].tolist()
    assert_same(model.predict(), predicted(history.reindex(dates[:40]).to_numpy(), season))
    assert_same(model.predict(), predicted(history, freq=freq))


@pytest.mark.parametrize("start", ["2023-03-24", "2023-03-25", "2023-10-27", "2023-10-28"])
def test_hours_across_a_change_of_the_clocks(start):
    dates = pd.date_range(start, periods=54, freq="h", tz="Europe/Berlin")
    history = pd.Series(SERIES[0][:48], dates[:48])
    for data in (history, history.set_axis(dates[:48].astype(str))):
        assert predicted(data).to_frame().ds.tolist() == dates[48:].tolist()
        np.testing.assert_array_equal(predicted(data).mean[:2], predicted(history).mean[:2])


def test_each_series_goes_on_from_its_own_end():
    years = {"a": [2000, 2002, 2006, 2008], "b": [1991]}
    table = pd.DataFrame([(k, t, 1.0) for k in years for t in years[k]], columns=list(TABLE))
    frame = predicted(table).to_frame()
    assert frame.ds.tolist() == [*range(2010, 2022, 2), *range(1993, 2005, 2)]
    assert frame.unique_id.tolist() == ["a"] * 6 + ["b"] * 6
    quarters = pd.period_range("2020Q1", periods=7, freq="Q")
    assert predicted(pd.Series([1.0], quarters[:1])).to_frame().ds.tolist() == list(quarters[1:])


def changed(column, value, row=70):
    table = TABLE.astype({column: object} if isinstance(value, str | complex) else {})
    table.loc[row, column] = value
    return table


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (changed("ds", TABLE.ds[71]), "series 'b' has a duplicate date: 2015-12-01"),
        (changed("ds", TABLE.ds[70] + pd.Timedelta(days=3)), "series 'b' has an irregular"),
        (changed("ds", pd.NaT), "series 'b' has a row with no date"),
        (changed("y", np.inf), "series 'b' are infinite"),
        (changed("y", "n/a"), "column 'y' of y holds text"),
        (changed("y", 1j), "complex"),
        (changed("unique_id", None), "row 70 of y has no unique_id"),
        (TABLE.assign(y=TABLE.y.where(TABLE.unique_id != "c")), "series 'c' has no value"),
        (TABLE[:9].assign(ds=TABLE.ds.dt.strftime("%d/%m/%Y")), "could be 0. .* or 0. "),
        (pd.concat([TABLE[60:], long_table(SERIES[:1], "D")]), "series '.' has an irregular"),
        (pd.concat([TABLE[60:], long_table(SERIES[:1], "QS")]), "series 'a' has an irregular"),
        (TABLE.groupby("unique_id").head(1), "give freq"),
        (TABLE.drop(columns="ds"), "no column 'ds'"),
        (TABLE[:0], "empty"),
        ([SERIES[0], []], "series 1 has no value"),
        ([SERIES[0], np.ones((9, 2))], "series 1 must have one value a step"),
        (np.ma.masked_greater(SERIES[0], 100), "masked"),
        ([], "has no value"),
        (3.0, "one value a step"),
    ],
)
def test_bad_data_is_refused(data, message):
    with pytest.raises(ValueError, match=message):
        predicted(data)


def test_dates_that_are_mostly_missing_need_their_frequency():
    days = np.random.default_rng(0).integers(1, 6, 60).cumsum()
    sales = pd.Series(SERIES[0], pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"), name="x")
    with pytest.raises(ValueError, match=r"series 'x' has an irregular.*give freq"):
        predicted(sales)
    assert_same(predicted(sales, freq="D"), predicted(sales.asfreq("D").to_numpy(), 7))


def test_a_mistyped_date_is_refused():
    table = long_table(SERIES, "s")
    table.loc[70, "ds"] = pd.Timestamp("1970-01-01")
    with pytest.raises(ValueError, match=r"series 'b'.*is one of its dates wrong"):
        predicted(table)


def test_newer_history_must_be_at_the_fitted_frequency():
    with pytest.raises(ValueError, match="series 'a' has an irregular"):
        forecaster().fit(TABLE).predict(long_table(SERIES, "QS"))


class TestCovariates:
    rng = np.random.default_rng(0)
    table = long_table(seasonal(3, 66)).assign(
        price=rng.normal(size=198), promo=rng.random(198) < 0.3
    )
    table["region"] = table.unique_id.map({"a": "north", "b": "south", "c": "north"})
    table["area"] = table.unique_id.map({"a": 10, "b": 20, "c": 5})
    past, future = table[table.ds < "2020"], table[table.ds >= "2020"].drop(columns="y")
    names = ("price", "promo")

    def fitted(self):
        return forecaster().fit(self.past, covariates=self.names, static=["region", "area"])

    def arrays(self, table, columns):
        return [rows[list(columns)].to_numpy(float) for _, rows in table.groupby("unique_id")]

    def test_tables_equal_arrays(self):
        model = forecaster(6, 12).fit(
            self.arrays(self.past, "y"),
            covariates=self.arrays(self.past, self.names),
            static=[[1, 0, 10], [0, 1, 20], [1, 0, 5]],
        )
        expected = model.predict(future=self.arrays(self.future, self.names))
        jumbled = self.table.sample(frac=1, random_state=0).iloc[:, ::-1]
        statics = self.table[["unique_id", "region", "area"]].drop_duplicates()[::-1]
        apart = forecaster().fit(
            self.past[["unique_id", "ds", "y"]],
            covariates=jumbled[["ds", "unique_id", *self.names]],
            static=statics.set_index("unique_id"),
        )
        assert_same(self.fitted().predict(future=self.future), expected)
        assert_same(self.fitted().predict(future=pl.from_pandas(jumbled)), expected)
        assert_same(self.fitted().predict(self.past[::-1], future=jumbled), expected)
        assert_same(apart.predict(future=jumbled), expected)

    def test_a_fitted_series_keeps_its_static_covariates(self):
        model = self.fitted()
        history = self.past[self.past.unique_id == "b"].drop(columns=["region", "area"])
        np.testing.assert_allclose(
            model.predict(history, future=self.future).mean[0],
            model.predict(future=self.future).mean[1],
        )
        with pytest.raises(ValueError, match="static covariates of series 'new' are missing"):
            model.predict(history.assign(unique_id="new"), future=self.future)

    def test_covariates_without_ids_serve_every_series(self):
        shared = self.table[:66].set_index("ds")[["price"]]
        model = forecaster().fit(self.past[["unique_id", "ds", "y"]], covariates=shared)
        plain = forecaster(6, 12).fit(self.arrays(self.past, "y"), covariates=shared.values[:60])
        assert_same(model.predict(future=shared), plain.predict(future=shared.values[60:]))

    @pytest.mark.parametrize(
        ("spoil", "message"),
        [
            (lambda f: None, "future covariates of series 'a' are missing"),
            (lambda f: f[f.unique_id != "b"], "missing the rows of series 'b', from 2020-01-01"),
            (lambda f: f[:-1], "future covariates of series 'c' are missing at row 5"),
            (lambda f: f.assign(price=f.price.where(f.unique_id != "b")), "series 'b' are missing"),
            (lambda f: f.drop(columns="promo"), "future has no column 'promo'"),
            (lambda f: pd.concat([f, f[-1:]]), "duplicate date for series 'c'"),
            (lambda f: np.zeros((2, 6)), r"series 'a' must have shape \(6, 2\).*transposed"),
        ],
    )
    def test_bad_future_covariates_are_refused(self, spoil, message):
        with pytest.raises(ValueError, match=message):
            self.fitted().predict(future=spoil(self.future))

    def test_other_mistakes_are_refused(self):
        with pytest.raises(ValueError, match="series 'a' must be the same in all its rows"):
            forecaster().fit(self.past, static="price")
        with pytest.raises(ValueError, match="the fit had no covariates"):
            forecaster().fit(TABLE).predict(future=self.future[["unique_id", "ds", "price"]])
        with pytest.raises(ValueError, match="covariates must have dates too"):
            forecaster().fit(TABLE[::-1], covariates=np.zeros(60))
        with pytest.warns(
            UserWarning, match=r"\['price', 'promo', 'region', 'area'\] are not used"
        ):
            forecaster().fit(self.past)

    def test_backtest_with_a_missing_date(self):
        table = self.table.assign(y=self.table.y + 20 * self.table.price).drop(63)
        informed, blind = (
            forecaster().backtest(table, covariates=names, static="area").mase
            for names in (["price"], [])
        )
        assert informed < 0.3 * blind


def test_plot_shows_the_history_the_forecast_and_the_bands():
    matplotlib.use("Agg")
    forecast = predicted(TABLE)
    ax = forecast.plot("b", n_history=20)
    history, mean = ax.lines
    np.testing.assert_array_equal(history.get_ydata(), SERIES[1][-20:])
    np.testing.assert_array_equal(mean.get_ydata(), forecast.mean[1])
    assert pd.Timestamp(mean.get_xdata()[0]) == pd.Timestamp("2020-01-01")
    tops = [band.get_paths()[0].vertices[:, 1].max() for band in ax.collections]
    assert tops == [forecast.interval(level)[1][1].max() for level in (0.8, 0.95)]
    with pytest.raises(ValueError, match="no series 'z'"):
        forecast.plot("z")


def test_the_thirtieth_stays_in_february():
    dates = pd.date_range("2023-03-01", periods=10, freq="MS") + pd.Timedelta(days=29)
    frame = forecaster(3).fit(pd.Series(np.arange(10.0), dates)).predict().to_frame()
    assert list(frame["ds"].dt.strftime("%m-%d")) == ["01-30", "02-29", "03-30"]


@pytest.mark.parametrize("end", ["2024-04-02", "2024-10-29"])
@pytest.mark.parametrize("follows", ["Europe/Berlin", "UTC"])
def test_a_daily_peak_keeps_its_hour_after_a_clock_change(end, follows):
    def peak(dates):
        return 10 + 90 * (dates.tz_convert(follows).hour == 9)

    dates = pd.date_range(end=end, periods=500, freq="h", tz="Europe/Berlin")
    series = pd.Series(peak(dates) + np.random.default_rng(0).normal(size=500), dates)
    frame = forecaster(24).fit(series).predict().to_frame()
    np.testing.assert_allclose(frame["mean"], peak(pd.DatetimeIndex(frame["ds"])), atol=5)
    assert forecaster(12).backtest(series, n_windows=1).mase < 1
