"""Estimates for a fixed A."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, as_array
from ._columns import Columns, Groups, Tiers, structure
from ._fit import Fit
from ._labels import column_names, common_index, row_index
from ._lazy import aligned, collected
from ._rules import Rule, compiled
from ._saved import public
from ._table import Naming, Table

_NO_OUTPUT = np.empty(0)


@public("sparselse")
class Solver(_core.Solver):
    """Factors A once, then estimates for each new y. The arguments are those of `fit`.

    It takes the noise to be white: independent between rows, and of equal variance once weighted.
    It keeps an N x n factor, and no reference to A. Threads that share it take turns.

    Attributes:
        names: The column names, if A had any.
    """

    def __init__(
        self,
        A: ArrayLike,
        rule: Rule | None = None,
        *,
        intercept: bool = False,
        weights: ArrayLike | None = None,
        keep: Columns = (),
        groups: Groups = None,
        tiers: Tiers = None,
    ) -> None:
        if hasattr(self, "_index"):
            raise TypeError("this Solver is set up already; make a new one for another A")
        A, weights = aligned(A=A, weights=weights)
        table = Table(A, _NO_OUTPUT, weights, intercept)
        matrix, _, weight = table.arrays
        terms = structure(table.names, keep, groups, tiers, table.origin)
        with table:
            super().__init__(matrix, weight, compiled(rule, table.names), intercept, terms)
        self.names = table.names
        self._index = common_index({"A": row_index(A), "weights": row_index(weights)})

    @property
    def intercept(self) -> Any:
        """The intercept of this thread's latest estimate, or of any thread's if it made none."""
        return self._intercept()[()]

    def fit(self, y: ArrayLike) -> Fit:
        """Return the whole `Fit` for y of shape (N,) or (N, m)."""
        y = collected(y)
        outputs = column_names(y)
        with Naming(None, outputs):
            return Fit(*self._records(self._converted(y)), self.names, outputs)._warned()

    def _converted(self, y: ArrayLike) -> Array:
        common_index({"A": self._index, "y": row_index(y)})
        return as_array(y, "y")

    def _convert_and_call(self, method: str, y: ArrayLike, out: Array | None) -> Array:
        y = collected(y)
        with Naming(None, column_names(y)):
            return _core.Solver.solve(self, self._converted(y), out)

    def __reduce__(self) -> Any:
        raise TypeError("a Solver cannot be pickled or copied; make another from A")
