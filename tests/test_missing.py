"""Rows of weight 0, and `missing="drop"`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import assert_same_fit, planted
from numpy.testing import assert_allclose

import sparselse as sl

A, Y, _ = planted(0, 700, 6)
GAPS = np.isin(np.arange(700), [0, 3, 77, 78, 511, 699])


def spoiled(values, bad, rows=GAPS):
    values = np.ma.array(values, copy=True) if bad is not None else values.astype(object)
    values[rows] = bad
    return values


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e308, np.ma.masked, None])
def test_a_row_of_weight_0_may_hold_anything(estimate, bad, intercept):
    fit = estimate(spoiled(A, bad), spoiled(Y, bad), weights=~GAPS, intercept=intercept)
    assert_same_fit(fit, sl.fit(A[~GAPS], Y[~GAPS], intercept=intercept))


def test_also_in_steps_whitening_paths_and_lines():
    B, y = spoiled(A, np.nan), spoiled(Y, np.nan)
    stream = sl.Stream(6)
    for row, value, gap in zip(B, y, GAPS, strict=True):
        stream.step(row, value, weight=1 - gap)
    assert_same_fit(pickle.loads(pickle.dumps(stream)).fit(), sl.fit(A[~GAPS], Y[~GAPS]))
    red = Y + np.cumsum(np.cos(np.arange(700.0) ** 2))
    whitened = sl.fit(B, spoiled(red, np.nan), weights=~GAPS, noise="ar")
    assert_same_fit(whitened, sl.fit(A, red, weights=~GAPS, noise="ar"), 0)
    assert_allclose(sl.path(B, y, weights=~GAPS).coef, sl.path(A[~GAPS], Y[~GAPS]).coef)
    t = np.arange(700.0)
    tone = spoiled(np.cos(0.2 * np.pi * t), np.nan)
    found = sl.spectral.lines(tone, [0.1, 0.2], t=spoiled(t, np.nan), weights=~GAPS)
    assert_allclose(found.amplitudes, [1])


@pytest.mark.parametrize("noise", ["white", "ar"])
@pytest.mark.parametrize("bad", [np.nan, np.ma.masked, None])
def test_drop_is_weight_0(bad, noise):
    B, outputs, weights = spoiled(A, bad, (3, 1)), np.c_[Y, -Y], np.ones(700)
    outputs, weights = spoiled(outputs, bad, ([0, 77, 78, 699], 1)), spoiled(weights, bad, 511)
    options = {"forgetting": 0.99, "noise": noise}
    fit = sl.fit(B, outputs, weights=weights, missing="drop", **options)
    assert_same_fit(fit[0], sl.fit(A, Y, weights=~GAPS, **options))
    assert fit[1].n_samples == fit[0].n_samples


def test_drop_in_the_other_entry_points():
    frame = pd.DataFrame(A, dtype="Float64").mask(np.outer(GAPS, np.arange(6) == 2))
    expected = sl.fit(A[~GAPS], Y[~GAPS])
    assert_same_fit(sl.cross_validate(frame, Y, [None], missing="drop").fit, expected)
    assert_allclose(sl.path(frame, Y, missing="drop").coef[-1], expected.coef_lse)
    stack = np.stack([spoiled(A, np.nan).data, A])
    assert_same_fit(sl.fit(stack, np.stack([Y, Y]), missing="drop")[0], expected)
    for method in ("update", "run"):
        stream = sl.Stream(6, missing="drop")
        getattr(stream, method)(frame, Y)
        assert_same_fit(stream.fit(), expected)


def test_what_is_still_refused():
    with pytest.raises(ValueError, match="value inf at row 0"):
        sl.fit(spoiled(A, np.inf), Y, missing="drop")
    with pytest.raises(ValueError, match="'raise' or 'drop'"):
        sl.fit(A, Y, missing="skip")
    with pytest.raises(
        ValueError, match="weight 0, which leaves it out but keeps its place in time"
    ):
        sl.fit(spoiled(A, np.nan), Y)
