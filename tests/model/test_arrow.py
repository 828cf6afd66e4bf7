"""Arrow data gives what the same numbers give in NumPy."""

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import echogate as eg

u, y = (np.ravel(part) for part in eg.datasets.narma(200))
COLUMNS = {"u": u, "high": u > 0.25, "phase": np.arange(200) % 3}
TABLE = pa.table(COLUMNS)


@pytest.mark.parametrize(
    "table",
    [TABLE, TABLE.to_batches()[0], pa.concat_tables([TABLE[:70], TABLE[70:]])],
    ids=["table", "batch", "chunks"],
)
def test_columns_are_matched_by_name_and_a_null_target_is_a_gap(table):
    X, gappy = np.column_stack(list(COLUMNS.values())), np.where(np.arange(200) == 90, np.nan, y)
    expected = eg.ESN(10, tune=False, random_state=0).fit(X, gappy).predict(X)
    model = eg.ESN(10, tune=False, random_state=0).fit(table, pa.array(gappy, from_pandas=True))
    assert list(model.feature_names_in_) == list(COLUMNS)
    assert_array_equal(model.predict(table.select(["phase", "u", "high"])), expected)


@pytest.mark.parametrize("column", [pa.array, pl.Series, lambda rows: pa.chunked_array([rows])])
def test_a_column_of_lists_holds_sequences(column):
    sequences, labels = [u[k : 2 * k + 20] for k in range(8)], list("ab") * 4
    expected = eg.ESNClassifier(32, random_state=0).fit(sequences, labels).predict_proba(sequences)
    model = eg.ESNClassifier(32, random_state=0)
    model.fit(column(sequences), pa.array(labels).dictionary_encode())
    assert_array_equal(model.predict_proba(column(sequences)), expected)
