"""Labels are read from any frame, series or mapping, and never taken for positions."""

from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from helpers import BASE_A, BASE_Y, X0, assert_coef, assert_same_fit
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import sparselse as sl

X = pd.DataFrame(BASE_A, columns=list("abcd"))


class ArrowOnly:
    def __init__(self, frame):
        self.frame = frame

    def __arrow_c_stream__(self, requested_schema=None):
        return pa.table(self.frame).__arrow_c_stream__(requested_schema)


CONTAINERS = {
    "arrow": pa.table,
    "arrow stream": ArrowOnly,
    "dask": lambda frame: dd.from_pandas(frame, 3),
    "lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "xarray": xr.DataArray,
    "dataset": xr.Dataset.from_dataframe,
    "dict": lambda frame: frame.to_dict("list"),
    "records": lambda frame: np.asarray(frame.to_records(index=False)),
}


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_columns_of_any_table_go_by_name(container):
    stream = sl.Stream(4, keep="b")
    stream.update(container(X[:32]), BASE_Y[:32])
    stream.update(container(X.iloc[32:, ::-1]), BASE_Y[32:])
    fits = [sl.fit(container(X), BASE_Y, keep="b"), sl.Solver(container(X), keep="b").fit(BASE_Y)]
    for model in (*fits, stream):
        assert model.names == tuple("abcd")
        assert_allclose(model.predict(container(X[list("cdab")])), BASE_A @ X0, atol=1e-12)
        with pytest.raises(ValueError, match="the model's are"):
            model.predict(container(X.rename(columns={"a": "z"})))


@pytest.mark.parametrize("labelled", [dict, pd.Series])
@pytest.mark.parametrize(
    ("option", "values"),
    [
        ("groups", ["p", "p", "q", "r"]),
        ("tiers", [1, 0, 0, 0]),
        ("keep", [False, True, False, False]),
        (sl.Threshold, [9, 9, 0.1, 9]),
        (sl.Support, [True, True, False, False]),
    ],
)
def test_options_go_by_name(estimate, labelled, option, values):
    def options(given):
        return {option: given} if isinstance(option, str) else {"rule": option(given)}

    backwards = labelled(dict(zip("dcba", values[::-1], strict=True)))
    fit, expected = estimate(X, BASE_Y, **options(backwards)), sl.fit(X, BASE_Y, **options(values))
    assert_same_fit(fit, expected)
    with pytest.raises(ValueError, match="'z', but there is none"):
        estimate(X, BASE_Y, **options(labelled(dict(zip("abcz", values, strict=True)))))


def test_labels_that_cannot_be_matched():
    groups = dict(zip("abcd", [0, 0, 1, 2], strict=True))
    with pytest.raises(ValueError, match="no column names"):
        sl.fit(BASE_A, BASE_Y, groups=groups)
    with pytest.raises(ValueError, match=r"no entry for the columns \['c', 'd'\]"):
        sl.fit(X, BASE_Y, groups={"a": 0, "b": 0})
    for given in (pd.Series(groups), pd.Series([2, 1, 0, 0], [3, 2, 1, 0])):
        assert_array_equal(sl.fit(BASE_A, BASE_Y, groups=given).support, [1, 1, 1, 0])
    assert_array_equal(sl.fit(X, BASE_Y, keep={"d": True, "b": False}).support, [1, 0, 1, 1])


def test_rows_in_another_order_are_refused(estimate):
    y = xr.DataArray(pd.Series(BASE_Y))
    for A in (X, xr.DataArray(X)):
        assert_coef(estimate(A, y).coef, X0)
        with pytest.raises(ValueError, match="different indexes"):
            estimate(A, y[::-1])


def test_separate_lazy_frames_are_refused():
    lazy = pl.from_pandas(X).lazy()
    with pytest.raises(TypeError, match=r"call \.collect\(\) once"):
        sl.fit(lazy, lazy.select("a"))


@pytest.mark.parametrize("frame", [X, pl.from_pandas(X)], ids=["pandas", "polars"])
def test_a_series_is_one_column(frame):
    stream = sl.Stream(1)
    stream.update(frame["a"], BASE_Y)
    for model in (sl.fit(frame["a"], BASE_Y), stream):
        assert_allclose(model.predict(frame["a"]), 2 * BASE_A[:, 0])
        assert_allclose(model.predict(frame["a"][:1]), [2])
        with pytest.raises(ValueError, match="the model's are"):
            model.predict(frame["b"])


def test_a_mapping_is_one_row():
    stream = sl.Stream(list("abcd"))
    for row, y in zip(X.iloc[:, ::-1].to_dict("records"), BASE_Y, strict=True):
        coef = stream.step(row, y)
    assert_coef(coef, X0)


def test_other_containers(estimate):
    decimals = pa.table({name: [Decimal(int(v)) for v in X[name]] for name in X})
    for A in (sparse.csr_array(BASE_A), decimals, decimals.to_pandas(types_mapper=pd.ArrowDtype)):
        assert_coef(estimate(A, pd.array(BASE_Y, "Float64")).coef, X0)


def test_masks_and_nulls_are_seen_in_any_container():
    gap = np.arange(64) == 5
    rows = list(np.ma.array(BASE_A, mask=np.outer(gap, [0, 1, 0, 0])))
    with pytest.raises(ValueError, match=r"A has a missing.*row 5, column 1"):
        sl.fit(rows, BASE_Y)
    for y in (pd.arrays.FloatingArray(BASE_Y.copy(), gap), pa.array(BASE_Y.astype(int), mask=gap)):
        with pytest.raises(ValueError, match=r"y has a missing.*row 5"):
            sl.fit(BASE_A, y)
