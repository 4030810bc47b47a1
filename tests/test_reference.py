"""The core against the NumPy reference and independent solvers."""

import numpy as np
import pytest
import reference
import statsmodels.api as sm
from helpers import all_rules, assert_matches_reference, assert_same_fit, planted
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats

import sparselse as sl


@pytest.mark.parametrize("n", [*range(1, 41), 63, 64, 65, 129, 300])
def test_every_width(n):
    A, y, _ = planted(n, 4 * n + 21, n, rho=0.5 if n < 100 else 0)
    for rule in all_rules(n) if n < 100 else [None, sl.Threshold(0.4)]:
        assert_matches_reference(A, y, rule)


@pytest.mark.parametrize("edge", [16, 128, 192, 256, 384, 512, 768, 1024, 2048, 40_000])
@pytest.mark.parametrize("n", [3, 12])
def test_rows_at_block_edges(edge, n):
    for rows in (edge - 1, edge, edge + 1):
        A, y, _ = planted(rows, rows, n)
        assert_matches_reference(A, y)
        assert_matches_reference(np.asfortranarray(A), y + 3, intercept=True)


@pytest.mark.parametrize("dtype", "f2 f4 f8 g >f8 i1 i2 >i4 i8 u1 u2 u4 u8 ? c8 c16".split())
@pytest.mark.parametrize("shape", [(7, 2), (333, 11), (520, 150)])
def test_dtypes_and_layouts(dtype, shape):
    rng = np.random.default_rng(1)
    A = rng.integers(0, 2 if dtype == "?" else 100, shape).astype(dtype)
    if A.dtype.kind == "c":
        A += 1j * rng.integers(0, 100, shape)
    y = 3.0 * A[:, 1].astype(complex if A.dtype.kind == "c" else float) + rng.normal(size=len(A))
    expected = reference.fit(A, y, sl.Threshold(1))
    wide = np.repeat(np.repeat(A, 2, axis=0), 3, axis=1)
    layouts = [
        A,
        np.asfortranarray(A),
        A[::-1, ::-1].copy()[::-1, ::-1],
        wide[::2, ::3],
        np.asfortranarray(wide)[::2, ::3],
        np.hstack([A, A])[:, : shape[1]],
    ]
    for layout in layouts:
        assert_same_fit(sl.fit(layout, y, sl.Threshold(1)), expected)


@st.composite
def problems(draw):
    n = draw(st.integers(1, 12))
    rows = n + draw(st.sampled_from([6, 9, 30, 200, 900]))
    seed = draw(st.integers(0, 10**6))
    rho = draw(st.sampled_from([0, 0.9, 0.99]))
    A, y, _ = planted(seed, rows, n, rho=rho, complex_data=draw(st.booleans()))
    rng = np.random.default_rng(seed)
    options = {"intercept": draw(st.booleans())}
    if draw(st.booleans()):
        options["weights"] = rng.uniform(0.2, 5, rows) * (np.arange(rows) % 17 != 5)
    if draw(st.booleans()):
        options["keep"] = [draw(st.integers(0, n - 1))]
    labels = rng.integers(0, n, n) if draw(st.booleans()) else np.arange(n)
    options["groups"] = labels
    if draw(st.booleans()):
        options["tiers"] = labels % 3
    rule = draw(st.sampled_from([None, None, *all_rules(len(set(labels)))]))
    return A, y + 2 * options["intercept"], rule, options


@given(problems(), st.sampled_from([1.0, 0.995]))
def test_any_options(problem, forgetting):
    A, y, rule, options = problem
    assert_matches_reference(A, y, rule, forgetting=forgetting, **options)


@pytest.mark.parametrize("complex_data", [False, True])
@pytest.mark.parametrize("intercept", [False, True])
def test_entry_points_agree(estimate, intercept, complex_data):
    A, y, _ = planted(3, 211, 9, rho=0.95, complex_data=complex_data)
    options = {
        "intercept": intercept,
        "weights": np.random.default_rng(0).uniform(0, 2, 211).round(),
        "keep": [4],
        "groups": list("abbcdeeef"),
    }
    for rule in all_rules(9):
        expected = reference.fit(A, y + 5, rule, **options)
        assert_same_fit(estimate(A, y + 5, rule, **options), expected)


def test_each_output_is_fitted_as_if_alone(estimate):
    A, _, _ = planted(0, 150, 7, rho=0.9)
    rng = np.random.default_rng(1)
    Y = A @ (rng.normal(size=(7, 19)) * (rng.random((7, 19)) < 0.4)) + rng.normal(size=(150, 19))
    fit = estimate(A, Y, intercept=True)
    assert fit.coef.shape == (19, 7)
    for k in range(19):
        assert_same_fit(fit[k], reference.fit(A, Y[:, k], intercept=True))


def test_threshold_for_each_column():
    A, y, _ = planted(5, 60, 6)
    assert_matches_reference(A, y, sl.Threshold([0, 9, 0.1, np.inf, 0.5, 0.01]))


@pytest.mark.parametrize("seed", range(5))
def test_step_2_solves_the_linear_program(seed):
    A, y, _ = planted(seed, 75, 8, noise=1)
    fit = sl.fit(A, y, sl.DaiPelckmans(1 / 3))
    radius = np.sqrt(16 / 75 ** (2 / 3))
    difference = np.hstack([np.eye(8), -np.eye(8)])  # x = plus - minus
    solution = optimize.linprog(
        np.ones(16),
        np.vstack([difference, -difference]),
        np.r_[radius + fit.coef_lse, radius - fit.coef_lse],
    )
    assert_allclose(fit.coef_lp, difference @ solution.x, atol=1e-9)
    assert_array_equal(fit.support, fit.coef_lp != 0)


@pytest.mark.parametrize("weighted", [False, True])
def test_standard_errors_equal_statsmodels(weighted):
    A, y, _ = planted(2, 120, 10, rho=0.6)
    weights = np.linspace(0.5, 3, 120) if weighted else np.ones(120)
    fit = sl.fit(A + 4, y, intercept=True, weights=weights if weighted else None)
    model = sm.WLS(y, sm.add_constant(A[:, fit.support] + 4), weights).fit()
    assert_allclose(np.r_[fit.intercept, fit.coef[fit.support]], model.params, 1e-10)
    assert_allclose(np.r_[fit.intercept_stderr, fit.stderr[fit.support]], model.bse, 1e-10)
    assert_allclose(fit.noise_std**2, model.scale, 1e-10)


@pytest.mark.parametrize("size", [2, 3, 7, 40])
@pytest.mark.parametrize("df", [1, 4, 30, 5000])
@pytest.mark.parametrize("alpha", [0.3, 1e-3, 1e-9])
def test_a_groups_cut_is_the_f_quantile(size, df, alpha):
    A, y, _ = planted(0, size + df, size)
    fit = sl.fit(A, y, sl.Calibrated(alpha), groups=[0] * size)
    gain = np.sum((A @ fit.coef_lse) ** 2)
    cut = gain * (fit.threshold[0] / np.linalg.norm(fit.coef_lse)) ** 2
    assert_allclose(cut / (y @ y - gain), stats.f.isf(alpha, size, df) * size / df, rtol=1e-3)


@pytest.mark.parametrize("df", [1, 2, 4, 12, 30, 5000])
@pytest.mark.parametrize("alpha", [1e-2, 1e-3, 1e-5, 1e-9])
def test_a_single_columns_cut_is_near_students_quantile(df, alpha):
    """With few degrees of freedom the closed form errs on the strict side."""
    A, y, _ = planted(0, 1 + df, 1)
    quantile = sl.fit(A, y, sl.Calibrated(alpha)).threshold / sl.fit(A, y, sl.Support([0])).stderr
    ratio = quantile[0] / stats.t.isf(alpha / 2, df)
    assert 0.99 < ratio < (1.1 if df >= 12 else np.inf)
    assert df < 30 or ratio < 1.025
