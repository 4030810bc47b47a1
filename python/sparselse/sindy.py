"""An optimizer for PySINDy."""

from typing import Any, Self

import numpy as np
from pysindy.optimizers import BaseOptimizer

from ._arrays import as_array
from ._batch import fit
from ._columns import Columns
from ._rules import Calibrated, Rule

__all__ = ["SparseLSEOptimizer"]


class SparseLSEOptimizer(BaseOptimizer):  # type: ignore[misc]
    """Selects each equation's terms with no threshold to tune.

    Args:
        min_effect: That of `Calibrated`. The error of finite differences is smooth, so higher
            terms explain it significantly; this floor keeps them out.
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
        min_effect: float = 3e-3,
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
        self._reduce(x, y, sample_weight)
        return self

    def _reduce(self, x: Any, y: Any, weights: Any = None) -> None:
        library, rates = as_array(x, "x"), as_array(y, "y")
        rates = rates.reshape(len(rates), -1)
        rule = self.rule or Calibrated(min_effect=self.min_effect)
        options: dict[str, Any] = {"keep": self.keep, "threads": self.threads}
        try:
            self.fit_ = fit(library, rates, rule, weights=weights, **options)
        except ValueError as error:
            if not hasattr(error, "entry"):
                raise
            # PySINDy's derivatives mark samples that they cannot reach with NaN.
            whole: Any = ~(np.isnan(library).any(axis=1) | np.isnan(rates).any(axis=1))
            weights = None if weights is None else np.broadcast_to(weights, len(whole))[whole]
            self.fit_ = fit(library[whole], rates[whole], rule, weights=weights, **options)
        self.coef_, self.ind_ = self.fit_.coef, self.fit_.support
        self.history_ = [self.coef_]
        self.intercept_ = 0.0
