"""The median and 99th percentile of single calls: `python -m benchmarks.latency`."""

from collections.abc import Callable, Iterable
from time import perf_counter_ns
from typing import Any

import numpy as np

import sparselse as sl

from .designs import Array, fir_rows
from .speed.case import problem

STEPS = 20_000


def timed(method: Callable[..., object], calls: Iterable[tuple[Any, ...]]) -> Array:
    """Microseconds, which include one reading of the clock."""
    times = []
    for arguments in calls:
        start = perf_counter_ns()
        method(*arguments)
        times.append(perf_counter_ns() - start)
    return np.array(times) / 1000


def percentiles(method: Callable[..., object], calls: Iterable[tuple[Any, ...]]) -> str:
    times = timed(method, calls)
    return "{:.2f} / {:.2f}".format(*np.percentile(times[len(times) // 10 :], [50, 99]))


def tracker_latency() -> None:
    """From the first row on, and through a change of sign half way."""
    print("| Tracker.step, µs | mean | median | 99% | worst |\n|---|---|---|---|---|")
    for n in (8, 20, 64, 256, 1024):
        A, y = fir_rows(n, True, 5 * STEPS // (1 + n // 1000))
        y[len(y) // 2 :] *= -1
        out = np.empty(n)
        times = timed(
            sl.Tracker(n).step, [(a, value, out) for a, value in zip(A, y.tolist(), strict=True)]
        )
        cells = (times.mean(), *np.percentile(times, [50, 99, 100]))
        print(f"| n = {n} |", " | ".join(f"{cell:.3g}" for cell in cells), "|")


def main() -> None:
    tracker_latency()
    print()
    print("| µs, median / 99% | n = 8 | n = 20 | n = 50 |\n|---|---|---|---|")
    modes: list[tuple[str, str, bool, dict[str, Any]]] = [
        ("update", "growing", False, {}),
        ("step", "growing", False, {}),
        ("step", "forgetting 0.99", False, {"forgetting": 0.99}),
        ("step", "window of 500", False, {"window": 500}),
        ("step", "forgetting, coloured input", True, {"forgetting": 0.99}),
    ]
    for method, name, coloured, options in modes:
        cells = []
        for n in (8, 20, 50):
            out = (np.empty(n),) if method == "step" else ()
            calls = [(a, y, *out) for a, y in zip(*fir_rows(n, coloured, STEPS), strict=True)]
            cells.append(percentiles(getattr(sl.Stream(n, **options), method), calls))
        print(f"| `{method}`, {name} |", " | ".join(cells), "|")
    cells = []
    for rows, n in [(75, 8), (2000, 20), (10_000, 50)]:
        A, Y = problem(rows, n, outputs=50)
        calls = [(y, np.empty(n)) for y in Y.T.copy()]
        cells.append(percentiles(sl.Solver(A).solve, calls * 100))
    print("| `solve`, N = 75, 2,000, 10,000 |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
