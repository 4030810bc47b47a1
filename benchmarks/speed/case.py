"""The form of a benchmark, and the data that most of them share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, TypeAlias

import numpy as np

from ..designs import Array, correlated_rows

OURS, REFERENCE = "sparselse", "reference"
# Takes a case's data, does any set-up, and returns the call to time.
Entrant: TypeAlias = Callable[..., Callable[[], object]]


@dataclass
class Case:
    name: str
    data: Callable[[], tuple[Any, ...]]
    ours: Entrant
    peers: dict[str, Entrant]
    reference: Entrant | None = None
    calls: int = 1  # how many calls one timed run makes
    target: float | None = None

    def entrants(self) -> dict[str, Entrant]:
        slow = {REFERENCE: self.reference} if self.reference else {}
        return {OURS: self.ours, **self.peers, **slow}


@dataclass
class Section:
    """`target` bounds each case's ratio, and `mean` their geometric mean.

    The ratio is the fastest peer's time over ours. In a `cost` section it is ours over the
    longest peer's, and the targets are upper bounds.
    """

    key: str
    title: str
    cases: list[Case] = field(repr=False)
    target: float | None = None
    mean: float | None = None
    threads: int | None = 1
    cost: bool = False


def call(function: Callable[..., object], *fixed: Any, **options: Any) -> Entrant:
    return lambda *data: partial(function, *data, *fixed, **options)


@lru_cache(maxsize=2)
def problem(rows: int, n: int, rho: float = 0.0, outputs: int = 0) -> tuple[Array, Array]:
    """A third of the terms, but at most 12, are 2; the noise has unit variance."""
    rng = np.random.default_rng([rows, n])
    A, x = correlated_rows(rng, rows, n, rho), np.zeros(n)
    x[rng.choice(n, min((n + 2) // 3, 12), replace=False)] = 2
    noise = rng.standard_normal((outputs, rows) if outputs else rows)
    return A, np.ascontiguousarray((A @ x + noise).T)


def size(rows: int, n: int) -> str:
    return f"{rows:,} x {n}"


def drawn_shapes(seed: int, count: int) -> list[tuple[int, int]]:
    """Shapes whose widths and aspects are log-uniform, with at most 8 million entries."""
    rng = np.random.default_rng(seed)
    widths = np.exp(rng.uniform(np.log(4), np.log(300), count))
    rows = np.exp(rng.uniform(np.log(8 * widths), np.log(8e6 / widths)))
    return sorted(zip(rows.astype(int).tolist(), widths.astype(int).tolist(), strict=True))
