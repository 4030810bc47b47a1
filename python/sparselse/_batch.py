"""The estimate from all rows at once."""

from typing import Literal, TypeAlias

from numpy import ndarray
from numpy.typing import ArrayLike

from . import _core
from ._columns import Columns, Groups, Tiers, structure
from ._fit import Fit
from ._rules import Rule, compiled
from ._table import Table

Noise: TypeAlias = Literal["auto", "white", "ar", "unequal"]

_NONE = ()
_blank = object.__new__


def fit(
    A: ArrayLike,
    y: ArrayLike,
    rule: Rule | None = None,
    *,
    intercept: bool = False,
    weights: ArrayLike | None = None,
    forgetting: float = 1.0,
    keep: Columns = (),
    groups: Groups = None,
    tiers: Tiers = None,
    noise: Noise = "auto",
    robust: bool = False,
    missing: Literal["raise", "drop"] = "raise",
    threads: int | None = None,
) -> Fit:
    """Estimate a sparse x in y = A x + noise: least squares, a threshold, least squares again.

    Args:
        A: (N, n), or a stack (B, N, n) of independent problems. Real or complex.
        y: (N,), or (N, m) for m outputs with a support each; (B, N) or (B, N, m) for a stack.
        rule: How the support is chosen; by default `Calibrated()`.
        intercept: Whether to fit a constant, which is never thresholded.
        weights: The inverse variance of each row: a number, (N,), or (B, N) for a stack. Rows of
            weight 0 may hold anything.
        forgetting: The weight of a row relative to the next one, in (0, 1].
        keep: Columns that always stay, by number or name, or as a boolean mask.
        groups: A label for each column. A group stays or goes whole.
        tiers: An integer for each column. The default rule selects among the lowest first.
        noise: "ar" fits an autoregression to the noise of time-ordered rows, and whitens them.
            "unequal" gives standard errors that allow for any variances (HC3). "auto" checks the
            residuals and chooses, under `Calibrated` with no `noise_std`; else it is "white".
        robust: Whether to find outlying rows, and leave them out. `Fit.outliers` lists them.
        missing: "drop" gives weight 0 to each row that has a NaN, masked or null entry.
        threads: The most threads to use; by default the CPU affinity, within `OMP_NUM_THREADS`.
            Small fits start none. The result does not depend on it.

    Warns:
        RankWarning: If a column depends on earlier ones.
        OutlierWarning: If the check finds that a few rows carry the residuals.
    """
    # Plain arrays skip the conversions, which would cost more than a small fit does.
    if type(A) is ndarray and A.dtype.names is None:
        native = None if rule is None else compiled(rule, None)
        single = keep is _NONE and groups is None and tiers is None
        terms = None if single else structure(None, keep, groups, tiers)
        found = _core.fit(
            A,
            y,
            weights,
            native,
            intercept,
            forgetting,
            terms,
            noise,
            robust,
            missing,
            False,
            threads,
        )
        if found:
            result = _blank(Fit)  # calling __init__ would add a tenth to a small fit
            result._records, result._pool, result._complex, warns = found
            result.names = result.output_names = None
            result._stacked = A.ndim == 3
            return result._warned() if warns else result

    table = Table(A, y, weights, intercept)
    native = compiled(rule, table.names)
    terms = structure(table.names, keep, groups, tiers, table.origin)
    with table:
        found = _core.fit(
            *table.arrays,
            native,
            intercept,
            forgetting,
            terms,
            noise,
            robust,
            missing,
            True,
            threads,
        )
    assert found
    result = Fit(*found[:3], table.names, table.output_names, table.arrays[0].ndim == 3)
    return result._warned() if found[3] else result
