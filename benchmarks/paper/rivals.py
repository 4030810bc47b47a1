"""The methods that the paper compares, on scikit-learn's LARS path and SciPy's linprog."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.optimize import linprog
from sklearn.linear_model import lars_path

import sparselse as sl

from ..designs import Array


def lse(A: Array, y: Array) -> Array:
    return np.linalg.lstsq(A, y)[0]


def lse_on(A: Array, y: Array, support: Array) -> Array:
    x = np.zeros(A.shape[1])
    x[support] = lse(A[:, support], y)
    return x


def _penalized(A: Array, y: Array, penalty: float) -> Array:
    """min |y - A x|^2 + penalty |x|_1"""
    return lars_path(A, y, method="lasso", alpha_min=penalty / (2 * len(y)), return_path=False)[2]


def lasso(A: Array, y: Array) -> Array:
    return _penalized(A, y, np.sqrt(len(y)))


def adalasso(A: Array, y: Array, gamma: float = 1) -> Array:
    """min |y - A x|^2 + N^(1/2 - gamma/4) sum |x_j| / |x_ls,j|^gamma"""
    scale = abs(lse(A, y)) ** gamma
    return scale * _penalized(A * scale, y, len(y) ** (0.5 - gamma / 4))


def sparseva(A: Array, y: Array, slack: float) -> Array:
    """min sum |x_j| / |x_ls,j| subject to RSS(x) <= (1 + slack) RSS(x_ls)

    That is where the adaptive lasso's path crosses the bound. The path is linear between knots.
    """
    x_ls = lse(A, y)
    bound = (1 + slack) * np.sum((y - A @ x_ls) ** 2)
    knots = lars_path(A * abs(x_ls), y, method="lasso")[2].T * abs(x_ls)
    residuals = y - knots @ A.T
    k = np.argmax(np.sum(residuals**2, axis=1) <= bound)
    if k == 0:
        return knots[0]
    r, d = residuals[k - 1], residuals[k] - residuals[k - 1]
    t = (-r @ d - np.sqrt((r @ d) ** 2 - (d @ d) * (r @ r - bound))) / (d @ d)
    return knots[k - 1] + t * (knots[k] - knots[k - 1])


def sparseva_refitted(A: Array, y: Array, price: Callable[[int], float]) -> Array:
    rows, n = A.shape
    return lse_on(A, y, abs(sparseva(A, y, price(rows) * n / rows)) >= 1e-5)


def general_w(x_ls: Array, W: Array, radius: float) -> Array:
    """Remark 4: min |x|_1 subject to |W (x - x_ls)|_inf <= radius"""
    parts, centre = np.hstack([W, -W]), W @ x_ls
    limits = np.r_[radius + centre, radius - centre]
    return np.subtract(
        *np.split(linprog(np.ones(parts.shape[1]), np.r_[parts, -parts], limits).x, 2)
    )


def dantzig(A: Array, y: Array) -> Array:
    """W = A'A, with the radius sqrt(2 ln n) times the longest column, for unit noise."""
    G = A.T @ A
    return general_w(lse(A, y), G, np.sqrt(2 * np.log(len(G)) * G.diagonal().max()))


PAPER, DEFAULT, ORACLE = "the paper's rule", "the default rule", "ORACLE-LSE"
METHODS: dict[str, Callable[[Array, Array], Array]] = {
    "LSE": lse,
    "LASSO": lasso,
    "ADALASSO": adalasso,
    "A-SPARSEVA-AIC-RE": partial(sparseva_refitted, price=lambda rows: 2),
    "A-SPARSEVA-BIC-RE": partial(sparseva_refitted, price=np.log),
    "Dantzig selector": dantzig,
    PAPER: lambda A, y, rule=sl.DaiPelckmans(1 / 3): sl.fit(A, y, rule).coef,  # noqa: B008
    DEFAULT: lambda A, y: sl.fit(A, y).coef,
}
CONVEX = list(METHODS)[1:5]
STEPS = {
    "LSE": "LSE",
    "LASSO": "LASSO",
    "ADALASSO": "LSE, LASSO",
    "A-SPARSEVA-AIC-RE": "LSE, LASSO, Re-LSE",
    "A-SPARSEVA-BIC-RE": "LSE, LASSO, Re-LSE",
    "Dantzig selector": "LSE, LP",
    PAPER: "LSE, soft threshold, Re-LSE",
    DEFAULT: "LSE, soft threshold, Re-LSE, check",
}
