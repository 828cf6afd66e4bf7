"""Forecasts of one series or thousands, with intervals."""

from ._backtest import Backtest, Scores
from ._forecaster import Forecaster
from ._result import Forecast

__all__ = ["Backtest", "Forecast", "Forecaster", "Scores"]

for _name in __all__:  # so that pickles name this module, and its files are free to move
    globals()[_name].__module__ = __name__
