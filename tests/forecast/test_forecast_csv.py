"""A table as read_csv leaves it gives the forecast of a clean one, or an error with the cause."""

import io

import numpy as np
import pandas as pd
import pytest
from forecast_samples import assert_same, forecaster, long_table, seasonal

import echogate as eg

DAYS = long_table([y.round(2) for y in seasonal(2, 70, 7)], "D", "2023-01-02")


def reread(table, tail="", index=False, **options):
    return pd.read_csv(io.StringIO(table.to_csv(index=index) + tail), **options)


def frame_of(data, horizon=3, **options):
    return forecaster(horizon, **options).fit(data).predict().to_frame()


def next_dates(dates, horizon, **options):
    table = pd.DataFrame({"ds": dates, "y": np.sin(np.arange(len(dates)))})
    return frame_of(table, horizon, **options).ds.tolist()


def assert_same_rows(frame, expected):
    assert frame.ds.tolist() == expected.ds.tolist()
    np.testing.assert_allclose(frame["mean"], expected["mean"], rtol=1e-9)


@pytest.mark.parametrize(
    "form",
    ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d %b %Y",
     "%d-%b-%y", "%B %d, %Y", "%a %d %b %Y", "%m/%d/%Y 12:00:00 AM", " %Y-%m-%d "],
)  # fmt: skip
def test_days_as_people_type_them(form):
    one = DAYS[:70].drop(columns="unique_id")
    typed = one.assign(ds=one.ds.dt.strftime(form)).set_axis(["When", "Sales"], axis=1)[::-1]
    for table in (reread(typed, ",\n"), reread(typed, index_col=0), reread(typed, index=True)):
        assert_same_rows(frame_of(table), frame_of(one))


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%b-%y", "%B %Y", "%m/%Y", "%Y%m"])
def test_months_as_people_type_them(form):
    months = pd.date_range("2019-01", periods=32, freq="MS")
    assert next_dates(reread(pd.Series(months[:30].strftime(form))).iloc[:, 0], 2) == [*months[30:]]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda t: reread(t.set_axis(["UNIQUE_ID", " ds", "Y "], axis=1), ",,\n,,\n"),
        lambda t: reread(t.set_axis(["Store", "Date", "Sales"], axis=1)),
        lambda t: reread(t.set_axis(["Store", "Date", "Sales"], axis=1), index_col=[0, 1]),
        lambda t: reread(t, index=True),
        lambda t: reread(t.assign(**{"": np.nan})),
        lambda t: t.assign(unique_id=t.unique_id.where(t.index % 2 == 0, t.unique_id + " ")),
        lambda t: pd.Series(t.y.array, pd.MultiIndex.from_arrays([t.ds.array, t.unique_id.array])),
    ],
)
def test_long_tables_as_people_save_them(spoil):
    assert_same_rows(frame_of(spoil(DAYS)), frame_of(DAYS))


def test_an_id_is_the_same_as_an_integer_and_a_float(tmp_path):
    table = DAYS.assign(unique_id=DAYS.index // 70, price=np.round(np.cos(DAYS.index), 2))
    past = table.groupby("unique_id").head(64)
    forecaster().fit(reread(past, ",,,\n"), covariates="price").save(tmp_path / "model")
    forecast = eg.load(tmp_path / "model").predict(future=table)
    assert forecast.ids == [0, 1]
    plain = forecaster().fit(past, covariates="price")
    assert_same(forecast, plain.predict(future=reread(table, ",,,\n")))


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/New_York", "Australia/Sydney"])
@pytest.mark.parametrize("freq", ["B", "60min"])
def test_utc_offsets_that_went_through_a_file(zone, freq):
    dates = pd.date_range("2024-03-08", periods=700, freq=freq, tz=zone)
    table = pd.DataFrame({"ds": dates, "y": dates.hour + np.sin(np.arange(700)).round(2)})
    assert_same_rows(frame_of(reread(table)), frame_of(table))


def test_local_hours_with_the_autumn_hour_twice():
    hours = pd.date_range("2023-11-01", "2023-11-09", freq="30min", tz="America/New_York")
    table = pd.DataFrame({"ds": hours.tz_localize(None), "y": np.sin(np.arange(len(hours)))})
    assert_same_rows(frame_of(table[::-1]), frame_of(table.groupby("ds", as_index=False).mean()))
    with pytest.raises(ValueError, match="duplicate date: 2023-11-01 12:00"):
        frame_of(pd.concat([table, table[24:25]]))


def test_years_newest_first_are_forecast_forwards():
    table = pd.DataFrame({"Yr": range(2020, 1990, -1), "GDP": np.arange(30.0, 0, -1)})
    for data in (table, table.drop(9), table.set_index("Yr").rename_axis(None)):
        frame = frame_of(data)
        assert frame.ds.tolist() == [2021, 2022, 2023]
        np.testing.assert_allclose(frame["mean"], [31, 32, 33], atol=0.5)


def test_a_date_and_a_time_of_day_in_two_columns():
    hours = pd.date_range("2023-03-10", periods=100, freq="60min")
    table = pd.DataFrame({"ds": hours, "y": hours.hour})
    typed = {"Date": hours.strftime("%d/%m/%Y"), "Time": hours.strftime("%H:%M"), "kW": table.y}
    assert_same_rows(frame_of(reread(pd.DataFrame(typed))), frame_of(table))


def test_a_series_may_be_called_day():
    shifts = pd.DataFrame({"day": DAYS.y[:70].array, "night": DAYS.y[70:].array})
    for table in (shifts, shifts.set_index(DAYS.ds[:70])):
        assert forecaster().fit(table).predict().ids == ["day", "night"]


def test_a_weekday_that_never_has_a_row_is_closed():
    days = pd.date_range("2024-01-01", periods=70)
    days = days[~days.day_of_week.isin([0, 6])]
    assert next_dates(days[:-7], 7) == list(days[-7:])


@pytest.mark.parametrize(
    "freq",
    [
        pd.offsets.BusinessHour(),
        pd.offsets.BusinessHour(start="08:30", end="12:30"),
        pd.offsets.CustomBusinessDay(holidays=["2024-03-12", "2024-01-09"]),
        pd.DateOffset(months=1, day=30),
        pd.DateOffset(days=3),
        "SMS",
        "2B",
        "WOM-3FRI",
    ],
    ids=str,
)
def test_any_pandas_frequency_goes_on_as_pandas_counts_it(freq, tmp_path):
    dates = pd.date_range("2024-01-30 09:30", periods=40, freq=freq)
    series = pd.Series(np.sin(np.arange(25)), dates[:25]).drop(dates[7])
    given = "MS" if getattr(freq, "day", None) else freq
    forecaster(15, freq=given).fit(series).save(tmp_path / "model")
    model = eg.load(tmp_path / "model")
    for forecast in (model.predict(), model.predict(series), model.fit(series).predict()):
        assert forecast.to_frame().ds.tolist() == list(dates[25:])


def test_months_on_the_30th_need_no_frequency():
    dates = [pd.Timestamp("2017-01-30") + pd.DateOffset(months=k) for k in range(29)]
    assert next_dates(dates[:26], 3) == dates[26:]


@pytest.mark.parametrize("freq", ["15min", "2D", "W-WED", "M", "Q-NOV", "Y"])
def test_periods_go_on_as_periods(freq, tmp_path):
    periods = pd.period_range("2001-02-03 04:15", periods=23, freq=freq)
    forecaster(3).fit(pd.Series(np.arange(20.0), periods[:20])).save(tmp_path / "model")
    assert eg.load(tmp_path / "model").predict().to_frame().ds.tolist() == list(periods[20:])


@pytest.mark.parametrize(("freq", "old"), [("Y", "A-DEC"), ("h", "H"), ("15min", "15T")])
def test_a_file_from_another_pandas_gives_the_same_dates(freq, old, tmp_path):
    periods, file = pd.period_range("2001", periods=23, freq=freq), tmp_path / "model"
    series = pd.Series(np.arange(20.0), periods[:20])
    forecaster(3).fit(series).save(file)
    record = eg._core.read_model_file(file)
    record["labels"]["calendar"]["period"] = record["labels"]["freq"] = old
    eg._core.write_model_file(file, record)
    assert eg.load(file).predict().to_frame().ds.tolist() == list(periods[20:])
    dates = periods.to_timestamp("s", "start") if freq != "Y" else periods.end_time.normalize()
    refitted = eg.load(file).fit(series.set_axis(dates[:20]))
    assert refitted.predict().to_frame().ds.tolist() == list(dates[20:])


def mistyped(row, text, form="%Y-%m-%d"):
    table = DAYS.assign(ds=DAYS.ds.dt.strftime(form))
    table.loc[row, "ds"] = text
    return table


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (mistyped(9, "2032-01-11"), "series 'a' has the date 2032-01-11"),
        (mistyped(80, "2022-01-12"), "series 'b' has the date 2022-01-12"),
        (
            pd.read_csv(io.StringIO(DAYS.to_csv(sep=";", decimal=","))),
            "give read_csv the file's sep",
        ),
        (pd.read_csv(io.StringIO("Sales,,\n" + DAYS.to_csv(index=False))), "skiprows"),
        (mistyped(9, "Total"), "it has 'Total'"),
        (mistyped(9, "01/11/2023"), "it has '01/11/2023'"),
        (mistyped(30, "01/31/2023", "%d/%m/%Y"), "'01/31/2023', which is no date in the order"),
        (mistyped(9, "2023-01-11 00:00+01:00"), "has a UTC offset but"),
        (DAYS.assign(ds=DAYS.ds.dt.strftime("%d %b")), "it has '02 Jan'"),
        (pd.DataFrame({"ds": range(202301, 202310), "y": 1.0}), "a month, a week or a count"),
        (pd.DataFrame({"ds": [*range(202301, 202353), 202401], "y": 1.0}), "202352 to 202401"),
        (pd.DataFrame({"Yr": np.arange(48) // 12 + 2000, "M": 1, "v": 2.0}), "duplicate date"),
        (pd.DataFrame({"Date": DAYS.ds[:70], "Year": 2023, "v": 2.0}), "'Year' of y is part of"),
        (pd.DataFrame({"ds": range(20), "FY": np.arange(20) // 12 + 2000, "v": 2.0}), "'FY' of y"),
        (pd.DataFrame({"from": DAYS.ds, "to": DAYS.ds, "v": 2.0}), "name one as time_column"),
    ],
)
def test_what_is_ambiguous_or_mistaken_is_refused_with_its_cause(table, message):
    with pytest.raises(ValueError, match=message):
        frame_of(table)
