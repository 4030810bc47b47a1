"""Choosing among rules by cross-validation."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, require_aligned, row_index
from ._columns import Columns, Table, structure
from ._fit import Fit
from ._rules import Calibrated, DaiPelckmans, Rule, compiled
from ._saved import Saved, public

_RULES = (Calibrated(), DaiPelckmans(1 / 8), DaiPelckmans(1 / 4), DaiPelckmans(1 / 2))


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


def _split(folds: Any, rows: int) -> tuple[list[int], Array | None]:
    """Return the folds' bounds in an order of the rows; None is their own order."""
    if isinstance(folds, int | np.integer):
        if not 2 <= folds <= rows:
            raise ValueError(f"folds is {folds}; it must be from 2 to the number of rows, {rows}")
        size, longer = divmod(rows, int(folds))
        return [k * size + min(k, longer) for k in range(folds + 1)], None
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
    groups: Iterable[Hashable] | None = None,
    tiers: Iterable[int] | None = None,
    threads: int | None = None,
) -> CrossValidation:
    """Choose among rules by their error on held-out rows, reading the rows once.

    Args:
        rules: By default `Calibrated()`, and `DaiPelckmans` with epsilon 1/8, 1/4 and 1/2.
        folds: A count of contiguous blocks, or a label for each row. Folds are in sorted order.

    The other arguments are those of `fit`. Errors of several outputs are averaged.
    """
    table = Table(A, y, weights)
    require_aligned(A=row_index(A), y=row_index(y), folds=row_index(folds))
    if rules is not None and not isinstance(rules, Iterable):
        raise TypeError(f"rules must be a list of rules, not {rules!r}")
    tried = _RULES if rules is None else tuple(rule or _RULES[0] for rule in rules)
    natives = [compiled(rule, table.names) for rule in tried]
    terms = structure(table.names, keep, groups, tiers)
    bounds, order = _split(folds, len(np.atleast_1d(table.arrays[0])))
    with table:
        best, errors, records, is_complex = _core.cross_validate(
            *table.arrays, natives, intercept, terms, bounds, order, threads
        )
    result = Fit(records, is_complex, table.names, table.output_names)
    return CrossValidation(tried[best], tried, errors, result._warned())
