"""The paper's claims, and each rival against its own definition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

import sparselse as sl
from benchmarks.designs import experiment_1, experiment_2
from benchmarks.paper import rivals
from benchmarks.recovery import exact_share


@pytest.fixture(params=[(d, seed) for d in (experiment_1, experiment_2) for seed in range(3)])
def problem(request):
    design, seed = request.param
    return design(np.random.default_rng(seed), 80)[:2]


def assert_optimal(A, y, x, penalties):
    """The subgradient conditions of |y - A x|^2 + sum penalties |x|."""
    pull, kept = 2 * A.T @ (y - A @ x) / penalties, abs(x) > 1e-12
    assert_allclose(pull[kept], np.sign(x[kept]), atol=1e-4)
    assert (abs(pull) <= 1 + 1e-4).all()


def test_lse_and_oracle(problem):
    A, y = problem
    support = np.arange(A.shape[1]) < 3
    assert_allclose(A.T @ (y - A @ rivals.lse(A, y)), 0, atol=1e-9)
    assert_allclose(rivals.lse_on(A, y, support), sl.fit(A, y, sl.Support(support)).coef)


def test_lasso(problem):
    assert_optimal(*problem, rivals.lasso(*problem), np.sqrt(80))


@pytest.mark.parametrize("gamma", [0.5, 1, 2])
def test_adalasso(problem, gamma):
    penalties = 80 ** (0.5 - gamma / 4) / abs(rivals.lse(*problem)) ** gamma
    assert_optimal(*problem, rivals.adalasso(*problem, gamma), penalties)


@pytest.mark.parametrize(("name", "price"), [("AIC", 2), ("BIC", np.log(80))])
def test_sparseva(problem, name, price):
    A, y = problem
    x_ls, slack = rivals.lse(A, y), price * A.shape[1] / 80
    x = rivals.sparseva(A, y, slack)
    assert_allclose(np.sum((y - A @ x) ** 2), (1 + slack) * np.sum((y - A @ x_ls) ** 2))
    multiplier = abs(2 * A.T @ (y - A @ x) * x_ls).max()
    assert_optimal(A, y, x, multiplier / abs(x_ls))
    refit = sl.fit(A, y, sl.Support(abs(x) >= 1e-5)).coef
    assert_allclose(rivals.METHODS[f"A-SPARSEVA-{name}-RE"](A, y), refit)


def test_general_w_and_the_dantzig_selector(problem):
    A, y = problem
    n, fit = A.shape[1], sl.fit(A, y, sl.Threshold(0.4))
    assert_allclose(rivals.general_w(fit.coef_lse, np.eye(n), 0.4), fit.coef_lp, atol=1e-9)

    # Feasible, and as small as the dual's optimum: max b'w - radius |w|_1 with |G w|_inf <= 1.
    x, G, b = rivals.dantzig(A, y), A.T @ A, A.T @ y
    radius = np.sqrt(2 * np.log(n) * G.diagonal().max())
    dual = optimize.linprog(
        np.r_[radius - b, radius + b], np.block([[G, -G], [-G, G]]), np.ones(2 * n)
    )
    assert abs(b - G @ x).max() <= radius * (1 + 1e-7)
    assert_allclose(abs(x).sum(), -dual.fun)


@pytest.mark.parametrize("design", [experiment_1, experiment_2])
def test_lemma_7(design):
    rng, tested = np.random.default_rng(0), 0
    for _ in range(300):
        A, y, x = design(rng, 60)
        fit = sl.fit(A, y, sl.DaiPelckmans())
        radius = fit.threshold[0]
        if abs(fit.coef_lse - x).max() <= radius:
            assert np.sum((fit.coef_lp - x) ** 2) <= 4 * 3 * radius**2
            tested += 1
    assert tested > 250


@pytest.mark.parametrize("rule", [sl.DaiPelckmans(), sl.Calibrated()], ids=str)
@pytest.mark.parametrize(
    ("design", "sizes"), [(experiment_1, (12, 30, 2000)), (experiment_2, (40, 100, 2000))]
)
def test_the_oracle_property(design, sizes, rule):
    small, medium, large = (exact_share(design, rows, rule, 200) for rows in sizes)
    assert small < medium <= large == 1
    A, y, x = design(np.random.default_rng(0), sizes[-1])
    assert_allclose(sl.fit(A, y, rule).coef, rivals.lse_on(A, y, x != 0))


@pytest.mark.parametrize("rows", [100, 1000, 100_000])
def test_proposition_1(rows):
    """A sum of cos(i w) is within 1 / sin(w / 2) of 0, and here w is at least 0.1.

    So A'A is N/2 times the identity plus a bounded part, and each variance tends to 2/N.
    """
    A, y, _ = experiment_2(np.random.default_rng(0), rows)
    bound = 1 / np.sin(0.05)
    assert abs(A.T @ A - rows / 2 * np.eye(10)).max() <= bound
    fit = sl.fit(A, y, sl.Threshold(0))
    assert_allclose((fit.noise_std / fit.stderr) ** 2, rows / 2, atol=bound)
