"""The sktime adapter gives the Forecaster's own forecasts, and keeps sktime's conventions."""

import numpy as np
import pandas as pd
import pytest
from forecast_samples import forecaster, long_table, seasonal

pytest.importorskip("sktime")

from sktime.utils import check_estimator

from echogate.sktime import EchogateForecaster


@pytest.mark.slow
def test_it_passes_sktimes_own_checks():
    check_estimator(EchogateForecaster(res_size=4, random_state=0), True, verbose=False)


def test_a_panel_with_covariates_is_forecast_as_its_long_table():
    table = long_table(seasonal(3)).assign(price=np.sin(np.arange(180)))
    table = table.assign(ds=table.ds.dt.to_period("M"), y=table.y + 9 * table.price)
    is_past = table.ds < pd.Period("2019-07")
    past, future = (table[rows].set_index(["unique_id", "ds"]) for rows in (is_past, ~is_past))
    expected = forecaster().fit(past, covariates="price").predict(future=future)

    model = EchogateForecaster(res_size=16, random_state=0)
    model.fit(past[["y"]], past[["price"]], fh=[2, 6])
    mean = model.predict(X=future[["price"]])
    assert mean.index[3] == ("b", pd.Period("2019-12"))
    np.testing.assert_allclose(mean.y, expected.mean[:, [1, 5]].ravel())
    upper = model.predict_quantiles(X=future[["price"]], alpha=0.9)
    np.testing.assert_allclose(upper["y", 0.9], expected.quantile(0.9)[:, [1, 5]].ravel())
