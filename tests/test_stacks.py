"""Stacks of problems. Small ones are fitted side by side, and must equal their single fits."""

import numpy as np
import pytest
from helpers import BASE_A, BASE_Y, assert_same_fit, planted
from numpy.testing import assert_allclose, assert_array_equal

import sparselse as sl
from sparselse._record import _FIELDS

# The signs in a root of the covariance are arbitrary, so intervals stand in for it.
FIELDS = [field.name for field in _FIELDS if field.name != "covariance_root"]


def stack(count, rows, n, **options):
    problems = (planted(b, rows, n, **options)[:2] for b in range(count))
    return tuple(map(np.array, zip(*problems, strict=True)))


def assert_equals_single_fits(A, y, *rule, tol=1e-10, **options):
    fit = sl.fit(A, y, *rule, **options)
    for b in range(len(A)):
        own, alone = fit[b], sl.fit(A[b], y[b], *rule, **options)
        assert_array_equal(own.support, alone.support)
        for name in FIELDS:
            assert_allclose(getattr(own, name), getattr(alone, name), tol, tol, err_msg=name)
        assert_allclose(own.predict_interval(A[0]), alone.predict_interval(A[0]), rtol=tol)


@pytest.mark.parametrize("count", [1, 3, 700])
def test_a_stack_equals_its_problems(count):
    A, y, _ = map(np.array, zip(*(planted(b, 30, 6, rho=0.9) for b in range(count)), strict=True))
    weights = np.random.default_rng(0).uniform(1, 2, y.shape)
    fit = sl.fit(A, y, intercept=True, weights=weights, threads=3)
    predicted = fit.predict(A)
    for b in range(0, count, 1 + count // 20):
        alone = sl.fit(A[b], y[b], intercept=True, weights=weights[b])
        assert_same_fit(fit[b], alone, 0)
        assert_allclose(predicted[b], alone.predict(A[b]))


def test_errors_in_a_stack_name_the_problem():
    A, y = np.tile(BASE_A, (5, 1, 1)), np.tile(BASE_Y, (5, 1))
    with pytest.raises(ValueError, match="stack of 5"):
        sl.fit(A, y[:4])
    assert sl.fit(A[:0], y[:0]).coef.shape == (0, 4)
    A[3, 7, 1] = np.nan
    with pytest.raises(ValueError, match=r"problem 3.*row 7, column 1"):
        sl.fit(A, y)


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("rho", [0, 0.95])
@pytest.mark.parametrize(("rows", "n"), [(4, 1), (7, 4), (20, 4), (64, 9), (75, 8), (120, 21)])
def test_every_field_equals_that_of_a_single_fit(rows, n, rho, intercept):
    A, y = stack(61, rows, n, rho=rho, noise=1.5)
    assert_equals_single_fits(A + 3 * intercept, y + intercept, intercept=intercept)


@pytest.mark.parametrize(
    "held",
    [
        np.asfortranarray,
        lambda x: x.astype(np.float32),
        lambda x: (100 * x).astype(np.int16),
        lambda x: np.ascontiguousarray(x.swapaxes(1, -1)).swapaxes(1, -1),
        lambda x: x[::-1, ::-1],
        lambda x: np.broadcast_to(x[0], x.shape),
    ],
)
def test_any_layout_and_type(held):
    A, y = stack(19, 40, 5)
    assert_equals_single_fits(held(A), held(y), sl.Calibrated(0.05), noise="white")


@pytest.mark.filterwarnings("ignore::sparselse.RankWarning", "ignore::sparselse.OutlierWarning")
@pytest.mark.parametrize("intercept", [False, True])
def test_unusual_problems_among_usual_ones(intercept):
    A, y = stack(24, 60, 5)
    A[1, :, 3] = A[1, :, 0]
    A[3, :, 2] = 0
    A[5, 10:20], y[5, 10:20] = 0, 0
    y[7] = A[7, :, 1]
    y[9] = 0
    A[11] *= 1e120
    y[13, 30] += 100
    y[15] += np.cumsum(A[0, :, 0])
    A[17, 4, 4] = np.nan
    A[19, :, 1] = 7
    assert_equals_single_fits(A, y, intercept=intercept, missing="drop")


def test_the_result_does_not_depend_on_threads():
    A, y = stack(3001, 20, 4, rho=0.9)
    one, three = sl.fit(A, y, threads=1), sl.fit(A, y, threads=3)
    assert_array_equal(one.predict_interval(A), three.predict_interval(A))
