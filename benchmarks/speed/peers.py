"""What a careful user would write in NumPy and SciPy. Each reuses its factor for the refit.

They get a fixed threshold that suits the benchmark's data, so they compute no standard errors.
"""

import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg import lapack

from ..designs import Array

CUT = 0.5


def lstsq_twice(A: Array, y: Array) -> Array:
    kept = abs(np.linalg.lstsq(A, y)[0]) > CUT
    x = np.zeros(A.shape[1])
    x[kept] = np.linalg.lstsq(A[:, kept], y)[0]
    return x


def from_gram(G: Array, b: Array) -> Array:
    posv = lapack.zposv if G.dtype.kind == "c" else lapack.dposv
    kept = (abs(posv(G, b)[1]) > CUT).nonzero()[0]
    x = np.zeros(len(b), b.dtype)
    if len(kept):
        x[kept] = posv(G.take(kept, 0).take(kept, 1), b.take(kept))[1]
    return x


def normal_equations(A: Array, y: Array) -> Array:
    return from_gram(A.T.dot(A), y.dot(A))


def bootstrap(A: Array, y: Array) -> Array:
    rng, kept = np.random.default_rng(0), np.zeros(A.shape[1])
    for _ in range(200):
        weighted = A.T * rng.standard_exponential(len(y))
        kept += from_gram(weighted.dot(A), weighted.dot(y)) != 0
    return kept / 200


def normal_equations_by_output(A: Array, Y: Array) -> list[Array]:
    G = A.T.dot(A)
    return [from_gram(G, b) for b in Y.T.dot(A)]


def batched_normal_equations(A: Array, y: Array) -> Array:
    At = A.swapaxes(1, 2)
    G, b = At @ A, At @ y[..., None]
    kept = abs(np.linalg.solve(G, b)) > CUT
    return np.linalg.solve(np.where(kept & kept.swapaxes(1, 2), G, np.eye(A.shape[2])), b * kept)


def _from_triangle(T: Array) -> Array:
    n = T.shape[1] - 1
    R, z = T[:n, :n], T[:n, n]
    kept = (abs(lapack.dtrtrs(R, z)[0]) > CUT).nonzero()[0]
    x = np.zeros(n)
    x[kept] = lapack.dgels(R[:, kept] * (np.arange(n)[:, None] <= kept), z)[1][: len(kept)]
    return x


def _whole_qr(A: Array, y: Array, work: Array, panel: int) -> Array:
    work[:, :-1], work[:, -1] = A, y
    if panel:
        return _from_triangle(lapack.dgeqrt(panel, work, overwrite_a=True)[0])
    return _from_triangle(lapack.dgeqrf(work, overwrite_a=True)[0])


def _blocked_qr(A: Array, y: Array, work: Array, panel: int) -> Array:
    T = np.zeros((work.shape[1],) * 2, order="F")
    for first in range(0, len(A), len(work)):
        rows = slice(first, first + len(work))
        block = work[: len(y[rows])]
        block[:, :-1], block[:, -1] = A[rows], y[rows]
        T = lapack.dtpqrt(0, panel, T, block, overwrite_a=True, overwrite_b=True)[0]
    return _from_triangle(T)


def best_lapack_qr(A: Array, y: Array) -> Callable[[], Array]:
    """Try dgeqrf, dgeqrt and blocked dtpqrt with several sizes, and return the fastest."""
    rows, width = len(A), A.shape[1] + 1
    panels = sorted({min(panel, width) for panel in (4, 8, 16, 32)})
    whole = np.empty((rows, width), order="F")
    routes = [partial(_whole_qr, A, y, whole, panel) for panel in (0, *panels[-2:])]
    for height in (256, 1024, 4096):
        if height < rows:
            work = np.empty((height, width), order="F")
            routes += [partial(_blocked_qr, A, y, work, panel) for panel in panels]
    repeat = max(2, min(200, 2_000_000 // A.size))
    return min(routes, key=lambda route: min(timeit.repeat(route, number=1, repeat=repeat)))


class CachedSolver:
    """Keeps Q, the inverse of R, and a pseudo-inverse for each support."""

    def __init__(self, A: Array) -> None:
        Q, self.R = np.linalg.qr(A)
        self.Qt, self.inverse = np.ascontiguousarray(Q.T), np.linalg.inv(self.R)
        self.refits: dict[bytes, Array] = {}
        # It selects as the default rule's first step does, since y's noise is not known.
        self.limit = 4.5 * np.linalg.norm(self.inverse, axis=1) / np.sqrt(len(A) - A.shape[1])

    def solve(self, y: Array, out: Array) -> Array:
        z = self.Qt.dot(y)
        kept = abs(self.inverse.dot(z)) > self.limit * (y.dot(y) - z.dot(z)) ** 0.5
        refit = self.refits.get(kept.tobytes())
        if refit is None:
            refit = self.refits[kept.tobytes()] = np.linalg.pinv(self.R * kept)
        return refit.dot(z, out)
