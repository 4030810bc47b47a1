import numpy as np
import pytest
from helpers import BASE_A, BASE_Y, X0, assert_coef, assert_same_fit, planted
from numpy.testing import assert_allclose, assert_array_equal

import sparselse as sl


@pytest.mark.parametrize("rho", [0, 0.98])
def test_equals_fit_while_the_support_changes(rho):
    A, _, x = planted(0, 90, 11, rho=rho)
    A[:20] = 0
    solver, rng, out = sl.Solver(A), np.random.default_rng(0), np.empty(11)
    for i in range(200):
        x = rng.permutation(x) if i % 3 == 0 else x
        y = (A @ x + 10.0 ** rng.uniform(-9, 0) * rng.normal(size=90)) * (np.arange(90) >= i % 21)
        assert solver.solve(y, out=out) is out
        assert_coef(out, sl.fit(A, y).coef, 1e-7)


def test_matrix_of_outputs_and_intercept():
    solver = sl.Solver(BASE_A, intercept=True)
    assert solver.intercept == 0
    Y = np.outer(BASE_Y, np.arange(1, 20)) + np.arange(19)
    out = np.empty((4, 19)).T
    solver.solve(Y, out)
    assert_coef(out, np.outer(np.arange(1, 20), X0))
    assert_allclose(solver.intercept, np.arange(19), atol=1e-12)
    solver.fit(BASE_Y - 2)
    assert_allclose(solver.intercept, -2)


def test_keeps_no_reference_to_its_input():
    A = BASE_A.copy()
    solver = sl.Solver(A)
    A[:] = 0
    assert_coef(solver.solve(BASE_Y.tolist()), X0)


@pytest.mark.parametrize("weights", [None, np.arange(61.0)])
def test_a_refused_call_changes_nothing(weights):
    A, y = BASE_A[:61], BASE_Y[:61]
    solver, out = sl.Solver(A, intercept=True, weights=weights), np.full((2, 4), 7.0)
    before = solver.fit(y + 1)
    with pytest.raises(ValueError, match=f"row {int(weights is not None)}, column 1"):
        solver.solve(np.c_[y, y * np.nan], out)
    with pytest.raises(ValueError, match="60 rows but A has 61"):
        solver.solve(y[:60])
    assert_array_equal(out, 7)
    assert solver.intercept == before.intercept
    assert_same_fit(solver.fit(y + 1), before, 0)


def test_aliasing_is_silent_in_solve():
    assert_coef(sl.Solver(np.c_[BASE_A, BASE_A]).solve(BASE_Y), [*X0, 0, 0, 0, 0])


@pytest.mark.parametrize(
    ("out", "message"),
    [
        (np.empty(3), r"must be \(4,\)"),
        (np.empty(4, np.float32), "float64"),
        ([0.0] * 4, "NumPy array"),
        (np.broadcast_to(0.0, 4), "read-only"),
    ],
)
def test_bad_out(out, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sl.Solver(BASE_A).solve(BASE_Y, out)


def test_bad_calls():
    solve = sl.Solver(BASE_A).solve
    for arguments, keywords in [((), {}), ((1, 2, 3), {}), ((BASE_Y,), {"y": BASE_Y})]:
        with pytest.raises(TypeError, match=r"solve\(\)"):
            solve(*arguments, **keywords)
