"""A scikit-learn regressor."""

from collections.abc import Hashable, Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ._arrays import Array
from ._columns import Columns, Table
from ._rules import Rule
from ._stream import Stream

__all__ = ["SparseLSE"]


class SparseLSE(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Sparse least squares. The parameters are those of `sparselse.fit`.

    `sample_weight` holds inverse variances, not repeat counts. `partial_fit` goes on from earlier
    calls, or from `fit`, and gives exactly the fit on all their rows.

    Attributes:
        coef_: (n_features,), or (n_targets, n_features). Zeros until there are enough rows.
        intercept_: The constant term.
        support_: A boolean mask of the features kept.
        fit_: The whole `sparselse.Fit`, or None until there are enough rows.
    """

    coef_: Array
    support_: Array
    _stream: Stream

    def __init__(
        self,
        rule: Rule | None = None,
        *,
        fit_intercept: bool = True,
        forgetting: float = 1.0,
        keep: Columns = (),
        groups: Iterable[Hashable] | None = None,
        tiers: Iterable[int] | None = None,
        threads: int | None = None,
    ) -> None:
        self.rule = rule
        self.fit_intercept = fit_intercept
        self.forgetting = forgetting
        self.keep = keep
        self.groups = groups
        self.tiers = tiers
        self.threads = threads

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to these rows alone. There must be more of them than parameters."""
        return self._fold(X, y, sample_weight, fresh=True, partial=False)

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add these rows to those seen so far."""
        return self._fold(X, y, sample_weight, fresh=not hasattr(self, "coef_"), partial=True)

    def predict(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "coef_")
        return validate_data(self, X, reset=False) @ self.coef_.T + self.intercept_  # type: ignore[no-any-return]

    def _fold(self, X: Any, y: Any, weights: Any, fresh: bool, partial: bool) -> Self:
        if y is None:
            raise ValueError("SparseLSE requires y to be passed, but the target y is None")
        table = Table(X, y, weights)
        rows, targets, weights = table.arrays
        if rows.ndim != 2:
            raise ValueError(f"X has shape {rows.shape}; it must be 2-D. Reshape your data")
        if not rows.shape[1]:
            raise ValueError(
                f"X has 0 feature(s) (shape={rows.shape}) while a minimum of 1 is required."
            )
        outputs = targets.shape[1] if targets.ndim == 2 else None
        if fresh:
            stream = Stream(
                table.names or rows.shape[1],
                self.rule,
                forgetting=self.forgetting,
                n_outputs=outputs,
                intercept=self.fit_intercept,
                keep=self.keep,
                groups=self.groups,
                tiers=self.tiers,
                threads=self.threads,
            )
            stream.output_names = table.output_names
        else:
            validate_data(self, X, reset=False, skip_check_array=True)
            stream, targets = self._stream, y if outputs else targets
        with table:
            stream.update(rows, targets, weights)
        fit = stream.fit() if stream.ready or not partial else None

        if fresh:
            validate_data(self, X, skip_check_array=True)
        zeros = np.zeros((*np.shape(stream.intercept), rows.shape[1]))
        self._stream, self.fit_, self.intercept_ = stream, fit, stream.intercept
        self.coef_, self.support_ = (fit.coef, fit.support) if fit else (zeros, zeros != 0)
        return self
