"""The result of an estimate."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _summary
from ._arrays import Array, as_array, require_finite
from ._labels import Names
from ._record import Record
from ._saved import public
from ._table import Rows, labels


@public("sparselse")
class RankWarning(UserWarning):
    """Some columns depend on earlier ones, and were left out of the model."""


@public("sparselse")
class OutlierWarning(UserWarning):
    """A few rows carry most of the residual sum of squares."""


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
        if not self._complex and (y := _core.prediction(self._records, A)) is not None:
            return y if y.ndim else y[()]
        return self._predicted(self._rows(A))

    def predict_interval(
        self, A: ArrayLike, level: float = 0.95, *, weights: ArrayLike | None = None
    ) -> tuple[Any, Any]:
        """Return (low, high) for a new y at each row of A, each shaped as `predict(A)`.

        They allow for the noise, whose inverse variances are `weights`, and for the errors of the
        kept coefficients. Complex ones bound the real and imaginary parts apart.
        """
        own = self._records, self._pool, self._complex
        if found := _core.prediction_bounds(*own, A, level, weights, False):
            return found
        rows = self._rows(A)
        require_finite(np.atleast_2d(rows), "A", self.names)
        self._require_degrees(self.df)
        given = None if weights is None else as_array(weights, "weights")
        low, high = self._bounds(rows, level, given)
        return low, high

    def _rows(self, A: ArrayLike) -> Array:
        """Return A in the model's order of columns, less their origin."""
        origins = self.origin
        n = origins.shape[-1]
        origin = tuple(origins.flat[:n]) if np.count_nonzero(origins) else ()
        rows = Rows(A, "A", n, self.names).matched(origin)
        if rows.ndim == 0 or rows.shape[-1] != n:
            raise ValueError(f"A has shape {rows.shape}, but the model has {n} columns")
        return rows

    def _predicted(self, rows: Array) -> Any:
        coef, level = self.coef, self.level if np.count_nonzero(self.origin) else self.intercept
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

    def _bounds(self, rows: Array, level: float, weights: Array | None) -> Array:
        """The low and the high bounds, along a first axis."""
        count = len(self._records)
        if self._stacked:
            own = np.broadcast_to(rows, (count, *np.atleast_2d(rows).shape[-2:]))
            each = [None] * count if weights is None else np.broadcast_to(weights, own.shape[:2])
            return np.stack([self[b]._bounds(own[b], level, each[b]) for b in range(count)], 1)
        if self._records.ndim > 1:
            return np.stack([self[k]._bounds(rows, level, weights) for k in range(count)], -1)
        table = rows.reshape(-1, rows.shape[-1])
        found = _core.prediction_bounds(
            self._records, self._pool, self._complex, table, level, weights, True
        )
        return np.array(found).reshape(2, *rows.shape[:-1])

    def summary(self) -> str:
        """Return a table of the terms kept, with their errors, and what is known of the noise."""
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
        suspected = self.outliers_suspected
        if suspected if isinstance(suspected, bool) else suspected.any():
            warnings.warn(
                "a few rows carry most of the residual sum of squares, so they may decide the "
                "model; if they are outliers, pass robust=True",
                OutlierWarning,
                stacklevel=stacklevel + 1,
            )
        return self
