"""Patterns with a known right answer: seasons, the calendar, shocks, trends, counts, covariates."""

import numpy as np
import pandas as pd
import pytest
from forecast_samples import assert_same, forecaster, seasonal
from scipy import signal, stats

import echogate as eg


def noise(size, deviation=1.0, seed=1):
    return np.random.default_rng(seed).normal(0, deviation, size)


def errors(truth, horizon, deviation, dates=None, **options):
    """Of the forecast of the last steps, from the earlier ones with noise."""
    values = np.asarray(truth) + noise(len(truth), deviation)
    history = values if dates is None else pd.Series(values, dates)
    forecast = forecaster(horizon, **options).fit(history[:-horizon]).predict()
    return np.abs(forecast.mean - np.asarray(truth)[-horizon:])


HOURS = pd.date_range("2024-01-01", periods=24 * 7 * 6, freq="60min")
DAILY_CYCLE = 100 + 30 * np.sin(2 * np.pi * HOURS.hour.to_numpy() / 24)
WORKING_WEEK = DAILY_CYCLE * np.where(HOURS.day_of_week > 4, 0.6, 1)


@pytest.mark.parametrize(
    ("dates", "given"), [(HOURS, None), (None, None), (None, 24), (None, [168, 24])]
)
def test_hours_have_weekends(dates, given):
    assert errors(WORKING_WEEK, 48, 2, dates, season_length=given).mean() < 1.5


def test_the_data_says_which_seasons_are_real():
    def seasons(values, given=None):
        history = pd.Series(values + noise(len(values)), HOURS)
        return forecaster(2, given).fit(history).seasons_

    assert seasons(WORKING_WEEK) == [24, 168]
    assert seasons(DAILY_CYCLE) == [24]
    assert seasons(WORKING_WEEK, [24, 48]) == [24, 48]
    assert seasons(WORKING_WEEK, 1) == [1]


def test_backtest_compares_with_the_best_naive_forecast():
    values = WORKING_WEEK + noise(len(HOURS))
    result = forecaster(48, 24).backtest(values, n_windows=1)
    past = values[:-48]
    assert result.naive_season == 168
    assert result.naive.mase == pytest.approx(
        np.abs(values[-48:] - past[-168:-120]).mean() / np.abs(past[24:] - past[:-24]).mean()
    )


@pytest.mark.parametrize("freq", ["D", "B"])
def test_days_have_years(freq):
    days = pd.date_range("2016-01-01", "2019-10-01", freq=freq)
    truth = 15 + 10 * np.sin(2 * np.pi * days.day_of_year / 365.25)
    assert errors(truth, 200, 2, days).mean() < 1


@pytest.mark.parametrize(("freq", "day"), [("D", 1), ("120min", 12)])
def test_the_year_shows_through_weather(freq, day):
    dates = pd.date_range("2016-01-01", periods=1000 * day, freq=freq)
    normal = 15 + 6 * np.sin(2 * np.pi * dates.day_of_year.to_numpy() / 365.25)
    weather = signal.lfilter([1], [1, -0.6], noise(1000, 2)).repeat(day)
    history = pd.Series(normal + weather + noise(len(dates), 0.3), dates)[: -90 * day]
    forecast = forecaster(90 * day, res_size=0, ensemble=1).fit(history).predict()
    assert np.abs(forecast.mean - normal[-90 * day :]).mean() < 1.5


def test_a_random_walk_gets_no_year():
    days = pd.date_range("2016-01-01", periods=1100)
    walks = [pd.Series(noise(1100, seed=seed).cumsum(), days) for seed in range(20)]
    dated, plain = (
        np.ptp(forecaster(180, season, reg=1e9).fit(walks).predict().mean, axis=1).mean()
        for season in (None, 1)
    )
    assert dated < plain + 4


@pytest.mark.parametrize(
    "special",
    [
        lambda days: days.day == 1,
        lambda days: days.is_month_end,
        lambda days: (days.month == 3) & (days.day == 2),
    ],
)
def test_special_days_keep_their_date_in_a_leap_year(special):
    days = pd.date_range("2021-01-01", "2024-03-05")
    assert errors(200 + 300 * special(days), 12, 8, days).max() < 25


@pytest.mark.parametrize("freq", ["W-MON", "W-SUN"])
def test_week_52_after_a_year_of_53_weeks(freq):
    weeks = pd.date_range("2016-01-04", "2022-01-20", freq=freq)
    truth = 100 + 100 * (weeks.isocalendar().week == 52).to_numpy(float)
    assert errors(truth, 8, 2, weeks).max() < 12


@pytest.mark.parametrize("end", ["2023-03-28", "2023-10-31"])
@pytest.mark.parametrize("freq", ["60min", "30min"])
def test_a_clock_change_inside_the_horizon(end, freq):
    hours = pd.date_range(end=end, periods=900, freq=freq, tz="Europe/London")
    assert errors(np.abs(hours.hour - 12.0), 120, 0.05, hours).max() < 0.3


@pytest.mark.parametrize(("season", "gap"), [(7, 400), (12, 150), (24, 1001)])
def test_a_season_survives_a_long_gap(season, gap):
    truth = 50 + 10 * np.sin(2 * np.pi * np.arange(9 * season + gap + 3) / season)
    truth[8 * season : -season - 3] = np.nan
    assert errors(truth, season, 0.5, season_length=season).max() < 2


@pytest.mark.parametrize("start", [5, 40, 63])
@pytest.mark.parametrize("depth", [[0.1, 0.1, 0.1], [0.1, 0.4, 0.6, 0.8], [3]])
def test_a_one_off_shock_does_not_come_back(start, depth):
    truth = 100 + 10 * np.sin(2 * np.pi * np.arange(84) / 12)
    truth[start : start + len(depth)] *= depth
    assert errors(truth, 12, 1, season_length=12).max() < 7


@pytest.mark.parametrize("given", [None, 12])
@pytest.mark.parametrize("levels", [(100, 1000), (1000, 100)])
def test_a_level_shift_is_neither_a_season_nor_a_trend(levels, given):
    assert errors(np.repeat(levels, [50, 62]), 12, 1, season_length=given).max() < 3


def test_a_steady_trend_goes_on():
    assert errors(100 + 2.0 * np.arange(84), 24, 3).max() < 6


@pytest.mark.parametrize("rate", [0.1, 0.3, 1.5])
def test_counts_get_their_mean_and_their_quantiles(rate):
    sales = np.random.default_rng(0).poisson(rate, (200, 60))
    forecast = forecaster().fit(list(sales)).predict()
    assert forecast.mean.mean() == pytest.approx(rate, rel=0.1)
    for level in (0.5, 0.8, 0.98):
        right = stats.poisson.ppf([level - 0.015, level + 0.015], rate)
        assert np.median(forecast.quantile(level)) in right
    np.testing.assert_array_equal(forecast.median, forecast.quantile(0.5))


def test_a_weekday_that_always_sells_nothing_is_forecast_to():
    sales = np.random.default_rng(0).poisson(50, 140) * (np.arange(140) % 7 < 6)
    forecast = forecaster(7, 7).fit(sales).predict()
    np.testing.assert_allclose(forecast.mean, [50] * 6 + [0], rtol=0.12)
    assert forecast.quantile(0.99)[6] == 0


def test_skewed_values_get_skewed_bands_and_a_mean_above_the_median():
    law = stats.lognorm(0.6)
    forecast = forecaster(3).fit(list(law.rvs((300, 100), random_state=0))).predict()
    found = [forecast.mean, forecast.median, *forecast.interval(0.8)]
    expected = [law.mean(), *law.ppf([0.5, 0.1, 0.9])]
    np.testing.assert_allclose(np.mean(found, axis=(1, 2)), expected, rtol=0.07)


def test_slow_movers_leave_the_other_bands_alone():
    rng = np.random.default_rng(1)
    sales = np.vstack([rng.poisson(50, (100, 72)), rng.poisson(0.03, (300, 72))])
    lower, upper = forecaster().fit(list(sales[:, :-6])).predict().interval(0.8)
    assert 0.75 < eg.metrics.coverage(sales[:100, -6:], lower[:100], upper[:100]) < 0.87


def test_a_covariate_acts_nonlinearly():
    temperature = 18 + noise(410, 7, seed=2)
    truth = 100 + 4 * np.abs(temperature - 18)
    model = forecaster(10, 7).fit(truth[:400] + noise(400), covariates=temperature[:400])
    np.testing.assert_allclose(model.predict(future=temperature[400:]).mean, truth[400:], atol=2.5)


@pytest.mark.parametrize("dated", [True, False])
def test_a_covariate_may_be_a_category(dated, tmp_path):
    offers = np.random.default_rng(0).choice(["coupon", "display", None], 200)
    table = pd.DataFrame({"ds": pd.date_range("2024", periods=204)})
    table["offer"] = [*offers, "coupon", "display", None, "unheard of"]
    table["y"] = 100 + table.offer.map({"coupon": 30, "display": -20}).fillna(0) + noise(204)
    if dated:
        model = forecaster(4).fit(table[:200], covariates="offer")
    else:
        model = forecaster(4).fit(table.y.to_numpy()[:200], covariates=table[["offer"]][:200])
    model.save(tmp_path / "model")
    forecast = eg.load(tmp_path / "model").predict(future=table if dated else table[200:])
    np.testing.assert_allclose(forecast.mean, [130, 80, 100, 100], atol=1.5)


@pytest.mark.parametrize("seed", range(5))
def test_an_effect_without_evidence_is_shrunk_and_a_far_value_widens_the_band(seed):
    price = np.repeat([10.0, 9.99], 200)
    model = forecaster(2).fit(100 + noise(400, 5, seed), covariates=price)
    forecast = model.predict(future=[9.99, 10.99])
    usual, far = np.ptp(forecast.interval(), axis=0)
    assert forecast.median[1] == pytest.approx(100, abs=5)
    assert far > 3 * usual


def test_a_sure_slope_is_followed_beyond_the_past():
    spend = np.random.default_rng(0).uniform(0, 1, 200)
    model = forecaster(1, 1).fit(10 * spend + noise(200, 0.1), covariates=spend)
    assert model.predict(future=[3.0]).median[0] == pytest.approx(30, rel=0.05)


def test_an_unseen_static_category_is_unknown():
    def shop(name, region):
        return pd.DataFrame({"unique_id": name, "ds": range(36), "y": noise(36), "region": region})

    model = forecaster(2).fit(pd.concat([shop("a", "north"), shop("b", "south")]), static="region")
    assert_same(model.predict(shop("c", "west")), model.predict(shop("c", None)))
    np.testing.assert_allclose(model.predict(shop("c", "west")).mean, 0, atol=1)


def test_a_file_forecasts_as_the_whole_history_does(tmp_path):
    days = pd.date_range("2015-01-01", periods=2000)
    history = pd.Series(seasonal(1, 2000, 7)[0] + 40 * (days.day == 1), days)
    forecaster(31).fit(history).save(tmp_path / "model")
    model = eg.load(tmp_path / "model")
    assert_same(model.predict(), model.predict(history))


def test_a_straight_line_with_one_bad_value_keeps_a_sane_mean():
    values = np.arange(305.0)
    values[-1] = 0
    assert forecaster(7).fit(values).predict().mean.max() < 330
