"""How stable a selection is."""

from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array
from ._batch import Noise
from ._columns import Columns, Groups, Tiers, structure
from ._labels import Names
from ._rules import Rule, compiled
from ._saved import Saved, public, require
from ._table import Table


@public("sparselse")
@dataclass(frozen=True, eq=False)
class Stability(Saved):
    """The outcome of `stability`.

    Attributes:
        frequency: The share of resamples that keep each column: (n,), or (m, n) for m outputs.
        resamples: Their number.
        names: The column names, if the data had any.
    """

    frequency: Array
    resamples: int
    names: Names

    def _load(self, state: dict[str, Any]) -> None:
        super()._load(state)
        require(((self.frequency >= 0) & (self.frequency <= 1)).all(), "it is out of range")


def stability(
    A: ArrayLike,
    y: ArrayLike,
    rule: Rule | None = None,
    *,
    resamples: int = 200,
    seed: int = 0,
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
) -> Stability:
    """Select again on bootstrap resamples, and count how often each column is kept.

    The rows are those that `fit` ends with: whitened if their noise is coloured, and without any
    outliers. Many rows are read only twice, and resampled in 100 blocks.

    Args:
        resamples: How many to draw.
        seed: Of the draws. The result does not depend on `threads`.

    The other arguments are those of `fit`.
    """
    table = Table(A, y, weights, intercept)
    native = compiled(rule, table.names)
    terms = structure(table.names, keep, groups, tiers, table.origin)
    with table:
        frequency = _core.stability(
            *table.arrays,
            native,
            intercept,
            forgetting,
            terms,
            noise,
            robust,
            missing,
            threads,
            resamples,
            seed,
        )
    return Stability(frequency, resamples, table.names)
