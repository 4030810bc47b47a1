"""Solver, Stream and stacks. Every call gets fresh data."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import reference
from scipy.linalg import blas, lapack

import sparselse as sl

from ..designs import Array, fir_rows
from . import peers
from .case import Case, Entrant, Section, call, problem, size

SOLVES, STEPS = 32, 2048


def outputs(rows: int, n: int) -> tuple[Array, Array]:
    """Each has a support of its own."""
    A, rng = problem(rows, n)[0], np.random.default_rng(n)
    kept = rng.random((n, SOLVES)).argsort(0) < min((n + 2) // 3, 12)
    return A, A @ (2.0 * kept) + rng.standard_normal((rows, SOLVES))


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


def warm_up(n: int) -> int:
    return 8 * n + 64


def streaming(method: str, kind: Any = sl.Stream, **options: Any) -> Entrant:
    def entrant(A: Array, y: Array) -> Callable[[], object]:
        warm = kind(A.shape[1], **options)
        (head, rows), (start, values) = (np.split(x, [warm_up(A.shape[1])]) for x in (A, y))
        warm.update(head, start)
        out = np.empty(A.shape[1]) if method == "step" else None
        pairs = list(zip(rows, values.tolist(), strict=True))

        def run() -> None:
            # Rows seen twice would make their noise significant, so each run starts from a copy.
            function = getattr(copy.copy(warm), method)
            if method == "run":
                return function(rows, values)
            for a, value in pairs:
                function(a, value, out)

        return run

    return entrant


def rls_step(n: int) -> Callable[[Array, float], None]:
    """Recursive least squares on BLAS. It forgets nothing, which saves it a pass over P."""
    symv, syr, dot, axpy = blas.dsymv, blas.dsyr, blas.ddot, blas.daxpy
    P, x = np.asfortranarray(1e3 * np.eye(n)), np.zeros(n)

    def step(a: Array, value: float) -> None:
        gain = symv(1.0, P, a)
        share = 1 / (1 + dot(a, gain))
        axpy(gain, x, n, share * (value - dot(a, x)))
        syr(-share, gain, 0, 1, 0, n, P, 1)

    return step


def rls(A: Array, y: Array) -> Callable[[], None]:
    n = A.shape[1]
    return each_row(rls_step(n), A[warm_up(n) :], y[warm_up(n) :].tolist())


def block_qr(A: Array, y: Array) -> Callable[[], None]:
    """Rows wait in a buffer, which LAPACK folds in when it is full."""
    n = A.shape[1]
    T, buffer, count = np.eye(n + 1, order="F"), np.empty((64, n + 1), order="F"), 0

    def update(a: Array, value: float) -> None:
        nonlocal count
        buffer[count, :n], buffer[count, n] = a, value
        if (count := (count + 1) % 64) == 0:
            lapack.dtpqrt(0, min(n + 1, 8), T, buffer, 1, 1)

    return each_row(update, A[warm_up(n) :], y[warm_up(n) :].tolist())


def stack(count: int, rows: int, n: int) -> tuple[Array, Array]:
    A, y = problem(count * rows, n)
    return A.reshape(count, rows, n), y.reshape(count, rows)


def step_cases(
    method: str,
    name: str,
    targets: dict[int, float | None],
    coloured: bool = False,
    steps: int = STEPS,
    **options: Any,
) -> list[Case]:
    peer = {"blocked dtpqrt": block_qr} if method == "update" else {"RLS on BLAS": rls}
    ours = streaming(method, **options)
    return [
        Case(
            f"{method}, {name}, n = {n}",
            partial(fir_rows, n, coloured, warm_up(n) + steps),
            ours,
            peer,
            None,
            steps,
            target,
        )
        for n, target in targets.items()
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
    narrow: dict[int, float | None] = dict.fromkeys((8, 20, 50))
    steps = [
        *step_cases("step", "growing", {8: 2, 20: 2, 64: 1, 128: 0.33, 256: 0.33, 512: 0.33}),
        *step_cases("step", "forgetting", narrow, forgetting=0.99),
        *step_cases("step", "window", narrow, window=500),
        *step_cases("step", "coloured input", narrow, coloured=True, forgetting=0.99),
        *step_cases("run", "forgetting", narrow, forgetting=0.99),
        *step_cases("update", "growing", narrow),
        *step_cases("update", "window", narrow, window=500),
    ]
    tracking = [
        case
        for name in ("white input", "coloured input")
        for case in step_cases(
            "step",
            name,
            {8: 3, 20: 3, 64: 2, 256: 2},
            name != "white input",
            10 * STEPS,
            kind=sl.Tracker,
        )
    ]
    tracking += step_cases("run", "white input", narrow, steps=10 * STEPS, kind=sl.Tracker)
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
    stacks[0].target, stacks[1].target = 3, 2
    return [
        Section("solver", "Solver", solves + others),
        Section("stream", "Stream, for each row", steps),
        Section("tracker", "Tracker, for each row", tracking),
        Section("stacks", "stacks of problems", stacks),
    ]
