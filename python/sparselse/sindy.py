"""An optimizer for PySINDy."""

import inspect
from typing import Any, Literal, Self

from pysindy.optimizers import BaseOptimizer

from ._arrays import Array, as_array
from ._batch import Noise, fit
from ._columns import Columns, Tiers, column_list
from ._fit import Fit
from ._library import Library
from ._rules import Calibrated, Rule, Support, Threshold

__all__ = ["SparseLSEOptimizer"]

_MIN_EFFECT = 3e-3  # for derivatives
# A smaller residual, relative to its target, is the smooth error of differences rather than noise.
_LEAST_NOISE = 0.01
# Windows of the weak form overlap and share their noise, so it looks significant to any test. A
# term must explain that multiple of the residual instead, up to that share of the target.
_WEAK_MULTIPLE, _WEAK_MOST = 1.1, 0.2


class SparseLSEOptimizer(BaseOptimizer):  # type: ignore[misc]
    """Selects each equation's terms with no threshold to tune.

    Args:
        min_effect: That of `Calibrated`. The error of finite differences is smooth, so higher
            terms explain it significantly; this floor keeps them out. By default it is 3e-3
            for derivatives, 0 for the next states of a discrete map, and about the relative
            residual in the weak form.
        rule: Used in place of `Calibrated(min_effect=min_effect)`, if given.
        tiers: "degree" selects among the terms of lower polynomial degree first. None takes all
            at once, and a list gives each term's tier.
        noise: "auto" whitens targets that are noisy and in time order. "white", "ar" and
            "unequal" are as in `sparselse.fit`.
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
        tiers: Literal["degree"] | Tiers = "degree",
        noise: Noise = "auto",
        keep: Columns = (),
        threads: int | None = None,
    ) -> None:
        super().__init__(unbias=False)
        self.min_effect = min_effect
        self.rule = rule
        self.tiers = tiers
        self.noise = noise
        self.keep = keep
        self.threads = threads

    def fit(self, x: Any, y: Any, sample_weight: Any = None) -> Self:
        """Select the terms of each target y among the library's columns x."""
        # The base class would copy them, and solve two more least-squares problems.
        # An ensemble drops library terms without saying which, and only its frame shows that.
        frame: Any = inspect.currentframe()
        ensemble = frame.f_back.f_locals.get("self") if self._uses_positions() else None
        if getattr(ensemble, "library_ensemble", False):
            raise ValueError(
                "keep, Support and lists of tiers or thresholds refer to positions in the library, "
                "which library_ensemble=True changes from fit to fit; use bagging=True instead"
            )
        self._reduce(x, y, sample_weight)
        return self

    def _uses_positions(self) -> bool:
        each = isinstance(self.rule, Threshold) and isinstance(self.rule.value, tuple)
        each = each or not (self.tiers is None or isinstance(self.tiers, str))
        return each or isinstance(self.rule, Support) or bool(column_list(self.keep, "keep"))

    def _fit(self, x: Array, y: Array, min_effect: float, noise: Noise, **options: Any) -> Fit:
        rule = self.rule or Calibrated(min_effect=min_effect)
        options |= {"noise": noise, "keep": self.keep, "threads": self.threads}
        try:
            return fit(x, y, rule, **options)
        except ValueError as error:
            if not hasattr(error, "entry"):
                raise
            # PySINDy's derivatives mark samples that they cannot reach with NaN.
            return fit(x, y, rule, missing="drop", **options)

    def _fit_weak_form(self, x: Array, y: Array, found: Fit, noise: Noise, **options: Any) -> Fit:
        """Raise the floor until it is in step with the residual that it leaves."""
        floor = _MIN_EFFECT
        while (wanted := min(_WEAK_MULTIPLE * (1 - found.r2) ** 0.5, _WEAK_MOST)) > 1.01 * floor:
            found = self._fit(x, y, floor := wanted, noise, **options)
        return found

    def _reduce(self, x: Any, y: Any, weights: Any = None) -> None:
        if isinstance(self.tiers, str) and self.tiers != "degree":
            raise ValueError(f"tiers is {self.tiers!r}; it must be 'degree', None or a list")
        x, y = as_array(x, "x"), as_array(y, "y")
        y = y.reshape(len(y), -1)
        floor = _MIN_EFFECT if self.min_effect is None else self.min_effect
        noise: Noise = "white" if self.noise == "auto" else self.noise
        if x.ndim != 2 or not 1 < len(x) == len(y) or not x.size:
            self._fit(x, y, floor, noise)  # names what is wrong
        library = Library(x, y)
        ordered, degrees = library.in_time_order(), library.degrees()
        weak = None if ordered or degrees else library.weak_degrees()
        tiers = (degrees or weak) if isinstance(self.tiers, str) else self.tiers
        options = {"weights": weights, "tiers": tiers}

        found = self._fit(x, y, floor, noise, **options)
        free = self.min_effect is None and self.rule is None
        if library.is_discrete_map(found.coef):
            found = self._fit(x, y, 0, noise, **options) if free else found
        elif weak and free:
            found = Fit._joined(
                [
                    self._fit_weak_form(x, own, found[k], noise, **options)
                    for k, own in enumerate(y.T)
                ]
            )
        elif self.noise == "auto" and ordered and (noisy := 1 - found.r2 > _LEAST_NOISE**2).any():
            found = Fit._joined(
                [
                    self._fit(x, own, floor, "ar", **options) if noisy[k] else found[k]
                    for k, own in enumerate(y.T)
                ]
            )
        self.fit_ = found
        self.coef_, self.ind_ = self.fit_.coef, self.fit_.support
        self.history_ = [self.coef_]
        self.intercept_ = 0.0
