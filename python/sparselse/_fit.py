"""The result of an estimate."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _summary
from ._arrays import Array, require_finite
from ._labels import Names
from ._record import Record
from ._saved import public
from ._table import Rows, labels


@public("sparselse")
class RankWarning(UserWarning):
    """Some columns depend on earlier ones, and were left out of the model."""


def warn_aliased(aliased: Array, names: Names, stacklevel: int) -> None:
    """Warn of the columns marked in any row of `aliased`. Level 1 is this function's caller."""
    n = aliased.shape[-1]
    if columns := np.flatnonzero(aliased.reshape(-1, n).any(axis=0)).tolist():
        listed = _summary.listing([repr(names[j]) if names else str(j) for j in columns])
        warnings.warn(
            f"aliased column{'s' * (len(columns) > 1)} {listed}: zero, or a combination of the "
            "intercept, forced or earlier columns, so the coefficient is set to 0",
            RankWarning,
            stacklevel=stacklevel + 1,
        )


@public("sparselse")
class Fit(Record):
    """A sparse least-squares estimate.

    For m outputs or a stack of B problems, each attribute has that leading axis, and `fit[k]` is
    the fit of one.

    Attributes:
        names: The column names, if the data had any.
        output_names: Those of y.
    """

    __slots__ = ()

    def predict(self, A: ArrayLike) -> Any:
        """Return the model's outputs for the rows of A. A frame's columns are matched by name."""
        coef, origins = self.coef, self.origin
        origin = tuple(origins.flat[: coef.shape[-1]]) if np.count_nonzero(origins) else ()
        level = self.level if origin else self.intercept
        rows = Rows(A, "A", coef.shape[-1], self.names).matched(origin)
        if rows.ndim == 0 or rows.shape[-1] != coef.shape[-1]:
            raise ValueError(
                f"A has shape {rows.shape}, but the model has {coef.shape[-1]} columns"
            )
        with np.errstate(invalid="ignore"):
            if not self._stacked:
                y = rows @ coef.T + level
            elif coef.ndim == 2:
                y = (rows @ coef[..., None])[..., 0] + level[:, None]
            else:
                y = rows @ coef.swapaxes(1, 2) + level[:, None]
        if not np.isfinite(y).all():
            require_finite(np.atleast_2d(rows), "A", self.names)
        return y

    def summary(self) -> str:
        """Return a table of the terms kept, with their standard errors."""
        return _summary.text(self)

    def _repr_html_(self) -> str:
        return _summary.html(self)

    def __repr__(self) -> str:
        *leading, n = self.support.shape
        if leading:
            noun = "problems" if self._stacked else "outputs"
            return f"<Fit of {leading[0]} {noun}, {n} columns>"
        terms, coef = labels(self.names, n), self.coef
        kept = [f"{terms[j]}={coef[j]:.4g}" for j in np.flatnonzero(self.support)]
        return f"<Fit keeps {len(kept)} of {n} columns: {_summary.listing(kept) or 'none'}>"

    def _warned(self, stacklevel: int = 2) -> "Fit":
        count = self.n_aliased
        if count if isinstance(count, int) else count.any():
            warn_aliased(self.aliased, self.names, stacklevel + 1)
        return self
