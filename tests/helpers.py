"""Problems and comparisons that the tests share."""

import numpy as np
import reference
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import hadamard

import sparselse as sl

H = hadamard(64).astype(float)
H.flags.writeable = False
BASE_A = H[:, 1:5]
BASE_Y = 2 * H[:, 1] - H[:, 3] + 0.1 * H[:, 5]
BASE_Y.flags.writeable = False
X0 = np.array([2.0, 0, -1, 0])
K = np.arange(64)


def planted(seed, rows, n, *, rho=0.0, noise=0.3, complex_data=False):
    """Return A, y and x for Gaussian rows with correlation rho^|i-j| and a third of x nonzero."""
    rng = np.random.default_rng(seed)

    def normal(*shape):
        values = rng.standard_normal(shape)
        return values + 1j * rng.standard_normal(shape) if complex_data else values

    A = normal(rows, n)
    for j in range(1, n):
        A[:, j] = rho * A[:, j - 1] + np.sqrt(1 - rho**2) * A[:, j]
    x = np.zeros(n, A.dtype)
    kept = rng.choice(n, min((n + 2) // 3, 12), replace=False)
    x[kept] = np.sign(normal(len(kept))) * rng.uniform(0.7, 2, len(kept))
    return A, A @ x + noise * normal(rows), x


def all_rules(n):
    return [
        None,
        sl.Calibrated(alpha=0.05, min_effect=0.02, max_terms=3),
        sl.Calibrated(noise_std=0.3),
        sl.DaiPelckmans(0.25, 0.3),
        sl.Threshold(0.4),
        sl.Largest(n // 4),
        sl.Support(range(0, n, 3)),
    ]


def assert_same_fit(actual, expected, tol=1e-9):
    assert_array_equal(actual.support, expected.support)
    assert actual.n_samples == expected.n_samples
    for name in ("coef", "coef_lse", "intercept", "stderr", "noise_std", "rss"):
        assert_allclose(getattr(actual, name), getattr(expected, name), tol, tol, err_msg=name)
    for name in ("threshold", "coef_lp"):  # the quantiles of large groups are iterated
        assert_allclose(getattr(actual, name), getattr(expected, name), 1e-6, 1e-6, err_msg=name)


def assert_matches_reference(A, y, rule=None, tol=1e-9, **options):
    actual, expected = sl.fit(A, y, rule, **options), reference.fit(A, y, rule, **options)
    assert_same_fit(actual, expected, tol)
    assert actual.refined == expected.refined


def assert_coef(actual, expected, rtol=1e-10):
    """Zeros must be exact."""
    assert_allclose(actual, expected, rtol=rtol, atol=0)


def by_fit(A, y, rule=None, **options):
    return sl.fit(A, y, rule, **options)


def by_solver(A, y, rule=None, **options):
    return sl.Solver(A, rule, **options).fit(y)


def _stream(A, y, rule, options):
    outputs = np.shape(y)[1] if np.ndim(y) == 2 else None
    return sl.Stream(np.shape(A)[1], rule, n_outputs=outputs, **options)


def by_update(A, y, rule=None, *, weights=None, **options):
    stream = _stream(A, y, rule, options)
    stream.update(A, y, weights)
    return stream.fit()


def by_run(A, y, rule=None, *, weights=None, **options):
    stream = _stream(A, y, rule, options)
    stream.run(A, y, weights)
    return stream.fit()


def by_window(A, y, rule=None, **options):
    return by_update(A, y, rule, window=max(len(y), 10), **options)


def by_validation(A, y, rule=None, **options):
    return sl.cross_validate(A, y, [rule], folds=np.arange(len(y)) % 4, **options).fit


ENTRY_POINTS = [by_fit, by_solver, by_update, by_run, by_window, by_validation]
