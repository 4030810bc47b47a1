"""Estimates for a fixed A."""

from collections.abc import Hashable, Iterable
from typing import Any

from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, as_array, column_names, require_aligned, row_index
from ._columns import Columns, Naming, Table, structure
from ._fit import Fit
from ._rules import Rule, compiled
from ._saved import public


@public("sparselse")
class Solver(_core.Solver):
    """Factors A once, then estimates for each new y. The arguments are those of `fit`.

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
        groups: Iterable[Hashable] | None = None,
        tiers: Iterable[int] | None = None,
    ) -> None:
        table = Table(A, 0.0, weights)
        self.names = names = table.names
        self._index = row_index(A)
        matrix, _, weight = table.arrays
        terms = structure(names, keep, groups, tiers)
        with table:
            super().__init__(matrix, weight, compiled(rule, names), intercept, terms)

    @property
    def intercept(self) -> Any:
        """The intercept of the latest estimate."""
        return self._intercept()[()]

    def fit(self, y: ArrayLike) -> Fit:
        """Return the whole `Fit` for y of shape (N,) or (N, m)."""
        outputs = column_names(y)
        with Naming(None, outputs):
            return Fit(*self._records(self._converted(y)), self.names, outputs)._warned()

    def _converted(self, y: ArrayLike) -> Array:
        require_aligned(A=self._index, y=row_index(y))
        return as_array(y, "y")

    def _convert_and_call(self, method: str, y: ArrayLike, out: Array | None) -> Array:
        with Naming(None, column_names(y)):
            return _core.Solver.solve(self, self._converted(y), out)

    def __reduce__(self) -> Any:
        raise TypeError("a Solver cannot be pickled or copied; make another from A")
