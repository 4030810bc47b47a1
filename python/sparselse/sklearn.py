"""A scikit-learn regressor."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ._arrays import Array, as_array, require_finite
from ._columns import Columns, Groups, Tiers
from ._labels import column_names, is_series
from ._lazy import aligned, collected
from ._rules import Rule
from ._stream import Stream

__all__ = ["SparseLSE"]


def _shape(X: Any) -> tuple[int, ...]:
    shape: tuple[int, ...] = X.shape if hasattr(X, "shape") else as_array(X, "X").shape
    if len(shape) != 2:
        raise ValueError(f"X has shape {shape}; it must be 2-D. Reshape your data")
    if not shape[1]:
        raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    return shape


def _as_table(X: Any) -> Any:
    if is_series(X) and hasattr(X, "to_frame"):
        return X.to_frame()
    return X if hasattr(X, "shape") or column_names(X) else as_array(X, "X")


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
    intercept_: Any
    _stream: Stream

    def __init__(
        self,
        rule: Rule | None = None,
        *,
        fit_intercept: bool = True,
        forgetting: float = 1.0,
        keep: Columns = (),
        groups: Groups = None,
        tiers: Tiers = None,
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

    def predict(self, X: ArrayLike) -> Any:
        check_is_fitted(self, "coef_")
        X = _as_table(collected(X))
        _shape(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        fit = self.fit_
        if (
            fit
            and np.array_equal(fit.coef, self.coef_)
            and np.all(fit.intercept == self.intercept_)
        ):
            return fit.predict(X)
        # There are too few rows yet, or the user has set the coefficients.
        rows = as_array(X, "X")
        require_finite(rows, "X")
        return rows @ self.coef_.T + self.intercept_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fold(self, X: Any, y: Any, weights: Any, fresh: bool, partial: bool) -> Self:
        if y is None:
            raise ValueError("SparseLSE requires y to be passed, but the target y is None")
        X, y, weights = aligned(X=X, y=y, sample_weight=weights)
        X, y = _as_table(X), y if hasattr(y, "shape") else as_array(y, "y")
        width = _shape(X)[1]
        outputs = y.shape[1] if len(y.shape) == 2 else None
        if fresh:
            stream = Stream(
                column_names(X) or width,
                self.rule,
                forgetting=self.forgetting,
                n_outputs=outputs,
                intercept=self.fit_intercept,
                keep=self.keep,
                groups=self.groups,
                tiers=self.tiers,
                threads=self.threads,
            )
        else:
            validate_data(self, X, reset=False, skip_check_array=True)
            stream = self._stream
        stream.update(X, y, weights)
        fit = stream.fit() if stream.ready or not partial else None

        if fresh:
            validate_data(self, X, skip_check_array=True)
        zeros = np.zeros((*np.shape(stream.intercept), width))
        self._stream, self.fit_, self.intercept_ = stream, fit, stream.intercept
        self.coef_, self.support_ = (fit.coef, fit.support) if fit else (zeros, zeros != 0)
        return self
