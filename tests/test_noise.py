"""The check of the noise, the models that it chooses, and robust fits."""

import pickle

import numpy as np
import pytest
import statsmodels.api as sm
from helpers import assert_same_fit, planted
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

import sparselse as sl
from benchmarks import noise

pytestmark = pytest.mark.filterwarnings("error::sparselse.OutlierWarning")


def draw(design, seed=0):
    return design(np.random.default_rng(seed))[:2]


@pytest.mark.parametrize("name", noise.COLOURED)
def test_coloured_noise(name):
    assert noise.exact_share(noise.COLOURED[name], noise.ours(), 200) >= 0.97


@pytest.mark.parametrize("name", noise.HARMLESS)
def test_harmless_noise(name):
    default, white = (
        noise.exact_share(noise.HARMLESS[name], noise.ours(noise=n), 200) for n in ("auto", "white")
    )
    assert default >= white - 0.01


@pytest.mark.parametrize("rows", [50, 200, 5000])
def test_rows_sorted_by_y_are_not_whitened(rows):
    rng = np.random.default_rng(0)
    A = rng.normal(size=(200, rows, 2))
    y = A[..., 0] + rng.normal(size=(200, rows))
    order = y.argsort(axis=1)
    fit = sl.fit(np.take_along_axis(A, order[..., None], 1), np.take_along_axis(y, order, 1))
    assert np.count_nonzero(fit.noise_order) <= (rows < 100)


@pytest.mark.parametrize("name", noise.UNEQUAL)
def test_unequal_noise(name):
    assert noise.stderr_coverage(noise.UNEQUAL[name], 400).min() >= 0.92


def test_rare_dummies_in_skewed_noise():
    assert noise.exact_share(noise.dummies, noise.ours(), 300) >= 0.99


@pytest.mark.parametrize("name", noise.SPOILED)
def test_spoiled_rows(name):
    assert noise.exact_share(noise.SPOILED[name], noise.ours(robust=True), 200) >= 0.97


def test_white_noise_is_left_alone():
    assert noise.false_alarms(10_000) <= 1
    A, y = draw(noise.white)
    assert_same_fit(sl.fit(A, y), sl.fit(A, y, noise="white"), 0)


@pytest.mark.parametrize("rule", [sl.Threshold(0.3), sl.Calibrated(noise_std=1)], ids=str)
def test_other_rules_take_the_noise_to_be_white(rule):
    A, y = draw(noise.COLOURED["AR(0.9) columns, AR(0.9) noise"])
    assert (sl.fit(A, y).noise, sl.fit(A, y, rule).noise) == ("ar", "white")


@pytest.mark.parametrize("kind", ["long", "wide", "complex", "gaps", "forgetting", "units"])
def test_colour_is_found_in_any_form(kind):
    rng = np.random.default_rng(0)
    shape = {"long": (300_000, 6), "wide": (1500, 151)}.get(kind, (1000, 6))
    red = signal.lfilter([1], [1, -0.9], rng.normal(size=(2, *shape)), axis=1)
    table = (
        red[0] + 1j * red[1] if kind == "complex" else red[0] * (1e200 if kind == "units" else 1)
    )
    options = {"gaps": {"weights": rng.random(1000) > 0.1}, "forgetting": {"forgetting": 0.99}}
    fit = sl.fit(table[:, 1:], 2 * table[:, 1] + table[:, 0], **options.get(kind, {}))
    assert (fit.noise, list(np.flatnonzero(fit.support))) == ("ar", [0])


@pytest.mark.parametrize("options", [{}, {"robust": True}, {"noise": "unequal"}])
def test_outputs_and_stacks_each_get_their_own_model(options):
    rng = np.random.default_rng(0)
    A, e = noise.red(rng, 0.9, 20), rng.normal(size=500)
    Y = (A @ noise.X)[:, None] + np.c_[e, noise.red(rng, 0.9), e * A[:, 0]]
    alone = [sl.fit(A, y, **options) for y in Y.T]
    if not options:
        assert [fit.noise for fit in alone] == ["white", "ar", "unequal"]
    stack = sl.fit(np.stack([A] * 60), np.stack([Y] * 60), threads=2, **options)
    for fit in (sl.fit(A, Y, **options), stack[59], pickle.loads(pickle.dumps(stack))[59]):
        for k, expected in enumerate(alone):
            assert_same_fit(fit[k], expected)
            assert fit.noise[k] == expected.noise
            assert_array_equal(fit.outliers[k], expected.outliers)
            assert_allclose(fit[k].predict_interval(A), expected.predict_interval(A))


@pytest.mark.parametrize("intercept", [False, True])
def test_unequal_errors_are_hc3(intercept):
    A, y, _ = planted(0, 700, 6, rho=0.7)
    A, weights = A + 3, np.linspace(1, 4, 700)
    fit = sl.fit(A, y, sl.Support([0, 2, 5]), intercept=intercept, weights=weights, noise="unequal")
    for columns, errors in [
        (A[:, fit.support], np.r_[fit.intercept_stderr, fit.stderr[fit.support]]),
        (A, np.r_[fit.intercept_stderr_lse, fit.stderr_lse]),
    ]:
        peer = sm.WLS(y, sm.add_constant(columns) if intercept else columns, weights).fit(
            cov_type="HC3"
        )
        assert_allclose(errors[1 - intercept :], peer.bse, 1e-9)


def test_unequal_errors_of_complex_data_are_those_of_its_real_form():
    A, y, _ = planted(0, 300, 3, complex_data=True)
    real = np.kron(A.real, np.eye(2)) + np.kron(A.imag, [[0, -1], [1, 0]])
    errors = sm.OLS(y.view(float), real).fit(cov_type="HC3").bse
    assert_allclose(
        sl.fit(A, y, sl.Threshold(0), noise="unequal").stderr, np.hypot(errors[::2], errors[1::2])
    )


def test_whitening_does_not_swallow_a_tone():
    rng, t = np.random.default_rng(0), np.arange(1000)
    for _ in range(10):
        y = np.cos(0.2 * np.pi * t + rng.uniform(0, 6)) + 0.1 * rng.normal(size=1000)
        assert list(sl.spectral.lines(y, np.arange(1, 301) / 1000).frequencies) == [0.1]


def test_outliers_warn_and_a_robust_fit_lists_them():
    A, y = draw(noise.white)
    wrong = [3, 77, 499]
    y[wrong] += [80, -1e9, 60]
    with pytest.warns(sl.OutlierWarning, match="robust=True"):
        assert len(sl.fit(A, y).outliers) == 0
    fit = sl.fit(A, y, robust=True)
    assert list(fit.outliers) == wrong
    assert_same_fit(fit, sl.fit(np.delete(A, wrong, 0), np.delete(y, wrong)))
    assert "outliers: 3, 77, 499" in fit.summary()


@pytest.mark.parametrize("complex_data", [False, True])
@pytest.mark.parametrize("level", [0, 0.3])
def test_robust_fits_with_gaps_weights_and_no_noise(level, complex_data):
    A, y, x = planted(1, 200, 6, noise=level, complex_data=complex_data)
    y[[5, 9]], A[150] = (np.nan, 50), 30 * A[150]
    fit = sl.fit(A, y + 4, intercept=True, weights=3.0, missing="drop", robust=True)
    assert list(fit.outliers) == [9, 150]
    assert_allclose(fit.coef, x, atol=level / 3 + 1e-12)


@pytest.mark.parametrize(
    "column", [np.arange(500) == 9, np.arange(500) < 3, np.exp(-np.arange(500) / 3)]
)
def test_a_rare_dummy_or_an_impulse_is_no_outlier(column):
    A, y = draw(noise.white)
    A[:, 5] = column
    fit = sl.fit(A, y + 30 * column, robust=True)
    assert (len(fit.outliers), round(fit.coef[5] / 10)) == (0, 3)


def test_a_forgotten_plant_hides_no_unequal_noise():
    rng = np.random.default_rng(0)
    A, noise = rng.standard_normal((2, 8000, 8))
    gain = np.where(np.arange(8000) < 1000, 6, 1)
    y = gain * A[:, 0] + A[:, 0] * noise[:, 0] / 2
    assert sl.fit(A, y, forgetting=0.998).noise == "unequal"
