"""Solver, Stream and stacks. Every call gets fresh data."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import padasip
import reference
from scipy.linalg import lapack

import sparselse as sl

from ..designs import Array, fir_rows
from . import peers
from .case import Case, Entrant, Section, call, problem, size

SOLVES, STEPS, WARM = 32, 2048, 128


def outputs(rows: int, n: int) -> tuple[Array, Array]:
    return problem(rows, n, outputs=SOLVES)


def solving(make: Callable[[Array], Any]) -> Entrant:
    def entrant(A: Array, Y: Array) -> Callable[[], None]:
        solve, out, columns = make(A).solve, np.empty(A.shape[1]), list(Y.T.copy())

        def run() -> None:
            for y in columns:
                solve(y, out)

        return run

    return entrant


def from_scratch(A: Array, Y: Array) -> Callable[[], object]:
    return lambda: [reference.fit(A, y) for y in Y.T]


def each_row(function: Callable[[Any, Any], object], first: Any, second: Any) -> Callable[[], None]:
    pairs = list(zip(first, second, strict=True))

    def run() -> None:
        for a, b in pairs:
            function(a, b)

    return run


def streaming(method: str, **options: Any) -> Entrant:
    def entrant(A: Array, y: Array) -> Callable[[], object]:
        stream = sl.Stream(A.shape[1], **options)
        warm, A, y = (A[:WARM], y[:WARM]), A[WARM:], y[WARM:]
        feed = each_row(getattr(stream, method), A, y.tolist())

        def run() -> None:
            # Rows seen twice would make their noise significant, so each run starts anew.
            stream.reset()
            stream.update(*warm)
            stream.run(A, y) if method == "run" else feed()

        return run

    return entrant


def rls(A: Array, y: Array) -> Callable[[], None]:
    adapt = padasip.filters.FilterRLS(A.shape[1], mu=0.99, w="zeros").adapt
    return each_row(adapt, y[WARM:].tolist(), A[WARM:])


def row_qr(A: Array, y: Array) -> Callable[[], None]:
    T = np.eye(A.shape[1] + 1, order="F")
    rows, fold, panel = list(np.c_[A, y][WARM:, None, :]), lapack.dtpqrt, min(len(T), 8)

    def run() -> None:
        for row in rows:
            fold(0, panel, T, row, 1)

    return run


def stack(count: int, rows: int, n: int) -> tuple[Array, Array]:
    A, y = problem(count * rows, n)
    return A.reshape(count, rows, n), y.reshape(count, rows)


def step_cases(
    method: str, name: str, targets: tuple[float | None, ...] = (None,) * 3, coloured: bool = False,
    **options: Any,
) -> list[Case]:  # fmt: skip
    peer = {"dtpqrt": row_qr} if method == "update" else {"padasip RLS": rls}
    ours = streaming(method, **options)
    return [
        Case(
            f"{method}, {name}, n = {n}",
            partial(fir_rows, n, coloured, WARM + STEPS),
            ours,
            peer,
            None,
            STEPS,
            target,
        )
        for n, target in zip((8, 20, 50), targets, strict=True)
    ]


def sections(seed: int) -> list[Section]:
    shapes = {(75, 8): 4, (500, 10): 2.5, (2000, 20): 1.2, (10_000, 50): 1}
    cached = {"cached NumPy": solving(peers.CachedSolver)}
    solves = [
        Case(
            size(*shape),
            partial(outputs, *shape),
            solving(sl.Solver),
            cached,
            from_scratch,
            SOLVES,
            target,
        )
        for shape, target in shapes.items()
    ]
    matrix = {"normal equations": call(peers.normal_equations_by_output)}
    others = [
        case
        for shape in [(75, 8), (10_000, 50)]
        for case in (
            Case(
                f"set-up, {size(*shape)}",
                partial(problem, *shape),
                lambda A, y: partial(sl.Solver, A),
                {"cached NumPy": lambda A, y: partial(peers.CachedSolver, A)},
            ),
            Case(
                f"{SOLVES} outputs, {size(*shape)}",
                partial(outputs, *shape),
                lambda A, Y: partial(sl.Solver(A).solve, Y),
                matrix,
            ),
        )
    ]
    steps = [
        *step_cases("step", "growing", (8, 3, 1.5)),
        *step_cases("step", "forgetting", (8, 3, 1.5), forgetting=0.99),
        *step_cases("step", "window", window=500),
        *step_cases("step", "coloured input", coloured=True, forgetting=0.99),
        *step_cases("run", "forgetting", forgetting=0.99),
        *step_cases("update", "growing", (5, 5, 5)),
        *step_cases("update", "window", window=500),
    ]
    batched = {"batched normal equations": call(peers.batched_normal_equations)}
    stacks = [
        Case(
            f"{count:,} of {size(*shape)}",
            partial(stack, count, *shape),
            call(sl.fit, threads=1),
            batched,
        )
        for count, *shape in [(10_000, 75, 8), (50_000, 20, 4), (500, 1000, 24)]
    ]
    stacks[0].target = 2
    return [
        Section("solver", "Solver", solves + others),
        Section("stream", "Stream, for each row", steps),
        Section("stacks", "stacks of problems", stacks),
    ]
