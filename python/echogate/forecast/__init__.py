"""Forecasts of one series or thousands, with intervals. See docs/forecasting.md."""

from ._backtest import Backtest, Scores
from ._forecaster import Forecaster
from ._result import Forecast

__all__ = ["Backtest", "Forecast", "Forecaster", "Scores"]
