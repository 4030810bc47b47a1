import numpy as np
import pytest
from helpers import H, planted
from numpy.testing import assert_allclose, assert_array_equal

import sparselse as sl


def test_the_papers_first_figure():
    path = sl.path(H[:, 1:5], H[:, 1:5] @ [2, 0.5, -1, -1.5])
    assert_allclose(path.thresholds, [2, 1.5, 1, 0.5, 0])
    assert_allclose(path.coef_lp[2], [1, 0, 0, -0.5], atol=1e-12)
    assert_allclose(path.coef[2], [2, 0, 0, -1.5], atol=1e-12)
    assert_allclose(path.rss / 64, [7.5, 3.5, 1.25, 0.25, 0], atol=1e-12)


@pytest.mark.parametrize("complex_data", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"intercept": True, "keep": [2], "groups": "aabcdddef", "forgetting": 0.99, "weights": 3.0},
    ],
)
def test_each_breakpoint_is_a_fit(options, complex_data):
    A, y, _ = planted(0, 80, 9, rho=0.8, complex_data=complex_data)
    path = sl.path(A, y, **options)
    for i, threshold in enumerate(path.thresholds):
        fit = sl.fit(A, y, sl.Threshold(threshold), **options)
        for name in ("coef", "coef_lp", "intercept", "rss"):
            assert_allclose(getattr(path, name)[i], getattr(fit, name), 1e-9, 1e-12)
    halfway = sl.fit(A, y, sl.Threshold(path.thresholds[2:4].mean()), **options)
    assert_allclose(halfway.coef_lp, path.coef_lp[2:4].mean(axis=0), atol=1e-12)


def test_in_standard_errors_units_do_not_matter():
    A, y, _ = planted(1, 60, 6, rho=0.5)
    scale = np.logspace(-100, 100, 6)
    path, full = sl.path(A * scale, y, standardize=True), sl.fit(A, y, sl.Threshold(0))
    assert_allclose(path.thresholds[:-1], np.sort(abs(full.coef) / full.stderr)[::-1])
    assert_allclose(path.coef * scale, sl.path(A, y, standardize=True).coef)


def test_aliased_columns_and_bad_input():
    A, y, _ = planted(1, 60, 3)
    with pytest.warns(sl.RankWarning, match="column 3"):
        assert_array_equal(sl.path(np.c_[A, A[:, 0]], y).coef[:, 3], [0] * 4)
    with pytest.raises(ValueError, match="one output"):
        sl.path(A, np.c_[y, y])
    with pytest.raises(ValueError, match="row 0, column 0"):
        sl.path(A, y * np.nan)
