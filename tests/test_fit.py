"""Rules as values, the Fit, stacks and whitening."""

import dataclasses

import numpy as np
import pytest
from helpers import BASE_A, BASE_Y, X0, assert_coef, assert_same_fit, planted
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

import sparselse as sl


def test_rules_are_immutable_values():
    assert sl.Support([0, 2]) == sl.Support(np.array([True, False, True]))
    assert len({sl.Threshold([1, 2]), sl.Threshold(np.array([1.0, 2])), sl.Largest(1)}) == 2
    assert repr(sl.DaiPelckmans(0.25)) == "DaiPelckmans(epsilon=0.25, noise_std=1.0)"
    with pytest.raises(dataclasses.FrozenInstanceError):
        sl.Calibrated().alpha = 0.1


@pytest.mark.parametrize(
    ("rule", "name", "value"),
    [
        (sl.Calibrated, "alpha", 0),
        (sl.Calibrated, "alpha", "a"),
        (sl.Calibrated, "noise_std", -1),
        (sl.Calibrated, "min_effect", np.nan),
        (sl.Calibrated, "max_terms", -1),
        (sl.Calibrated, "max_terms", 1.5),
        (sl.DaiPelckmans, "epsilon", 1),
        (sl.DaiPelckmans, "noise_std", np.inf),
        (sl.Threshold, "value", -1),
        (sl.Threshold, "value", [[1]]),
        (sl.Largest, "k", -1),
    ],
)
def test_bad_rules(rule, name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        rule(**{name: value})


def test_summary_and_repr():
    fit = sl.fit(BASE_A, BASE_Y + 5, intercept=True)
    lines = fit.summary().splitlines()
    assert lines[0] == "2 of 4 columns kept, from 64 samples"
    assert [line.split()[:2] for line in lines[2:5]] == [
        ["(intercept)", "5"],
        ["x0", "2"],
        ["x2", "-1"],
    ]
    assert repr(fit) == "<Fit keeps 2 of 4 columns: x0=2, x2=-1>"
    assert "output 1: 0 of 4" in sl.fit(BASE_A, np.c_[BASE_Y, 0 * BASE_Y]).summary()


def test_results_do_not_share_memory():
    fit = sl.fit(BASE_A, BASE_Y)
    fit.coef[:] = 0
    sl.fit(BASE_A, -BASE_Y)
    assert_coef(fit.coef, X0)


def test_predict():
    fit = sl.fit(BASE_A, np.c_[BASE_Y + 1, -BASE_Y], intercept=True)
    assert_allclose(fit.predict(BASE_A), np.c_[BASE_A @ X0 + 1, -BASE_A @ X0], atol=1e-12)
    assert_allclose(fit[0].predict([1, 0, 0, 0]), 3)
    with pytest.raises(ValueError, match="4 columns"):
        fit.predict(BASE_A.T)
    with pytest.raises(ValueError, match="row 0, column 1"):
        fit.predict([[1, np.nan, 0, 0]])


def test_show_config(capsys):
    sl.show_config()
    assert {"NumPy", "Eigen", "threads", sl.__version__} <= set(capsys.readouterr().out.split())


@pytest.mark.parametrize("pole", [0.9, 0.9 * np.exp(1j)])
def test_whitening_equals_filtering_by_hand(pole):
    A, noisy, x = planted(1, 3000, 5, complex_data=np.iscomplexobj(pole))
    y = A @ x + 4 + signal.lfilter([1], [1, -pole], noisy - A @ x)
    fit = sl.fit(A, y, intercept=True, noise="ar")

    e = y - sl.fit(A, y, sl.Threshold(0), intercept=True).predict(A)
    phi = np.vdot(e[:-1], e[1:]) / np.vdot(e, e)
    expected = sl.fit(A[1:] - phi * A[:-1], y[1:] - phi * y[:-1], intercept=True)
    assert fit.noise_order == 1
    assert_coef(fit.coef, expected.coef)
    assert_allclose(fit.stderr, expected.stderr)
    assert_allclose(fit.intercept, expected.intercept / (1 - phi))


def test_whitening_around_silence_and_gaps():
    A, noisy, x = planted(1, 900, 5)
    y = A @ x + signal.lfilter([1], [1, -1.2, 0.6], noisy - A @ x)
    late = sl.fit(np.r_[np.zeros((500, 5)), A], np.r_[np.zeros(500), y], noise="ar")
    assert_same_fit(late, sl.fit(A, y, noise="ar"))
    for period, order in [(2, 0), (4, 1)]:
        fit = sl.fit(A, y, weights=np.arange(900) % period > 0, noise="ar")
        assert (fit.noise_order, fit.n_samples) == (order, 450)


def test_each_output_is_whitened_by_its_own_filter():
    A, noisy, x = planted(2, 2000, 5)
    Y = np.c_[noisy, A @ x + signal.lfilter([1], [1, -1.2, 0.6], noisy - A @ x), A @ x]
    fit = sl.fit(A, Y * 1e160, noise="ar")
    with pytest.raises(ValueError, match=r"y has .* row 0, column 2"):
        sl.fit(A, Y * [1, 1, np.nan], noise="ar")
    assert_array_equal(fit.noise_order, [0, 2, 0])
    assert_array_equal(fit.support, [x != 0] * 3)


@pytest.mark.parametrize(
    "view",
    [
        lambda A: A,
        lambda A: A[3],
        lambda A: A[::2],
        lambda A: A[::-1],
        lambda A: A[:0],
        lambda A: A[:, ::-1],
        lambda A: A[3, ::-1],
        lambda A: np.broadcast_to(A[3], A.shape),
        lambda A: A.astype(np.float32),
        np.asfortranarray,
    ],
)
def test_predict_is_the_product_in_any_layout(view):
    fit, rows = sl.fit(BASE_A, BASE_A @ X0 + 1, intercept=True), view(BASE_A)
    found, expected = fit.predict(rows), rows @ fit.coef + fit.intercept
    assert type(found) is type(expected)
    assert_allclose(found, expected, atol=1e-12, strict=True)


def test_predict_refuses_a_gap_in_a_dropped_column():
    rows = BASE_A.copy()
    rows[2, X0 == 0] = np.nan
    with pytest.raises(ValueError, match="row 2"):
        sl.fit(BASE_A, BASE_A @ X0).predict(rows)
