"""Other libraries' selections, each with its own choice of the number of terms."""

import warnings
from collections.abc import Callable
from typing import TypeAlias

from .designs import Array

Selector: TypeAlias = Callable[[Array, Array], Array]


def by_abess(A: Array, y: Array) -> Array:
    import abess  # only the benchmarks need it

    with warnings.catch_warnings(action="ignore"):
        return abess.LinearRegression(fit_intercept=False).fit(A, y).coef_ != 0


def by_lasso(A: Array, y: Array) -> Array:
    from sklearn.linear_model import LassoLarsIC

    with warnings.catch_warnings(action="ignore"):
        return LassoLarsIC("bic", fit_intercept=False).fit(A, y).coef_ != 0


SELECTORS: dict[str, Selector] = {"abess": by_abess, "LassoLarsIC": by_lasso}
