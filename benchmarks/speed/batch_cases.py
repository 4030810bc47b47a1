"""fit, path and cross_validate."""

from collections.abc import Callable
from functools import partial
from typing import Any

import abess
import fastcan
import numpy as np
import pandas as pd
import polars as pl
import pysindy
import reference
import statsmodels.api as sm
from sklearn.linear_model import LassoLarsIC, OrthogonalMatchingPursuit

import sparselse as sl

from ..designs import Array
from . import peers
from .case import Case, Entrant, Section, call, drawn_shapes, problem, size

SHAPES = [
    (75, 8), (500, 10), (2000, 20), (10_000, 50), (10**6, 10), (200_000, 32), (100_000, 100),
    (20_000, 300),
]  # fmt: skip
SMALL_AND_LARGE = [(75, 8), (2000, 20), (500_000, 12), (30_000, 70)]
FIT = call(sl.fit, threads=1)
NORMAL = {"normal equations": call(peers.normal_equations)}


def on(prepare: Callable[[Array], Any], entrant: Entrant) -> Entrant:
    return lambda A, y: entrant(prepare(A), y)


def shaped(shapes: list[tuple[int, int]], *entrants: Any, suffix: str = "") -> list[Case]:
    return [Case(size(*shape) + suffix, partial(problem, *shape), *entrants) for shape in shapes]


def fortran(rows: int, n: int) -> tuple[Array, Array]:
    A, y = problem(rows, n)
    return np.asfortranarray(A), y


def conditioned(rows: int, n: int, condition: float) -> tuple[Array, Array]:
    """The last column is nearly the one before it."""
    A, y = problem(rows, n)
    return np.c_[A[:, :-1], A[:, -2] + 2 / condition * A[:, -1]], y


def selectors() -> dict[str, Entrant]:
    """Those that need the number of terms are told it."""

    def fitted(make: Callable[[int], Any]) -> Entrant:
        return lambda A, y: partial(make(min((A.shape[1] + 2) // 3, 12)).fit, A, y)

    return {
        "OMP": fitted(lambda k: OrthogonalMatchingPursuit(n_nonzero_coefs=k, fit_intercept=False)),
        "LassoLarsIC": fitted(lambda k: LassoLarsIC("bic", fit_intercept=False, noise_variance=1)),
        "STLSQ": fitted(lambda k: pysindy.STLSQ(peers.CUT, alpha=0, unbias=False)),
        "abess": fitted(lambda k: abess.LinearRegression(support_size=[k], fit_intercept=False)),
        "fastcan": fitted(lambda k: fastcan.FastCan(k, verbose=0)),
    }


def input_cases() -> list[Case]:
    variants: dict[str, Entrant] = {
        "Fortran": on(np.asfortranarray, FIT),
        "float32": on(lambda A: A.astype(np.float32), FIT),
        "int16": on(lambda A: (1000 * A).astype(np.int16), FIT),
        "int64": on(lambda A: (1000 * A).astype(np.int64), FIT),
        "weights": lambda A, y: partial(sl.fit, A, y, weights=np.full(len(y), 2.0), threads=1),
        "intercept": call(sl.fit, intercept=True, threads=1),
    }
    return [
        case
        for shape in [*SMALL_AND_LARGE, (2 * 10**6, 4)]
        for name, entrant in variants.items()
        for case in shaped([shape], entrant, {"plain": FIT}, suffix=f", {name}")
    ]


def option_cases(rows: int, n: int) -> list[Case]:
    def case(
        name: str, ours: Entrant, peer: Entrant = NORMAL["normal equations"], **kind: Any
    ) -> Case:
        data = partial(problem, rows, n, **kind)
        return Case(f"{size(rows, n)}, {name}", data, ours, {"normal equations": peer})

    def framed(library: Any) -> Case:
        def frame(A: Array) -> Any:
            return library.DataFrame({f"c{j}": A[:, j] for j in range(n)})

        peer = call(lambda A, y: peers.normal_equations(A.to_numpy(), y))
        return case(library.__name__, on(frame, FIT), on(frame, peer))

    def strided(A: Array) -> Array:
        return np.repeat(A, 2, axis=1)[:, ::2]

    def rotated(A: Array) -> Array:
        return A + 1j * A[::-1]

    options: dict[str, dict[str, Any]] = {
        "DaiPelckmans": {"rule": sl.DaiPelckmans()},
        "Threshold": {"rule": sl.Threshold(peers.CUT)},
        "Largest": {"rule": sl.Largest(3)},
        "Support": {"rule": sl.Support([0, 1, 4])},
        "forgetting": {"forgetting": 1 - 1 / rows},
        "keep": {"keep": [0]},
        "groups": {"groups": np.arange(n) // 4},
        "tiers": {"tiers": np.arange(n) % 2},
        "noise='ar'": {"noise": "ar"},
    }
    complex_peer = call(lambda A, y: peers.from_gram((H := A.conj().T).dot(A), H.dot(y)))
    return [
        *(case(name, call(sl.fit, threads=1, **given)) for name, given in options.items()),
        case("correlation 0.99", FIT, rho=0.99),
        case("8 outputs", FIT, call(peers.normal_equations_by_output), outputs=8),
        case("strided", on(strided, FIT), on(strided, call(peers.normal_equations))),
        case("complex", on(rotated, FIT), on(rotated, complex_peer)),
        framed(pd),
        framed(pl),
    ]


def check_cases() -> list[Case]:
    white = {"white": call(sl.fit, noise="white", threads=1)}
    return shaped([(20, 4), (1000, 2), (1000, 130), *SHAPES], FIT, white)


def robust_cases() -> list[Case]:
    def spoiled(rows: int, n: int) -> tuple[Array, Array]:
        A, y = problem(rows, n)
        return A, y + 20 * (np.arange(rows) % 20 == 0)

    ours, peer = call(sl.fit, robust=True, threads=1), call(lambda A, y: sm.RLM(y, A).fit())
    shapes = [(75, 8), (500, 20), (100_000, 12), (10_000, 70)]
    return [Case(size(*shape), partial(spoiled, *shape), ours, {"RLM": peer}) for shape in shapes]


def unequal_cases() -> list[Case]:
    peer = call(lambda A, y: sm.OLS(y, A).fit(cov_type="HC3").bse)
    return shaped(SMALL_AND_LARGE, call(sl.fit, noise="unequal", threads=1), {"HC3": peer})


def stability_cases() -> list[Case]:
    peer = {"normal equations": call(peers.bootstrap)}
    return shaped(
        [(75, 8), (2000, 20), (50_000, 12), (5000, 70)], call(sl.stability, threads=1), peer
    )


def limit_cases() -> list[Case]:
    """The peak is that of a matrix product of 2 N n^2 operations in cache-sized parts."""

    def flops(A: Array, y: Array) -> Callable[[], object]:
        B, C = np.ones((2, 96, 96))
        repeats = max(1, round(A.size * A.shape[1] / 96**3))
        return lambda: [B.dot(B, C) for _ in range(repeats)]

    bounds = {"reading A": lambda A, y: partial(np.dot, A.ravel(), A.ravel()), "peak flops": flops}
    return shaped([(2 * 10**6, 4), *SHAPES[4:]], FIT, bounds)


def sections(seed: int) -> list[Section]:
    drawn = drawn_shapes(seed, 5)
    both_orders = [(40, 5), *SHAPES[:4], (2 * 10**6, 4), *SHAPES[4:7], (15_000, 300), *drawn]
    rivals = shaped([*SHAPES[:4], (200_000, 32), (5000, 300)], FIT, selectors())
    rivals[0].target = 50
    twenty = [sl.Calibrated(10.0**-k) for k in range(1, 11)]
    twenty += [sl.DaiPelckmans(k / 12) for k in range(1, 11)]
    big, single = partial(problem, 100_000, 50), {"fit": FIT}
    fewer = {"a tenth": lambda A, y: FIT(A[: len(A) // 10], y[: len(A) // 10])}
    paper = {"DaiPelckmans": call(sl.fit, sl.DaiPelckmans(), threads=1)}
    return [
        Section(
            "lapack",
            "fit against the best LAPACK QR route",
            shaped(SHAPES + drawn, FIT, {"LAPACK QR": peers.best_lapack_qr}, call(reference.fit)),
            3,
            4.5,
        ),
        Section(
            "lstsq",
            "fit against NumPy's lstsq twice",
            shaped(SHAPES, FIT, {"lstsq twice": call(peers.lstsq_twice)}),
            mean=10,
        ),
        Section(
            "normal",
            "fit against normal equations, all cores",
            shaped(both_orders, call(sl.fit), NORMAL)
            + [
                Case(size(*s) + ", Fortran", partial(fortran, *s), call(sl.fit), NORMAL)
                for s in both_orders
            ],
            2,
            3,
            threads=None,
        ),
        Section(
            "conditioning",
            "fit on well- and ill-conditioned columns against the best LAPACK QR route",
            [
                Case(
                    f"{size(*s)}, condition {condition:g}",
                    partial(conditioned, *s, condition),
                    FIT,
                    {"LAPACK QR": peers.best_lapack_qr},
                )
                for s in [(2000, 20), (10_000, 50), (200_000, 32), (15_000, 300)]
                for condition in (10, 1e6)
            ],
        ),
        Section(
            "threads",
            "two threads against one",
            shaped(SHAPES[4:], call(sl.fit, threads=2), {"one thread": FIT}),
            1.7,
        ),
        Section("selectors", "fit against other selection libraries", rivals, 1.5),
        Section(
            "options",
            "fit with each rule, option and container",
            [case for shape in SMALL_AND_LARGE for case in option_cases(*shape)],
        ),
        Section("inputs", "cost over plain C-ordered float64", input_cases(), 1.3, cost=True),
        Section("limit", "cost over the machine's limit", limit_cases(), 1 / 0.65, cost=True),
        Section(
            "search",
            "cost of the search over DaiPelckmans",
            [
                Case(size(10 * n, n), partial(problem, 10 * n, n, 0.998), FIT, paper)
                for n in (100, 300)
            ],
            3,
            cost=True,
        ),
        Section(
            "rows",
            "cost of 10 times the rows",
            shaped([(10**7, 10), (2 * 10**6, 50)], FIT, fewer),
            12,
            cost=True,
        ),
        Section(
            "check",
            "cost of checking the noise, over taking it to be white",
            check_cases(),
            1.1,
            cost=True,
        ),
        Section("robust", "robust fit against statsmodels' RLM", robust_cases(), 20),
        Section(
            "unequal", "standard errors for unequal noise against statsmodels' HC3", unequal_cases()
        ),
        Section("stability", "200 resamples against normal equations on each", stability_cases()),
        Section(
            "paths",
            "cost over one fit, 100,000 x 50",
            [
                Case("path", big, call(sl.path, threads=1), single, target=1.2),
                Case(
                    "5 folds, 20 rules",
                    big,
                    call(sl.cross_validate, twenty, threads=1),
                    single,
                    target=1.5,
                ),
            ],
            cost=True,
        ),
    ]
