"""An optimizer for PySINDy."""

import inspect
from typing import Any, Self

import numpy as np
from pysindy.optimizers import BaseOptimizer

from ._arrays import Array, as_array
from ._batch import fit
from ._columns import Columns, column_list
from ._fit import Fit
from ._rules import Calibrated, Rule, Support, Threshold

__all__ = ["SparseLSEOptimizer"]

_MIN_EFFECT = 3e-3  # for derivatives
_PROBES = 16  # rows that are looked at to tell a map from a derivative


def _is_next_row(library: Array, targets: Array) -> bool:
    """Whether a target is a library column one row on, as the states of a discrete map are."""
    rows = np.linspace(0, len(library) - 2, _PROBES).astype(int)
    after, now = library[rows + 1], targets[rows]
    moves = after != library[rows]
    return bool((((now[:, :, None] == after[:, None]) & moves[:, None]).mean(axis=0) > 0.5).any())


def _is_next_row_shuffled(library: Array, targets: Array, coef: Array) -> bool:
    """The same for the rows of an ensemble, where a target is nearly that column."""
    for k, j in np.argwhere(abs(coef - 1) < 0.05):
        states, found = library[:, j].copy(), 0
        values = np.unique(targets[:: max(1, len(targets) // _PROBES), k])
        for tried, value in enumerate(values):
            found += (states == value).any()
            if tried == _PROBES // 2 and not found:
                break
        if found > _PROBES // 4:
            return True
    return False


class SparseLSEOptimizer(BaseOptimizer):  # type: ignore[misc]
    """Selects each equation's terms with no threshold to tune.

    Args:
        min_effect: That of `Calibrated`. The error of finite differences is smooth, so higher
            terms explain it significantly; this floor keeps them out. By default it is 3e-3
            for derivatives, and 0 for the next states of a discrete map.
        rule: Used in place of `Calibrated(min_effect=min_effect)`, if given.
        keep: Positions in the library of terms that always stay.
        threads: The most threads to use.

    Attributes:
        coef_: (n_targets, n_features).
        ind_: A boolean mask of the terms kept.
        fit_: The whole `sparselse.Fit`.
    """

    def __init__(
        self,
        min_effect: float | None = None,
        *,
        rule: Rule | None = None,
        keep: Columns = (),
        threads: int | None = None,
    ) -> None:
        super().__init__(unbias=False)
        self.min_effect = min_effect
        self.rule = rule
        self.keep = keep
        self.threads = threads

    def fit(self, x: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit without the base class's copies and its two extra least-squares solves."""
        # An ensemble drops library terms without saying which, and only its frame shows that.
        frame: Any = inspect.currentframe()
        ensemble = frame.f_back.f_locals.get("self") if self._uses_positions() else None
        if getattr(ensemble, "library_ensemble", False):
            raise ValueError(
                "keep, Support and a Threshold for each term refer to positions in the library, "
                "which library_ensemble=True changes from fit to fit; use bagging=True instead"
            )
        self._reduce(x, y, sample_weight)
        return self

    def _uses_positions(self) -> bool:
        each = isinstance(self.rule, Threshold) and isinstance(self.rule.value, tuple)
        return each or isinstance(self.rule, Support) or bool(column_list(self.keep, "keep"))

    def _fit(self, library: Array, targets: Array, weights: Any, min_effect: float) -> Fit:
        rule = self.rule or Calibrated(min_effect=min_effect)
        options: dict[str, Any] = {"weights": weights, "keep": self.keep, "threads": self.threads}
        try:
            return fit(library, targets, rule, **options)
        except ValueError as error:
            if not hasattr(error, "entry"):
                raise
            # PySINDy's derivatives mark samples that they cannot reach with NaN.
            return fit(library, targets, rule, missing="drop", **options)

    def _reduce(self, x: Any, y: Any, weights: Any = None) -> None:
        library, targets = as_array(x, "x"), as_array(y, "y")
        targets = targets.reshape(len(targets), -1)
        floor = _MIN_EFFECT if self.min_effect is None else self.min_effect
        self.fit_ = self._fit(library, targets, weights, floor)
        if (
            self.min_effect is None
            and self.rule is None
            and (
                _is_next_row(library, targets)
                or _is_next_row_shuffled(library, targets, self.fit_.coef)
            )
        ):
            self.fit_ = self._fit(library, targets, weights, 0)
        self.coef_, self.ind_ = self.fit_.coef, self.fit_.support
        self.history_ = [self.coef_]
        self.intercept_ = 0.0
