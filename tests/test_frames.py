"""pandas and Polars data, in each entry point."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import BASE_A, BASE_Y, X0, K, assert_coef
from numpy.testing import assert_allclose

import sparselse as sl

NAMES = ("gas", "air", "<b>$x_$</b>", "load")
COLUMNS = dict(zip(NAMES, BASE_A.T, strict=True))


@pytest.fixture(params=[pd, pl], ids=["pandas", "polars"])
def library(request):
    return request.param


def test_names_reach_the_results(estimate, library):
    fit = estimate(
        library.DataFrame(COLUMNS), library.DataFrame({"out": BASE_Y})["out"], keep=["air"]
    )
    assert (fit.names, fit.output_names) == (NAMES, ("out",))
    assert list(fit.support) == [True, True, True, False]
    assert NAMES[2] in fit.summary()
    assert "&lt;b&gt;$x_$&lt;/b&gt;" in fit._repr_html_()
    assert NAMES[2] not in fit._repr_html_()
    assert list(estimate(library.DataFrame(COLUMNS), BASE_Y, sl.Support("load")).support) == [
        0,
        0,
        0,
        1,
    ]


def test_mixed_and_nullable_columns(estimate):
    types = dict(zip(NAMES, ["int8", "Float32", "Int64", "float32"], strict=True))
    assert_coef(estimate(pd.DataFrame(COLUMNS).astype(types), BASE_Y).coef, X0)
    frame = pl.DataFrame(COLUMNS).with_columns(pl.col("gas").cast(pl.Int8), pl.col("air") > 0)
    assert_coef(estimate(frame, BASE_Y).coef, X0)
    assert_coef(estimate(pd.DataFrame(COLUMNS).assign(air=BASE_A[:, 1] > 0), BASE_Y).coef, X0)


@pytest.mark.parametrize("values", [["a"] * 64, K.astype("M8[D]")], ids=["text", "dates"])
def test_other_columns_are_named(estimate, library, values):
    with pytest.raises(TypeError, match="column 'when'"):
        estimate(library.DataFrame({**COLUMNS, "when": values}), BASE_Y)


def test_missing_values_are_named(estimate):
    flags = [None if k == 5 else bool(k % 3) for k in K]
    for frame in (
        pd.DataFrame({**COLUMNS, "flag": pd.array(flags, "boolean")}),
        pl.DataFrame({**COLUMNS, "flag": flags}),
    ):
        with pytest.raises(ValueError, match=r"row 5, column 4 \('flag'\);"):
            estimate(frame, BASE_Y)


def test_aliased_and_unknown_columns_are_named(estimate, library):
    with pytest.warns(sl.RankWarning, match="'copy'"):
        estimate(library.DataFrame({**COLUMNS, "copy": BASE_A[:, 0]}), BASE_Y)
    with pytest.raises(ValueError, match="'fuel', but there is none"):
        estimate(library.DataFrame(COLUMNS), BASE_Y, keep="fuel")


def test_indexes_that_differ_are_refused(estimate):
    with pytest.raises(ValueError, match="different indexes"):
        estimate(pd.DataFrame(COLUMNS), pd.Series(BASE_Y)[::-1])


def test_predict_matches_columns_by_name(library):
    frame = library.DataFrame(COLUMNS)
    stream = sl.Stream(4)
    stream.update(frame, BASE_Y)
    for model in (sl.fit(frame, BASE_Y), stream):
        assert_allclose(model.predict(frame[list(NAMES[::-1])]), BASE_A @ X0, atol=1e-12)
        assert_allclose(model.predict(BASE_A), BASE_A @ X0, atol=1e-12)
        with pytest.raises(ValueError, match="the model's are"):
            model.predict(library.DataFrame(dict(zip("abcd", BASE_A.T, strict=True))))


def test_a_stream_matches_later_rows_and_outputs():
    frame, outputs = pd.DataFrame(COLUMNS), pd.DataFrame({"p": BASE_Y, "q": -BASE_Y})
    stream = sl.Stream(4, n_outputs=2, keep=["gas"])
    with pytest.raises(ValueError, match="no column names"):
        stream.update(BASE_A, outputs.to_numpy())
    with pytest.raises(ValueError, match="NaN"):
        stream.update(frame[list(NAMES[::-1])], outputs * np.nan)
    stream.update(frame[:20], outputs[:20])
    stream.update(frame.iloc[20:40, ::-1], outputs.iloc[20:40, ::-1])
    for k in range(40, 64):
        coef = stream.step(frame.iloc[k, ::-1], outputs.iloc[k, ::-1])
    assert_coef(coef, [X0, -X0])
    with pytest.raises(ValueError, match="columns differ"):
        stream.merge(sl.Stream(NAMES[::-1], n_outputs=2))
