"""Choosing among rules by cross-validation."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array
from ._columns import Columns, Groups, Tiers, structure
from ._fit import Fit
from ._lazy import aligned
from ._rules import Calibrated, Rule, compiled
from ._saved import Saved, public, require
from ._table import Table

_RULES = tuple(Calibrated(alpha) for alpha in (None, 0.05, 0.2, 0.5, 0.9))


@public("sparselse")
@dataclass(frozen=True, eq=False)
class CrossValidation(Saved):
    """The outcome of `cross_validate`.

    Attributes:
        rule: The rule of least mean error; of equals, the first.
        rules: All that were tried.
        errors: The weighted mean squared error on the held-out rows, rule by fold.
        fit: The winner's fit on all rows.
    """

    rule: Rule
    rules: tuple[Rule, ...]
    errors: Array
    fit: Fit

    def _save(self) -> dict[str, Any]:
        best = self.rules.index(self.rule)
        return {"best": best, "rules": self.rules, "errors": self.errors, "fit": self.fit}

    def _load(self, state: dict[str, Any]) -> None:
        best = state.pop("best")
        super()._load({**state, "rule": state["rules"][best]})
        require(isinstance(self.fit, Fit), "it has no fit")
        require(all(isinstance(rule, Rule) for rule in self.rules), "it has no rules")
        require(self.errors.ndim == 2 and len(self.errors) == len(self.rules), "it has no errors")
        require(not (self.errors < 0).any(), "it has a negative error")


def _split(folds: Any, rows: int) -> tuple[list[int], Array | None]:
    """Return the folds' bounds in an order of the rows; None is their own order."""
    if isinstance(folds, int | np.integer):
        return _core.fold_bounds(rows, int(folds)), None
    labels = np.asarray(folds)
    if labels.shape != (rows,):
        raise ValueError(f"folds must be an integer, or a label for each of the {rows} rows")
    try:
        order = np.argsort(labels, kind="stable")
        ordered = labels[order]
        missing = (ordered != ordered).any()
    except TypeError:
        missing = True
    if missing:
        raise ValueError("folds has labels that are missing, or of mixed types")
    return [0, *(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1).tolist(), rows], order


def cross_validate(
    A: ArrayLike,
    y: ArrayLike,
    rules: Iterable[Rule] | None = None,
    *,
    folds: int | ArrayLike = 5,
    intercept: bool = False,
    weights: ArrayLike | None = None,
    keep: Columns = (),
    groups: Groups = None,
    tiers: Tiers = None,
    missing: Literal["raise", "drop"] = "raise",
    threads: int | None = None,
) -> CrossValidation:
    """Choose among rules by their error on held-out rows, reading the rows once.

    Args:
        rules: By default `Calibrated`, with alpha at its default, 0.05, 0.2, 0.5 and 0.9.
        folds: A count of contiguous blocks, or a label for each row. Folds are in sorted order.

    The other arguments are those of `fit`, and the noise is taken to be white. Errors of several
    outputs are averaged.
    """
    A, y, weights, folds = aligned(A=A, y=y, weights=weights, folds=folds)
    table = Table(A, y, weights, intercept)
    if rules is not None and not isinstance(rules, Iterable):
        raise TypeError(f"rules must be a list of rules, not {rules!r}")
    tried = _RULES if rules is None else tuple(rule or _RULES[0] for rule in rules)
    natives = [compiled(rule, table.names) for rule in tried]
    terms = structure(table.names, keep, groups, tiers, table.origin)
    bounds, order = _split(folds, len(np.atleast_1d(table.arrays[0])))
    with table:
        best, errors, records = _core.cross_validate(
            *table.arrays, natives, intercept, terms, bounds, order, missing, threads
        )
    result = Fit(*records, table.names, table.output_names)
    return CrossValidation(tried[best], tried, errors, result._warned())
