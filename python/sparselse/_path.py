"""The solution path in the threshold."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array
from ._columns import Columns, Groups, structure
from ._fit import warn_aliased
from ._labels import Names
from ._saved import Saved, public, require
from ._table import Table


@public("sparselse")
@dataclass(frozen=True, eq=False)
class Path(Saved):
    """Steps 2 and 3 at every breakpoint, along the leading axis.

    Attributes:
        thresholds: Falling from the largest abs(x_ls), where no unforced term is kept, to 0.
        coef_lp: The soft threshold. It is linear between breakpoints.
        coef: The refit on its support. It holds from a breakpoint up to the one before.
        intercept: That of the refit.
        rss: That of the refit.
        names: The column names, if the data had any.
    """

    thresholds: Array
    coef_lp: Array
    coef: Array
    intercept: Array
    rss: Array
    names: Names

    def _load(self, state: dict[str, Any]) -> None:
        super()._load(state)
        points, n = self.coef.shape
        shapes = [x.shape for x in (self.thresholds, self.intercept, self.rss, self.coef_lp)]
        require(shapes == [(points,)] * 3 + [(points, n)], "its arrays do not fit together")
        require(self.names is None or len(self.names) == n, "its names do not fit its columns")
        require((np.diff(self.thresholds) < 0).all() and (self.rss >= 0).all(), "it is no path")


def path(
    A: ArrayLike,
    y: ArrayLike,
    *,
    standardize: bool = False,
    intercept: bool = False,
    weights: ArrayLike | None = None,
    forgetting: float = 1.0,
    keep: Columns = (),
    groups: Groups = None,
    missing: Literal["raise", "drop"] = "raise",
    threads: int | None = None,
) -> Path:
    """Return the paper's exact path for one output, from one factorization.

    With `standardize`, thresholds are in standard errors of x_ls, so the units of the columns do
    not matter. The other arguments are those of `fit`.
    """
    table = Table(A, y, weights, intercept)
    terms = structure(table.names, keep, groups, None, table.origin)
    with table:
        thresholds, lp, coef, constant, rss, aliased = _core.path(
            *table.arrays, intercept, forgetting, terms, standardize, missing, threads
        )
    if np.count_nonzero(aliased):
        warn_aliased(aliased[:, 0], table.names, 2)
    return Path(thresholds, lp, coef, constant, rss, table.names)
