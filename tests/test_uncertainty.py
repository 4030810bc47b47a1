"""R², intervals, stability and the summary."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers import planted
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import sparselse as sl
from benchmarks import noise


@pytest.mark.parametrize("level", [0.01, 0.5, 0.95, 1 - 1e-9])
@pytest.mark.parametrize("rows", [11, 40, 3000])
@pytest.mark.parametrize("intercept", [False, True])
def test_equal_statsmodels(estimate, intercept, rows, level):
    A, y, _ = planted(0, rows, 6, rho=0.6)
    A, weights = A + intercept, np.linspace(1, 1.5, rows)
    fit = estimate(A, y, sl.Support([1, 4]), intercept=intercept, weights=weights)
    full, kept = (sm.add_constant(B) if intercept else B for B in (A, A[:, [1, 4]]))
    peer = sm.WLS(y, kept, weights).fit()
    assert_allclose(fit.r2, peer.rsquared)
    assert_allclose(
        fit.conf_int(level), sm.WLS(y, full, weights).fit().conf_int(1 - level)[-6:], 1e-6, 1e-7
    )
    expected = peer.get_prediction(kept, weights=weights).conf_int(obs=True, alpha=1 - level)
    assert_allclose(fit.predict_interval(A, level, weights=weights), expected.T, 1e-6, 1e-7)


def test_coverage():
    assert_allclose(noise.interval_coverage(200), 0.95, atol=0.02)


def test_a_known_noise_level_takes_the_normal_quantile():
    A, y, _ = planted(0, 12, 3)
    fit = sl.fit(A, y, sl.Calibrated(noise_std=0.3))
    assert_allclose(np.diff(fit.conf_int())[:, 0], 2 * stats.norm.ppf(0.975) * fit.stderr_lse, 1e-6)


def test_whitened_fits_describe_the_rows_as_given():
    A, y, _ = noise.coloured(0.9, 0.9, np.random.default_rng(0))
    fit = sl.fit(A, y + 5, intercept=True)
    assert_allclose(fit.r2, 1 - np.sum((y + 5 - fit.predict(A)) ** 2) / 500 / y.var())
    low, high = fit.predict_interval(A)
    assert_allclose(np.mean((low < y + 5) & (y + 5 < high)), 0.95, atol=0.03)


def test_complex_intervals_bound_each_part():
    A, y, _ = planted(0, 4000, 4, complex_data=True)
    low, high = sl.fit(A[:200], y[:200], intercept=True).predict_interval(A)
    inside = (low.view(float) < y.view(float)) & (y.view(float) < high.view(float))
    assert_allclose(inside.mean(), 0.95, atol=0.02)


def test_shapes_units_and_bad_input():
    A, y, _ = planted(0, 50, 3)
    one, Y = sl.fit(A, y), np.c_[y, -y]
    assert_allclose(
        sl.fit(A * 1e-170, y * 1e120).predict_interval(A * 1e-170),
        1e120 * np.array(one.predict_interval(A)),
    )
    for fit, rows in [
        (one, A[0]),
        (sl.fit(A, Y), A),
        (sl.fit([A] * 4, [y] * 4), [A] * 4),
        (sl.fit([A] * 4, [Y] * 4), A),
    ]:
        low, high = fit.predict_interval(rows)
        assert_allclose((low + high) / 2, fit.predict(rows), strict=True)
        assert fit.conf_int().shape == (*fit.coef.shape, 2)
    with pytest.warns(sl.RankWarning):
        assert (
            np.isnan(sl.fit(np.c_[A, A], y).conf_int()[:, 0]).tolist() == [False] * 3 + [True] * 3
        )
    with pytest.raises(ValueError, match="level is 95"):
        one.conf_int(95)


def test_the_summary_names_the_noise_and_a_missing_intercept():
    rng = np.random.default_rng(0)
    A, y, _ = noise.white(rng)
    assert "intercept=True" not in sl.fit(A, y).summary()
    assert "try intercept=True" in sl.fit(A, y + 1).summary()
    fit = sl.fit(A, y + 1, intercept=True)
    ends = sm.OLS(y + 1, sm.add_constant(A)).fit().conf_int()[0]
    assert fit.summary().splitlines()[2].split()[-2:] == [f"{end:.4g}" for end in ends]
    assert f"R² {fit.r2:.4g}" in fit.summary()
    assert (
        "order 1; its autocorrelation was 0.8"
        in sl.fit(*noise.coloured(0.9, 0.9, rng)[:2]).summary()
    )
    assert "HC3; where a kept column is large" in sl.fit(*noise.growing(rng)[:2]).summary()


@pytest.mark.parametrize("rows", [40, 500, 50_000])
def test_stability_tells_strong_borderline_and_null_terms(rows):
    Q = np.linalg.qr(np.random.default_rng(0).normal(size=(rows, 7)))[0]
    A, e = pd.DataFrame(Q[:, :6], columns=list("abcdef")), np.sqrt(rows) * Q[:, 6]
    cut = sl.fit(A, e).threshold[0]
    result = sl.stability(A, e + 30 * A.a + cut * A.b)
    assert result.names == tuple("abcdef")
    assert result.frequency[0] == 1
    assert 0.3 < result.frequency[1] < 0.8
    assert result.frequency[2:].max() < 0.05


@pytest.mark.parametrize("rows", [300, 30_000])
def test_stability_depends_on_the_seed_alone(rows):
    A, y, _ = planted(0, rows, 8, noise=rows**0.5 / 4)
    found = [
        sl.stability(A, np.c_[y, y], intercept=True, resamples=50, seed=seed, threads=threads)
        for seed, threads in [(1, 1), (1, 3), (2, 1)]
    ]
    assert_array_equal(found[0].frequency, pickle.loads(pickle.dumps(found[1])).frequency)
    assert found[0].frequency.shape == (2, 8)
    assert not np.array_equal(found[0].frequency, found[2].frequency)


def test_stability_follows_the_fits_model_of_the_noise():
    rng = np.random.default_rng(0)
    A, y, x = noise.coloured(1, 1, rng)
    assert_array_equal(sl.stability(A, y).frequency > 0.5, x != 0)
    assert (sl.stability(A, y, noise="white").frequency[x == 0] > 0.9).any()
    A, y, x = noise.outliers(rng)
    assert_allclose(sl.stability(A, y, robust=True).frequency, x != 0, atol=0.1)
    with pytest.raises(ValueError, match="resamples is 0"):
        sl.stability(A, y, resamples=0)
