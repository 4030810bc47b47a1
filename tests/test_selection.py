"""Models that a search by single terms misses, and selection that must not depend on accidents."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import assert_matches_reference, assert_same_fit
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal
from sklearn.datasets import load_diabetes

import sparselse as sl
from benchmarks.designs import lagged


def dense(seed, rows=60, n=50):
    rng = np.random.default_rng(seed)
    A = rng.normal(size=(rows, n))
    return A, A.sum(axis=1) + rng.normal(size=rows)


@pytest.mark.parametrize("shape", [(60, 50), (100, 90), (120, 100)])
def test_a_dense_model_is_about_least_squares(shape):
    fits = [sl.fit(*dense(seed, *shape)) for seed in range(40)]
    errors = np.mean([[sum((f.coef - 1) ** 2), sum((f.coef_lse - 1) ** 2)] for f in fits], axis=0)
    assert errors[0] < 1.5 * errors[1]


@pytest.mark.parametrize(
    "rule",
    [None, sl.Calibrated(noise_std=1), sl.Calibrated(max_terms=20), sl.Calibrated(min_effect=0.05)],
    ids=str,
)
def test_dense_models_in_the_reference_and_within_limits(rule):
    for seed in range(3):
        assert_matches_reference(*dense(seed), rule)
        assert sl.fit(*dense(seed), rule).support.sum() <= ((rule and rule.max_terms) or 50)


def test_terms_that_help_only_together(estimate):
    a, b, c, e = np.random.default_rng(0).normal(size=(4, 200))
    A, y = np.c_[c, a, a + 0.1 * b], b + 0.1 * e
    assert_array_equal(estimate(A, y, tiers=[0, 1, 1]).support, [0, 1, 1])
    assert_matches_reference(A, y, tiers=[0, 1, 1])


def test_a_square_about_an_offset():
    rng = np.random.default_rng(0)
    u = rng.uniform(4, 6, 500)
    y = (np.roll(u, 1) - 5) ** 2 + 0.02 * rng.normal(size=500)
    regressors = sl.sysid.Regressors(1, 1, degree=2)
    stream = regressors.stream()
    for k in range(500):
        if (row := regressors.push(u[k], y[k])) is not None:
            stream.step(row, y[k])
    for model in (sl.sysid.identify(u, y, 1, 1, degree=2), regressors.model(stream.fit())):
        assert model.terms == ["u[k-1]", "u[k-1]^2"]
        assert_allclose(model.coef, [-10, 1], rtol=0.02)


def test_cross_validation_is_free_of_units():
    X, y = load_diabetes(return_X_y=True)
    found = [sl.cross_validate(X, y * unit, intercept=True).fit.support for unit in (1e-3, 1, 1e3)]
    assert_array_equal(found, [found[0]] * 3)


@pytest.mark.parametrize("seed", range(5))
def test_forgotten_rows_do_not_shape_the_noise_filter(seed):
    rng = np.random.default_rng(seed)
    u, e = signal.lfilter([1], [1, -0.8], rng.normal(size=(2, 3000)))
    A = lagged(u, range(6))
    y = np.where(np.arange(3000) < 1000, 5 * A[:, 4], A[:, 1]) + 0.1 * e
    whole, late = (sl.fit(A[k:], y[k:], forgetting=0.98, noise="ar") for k in (0, 1000))
    assert whole.noise_order == late.noise_order > 0
    assert_allclose(whole.coef, late.coef, 1e-9)


@pytest.mark.parametrize("window", [None, 50])
def test_one_row_of_floats_does_not_coarsen_the_others(window):
    a, b, c = np.random.default_rng(0).normal(size=(3, 400))
    A, y = np.c_[a, a + 1e-8 * b, c], b + 0.01 * np.roll(c, 1)
    stream = sl.Stream(3, window=window)
    stream.update(np.float32([1, 1, 0]), 0.0)
    stream.run(A, y)
    assert_array_equal(stream.fit().support, [1, 1, 0])


def test_a_window_of_floats_alone_has_their_precision():
    a, b = np.random.default_rng(0).normal(size=(2, 100))
    stream, A = sl.Stream(2, window=50), np.c_[a, a / 3]
    stream.update(A, b)
    stream.update(A.astype(np.float32), b)
    with pytest.warns(sl.RankWarning):
        assert_array_equal(stream.fit().aliased, [0, 1])


STAMPS = 1_700_000_000_000_000_001 + 100 * np.arange(40)
U, NOISE = np.random.default_rng(0).integers(-5, 5, (2, 40))
LEVEL = 2.0 * np.arange(40) + U + 0.01 * NOISE


@pytest.mark.parametrize(
    "A",
    [
        np.c_[U, STAMPS],
        np.c_[U, STAMPS].tolist(),
        pd.DataFrame({"u": U / 1, "t": STAMPS}),
        pd.DataFrame({"u": U / 1, "t": pd.array(STAMPS, "UInt64")}),
        pl.DataFrame({"u": U / 1, "t": STAMPS}),
        pa.table({"u": U / 1, "t": STAMPS}),
    ],
    ids=["array", "list", "pandas", "nullable", "polars", "arrow"],
)
def test_nanosecond_stamps_keep_their_digits(estimate, A):
    small = np.c_[U, STAMPS - STAMPS[0]]
    fit, expected = estimate(A, LEVEL, intercept=True), sl.fit(small, LEVEL, intercept=True)
    assert_allclose([fit.coef, fit.stderr], [expected.coef, expected.stderr], 1e-9)
    assert_allclose(fit.predict(A), expected.predict(small), atol=1e-9)
    assert_allclose(
        [fit.intercept, fit.intercept_stderr], [-1.7e18 * fit.coef[1], 1.7e18 * fit.stderr[1]]
    )
    assert_allclose(sl.path(A, LEVEL, intercept=True).intercept[-1], fit.intercept)


def test_streams_of_nanosecond_stamps():
    A, first, second = np.c_[U, STAMPS], sl.Stream(2, intercept=True), sl.Stream(2, intercept=True)
    for k in range(20):
        first.step(A[k], LEVEL[k])
    assert abs(second.run(A[20:], LEVEL[20:]).error[10:]).max() < 0.2
    first.merge(second)
    assert_allclose(first.predict(A), sl.fit(A, LEVEL, intercept=True).predict(A), atol=1e-9)
    first.reset()
    first.update(np.c_[U, NOISE] / 7, LEVEL)
    assert_same_fit(first.fit(), sl.fit(np.c_[U, NOISE] / 7, LEVEL, intercept=True))
