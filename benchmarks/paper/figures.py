"""Figures 1 to 5 and Table 1. Each function draws on `ax`, and returns its numbers as a table."""

import timeit
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from numpy.random import Generator
from tqdm import tqdm

import sparselse as sl
from sparselse import plot

from ..designs import Array, Design, experiment_1, experiment_2
from . import rivals
from .rivals import DEFAULT, METHODS, ORACLE, PAPER

SIZES = {
    experiment_1: (20, 30, 40, 50, 60, 75, 100),
    experiment_2: (50, 75, 100, 150, 200, 300, 400, 500),
}
STYLES = {
    ORACLE: {"color": "black", "linestyle": "--", "zorder": 4},
    PAPER: {"color": "tab:red", "marker": "o", "linewidth": 2},
    DEFAULT: {"color": "tab:blue", "marker": "s", "linewidth": 2},
}
COLOURS = ["tab:gray", "tab:orange", "tab:green", "tab:purple", "tab:brown", "tab:olive"]


def table(corner: str, columns: Iterable[object], rows: dict[str, Sequence[object]]) -> str:
    def line(first: str, cells: Iterable[object]) -> str:
        texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
        return f"| {first} | {' | '.join(texts)} |"

    head = line(corner, columns)
    return "\n".join([head, "|" + "---|" * (head.count("|") - 1), *map(line, rows, rows.values())])


def curves(ax: Axes, sizes: Sequence[int], rows: dict[str, list[float]], ylabel: str) -> str:
    colours = iter(COLOURS)
    for name, values in rows.items():
        ax.plot(sizes, values, label=name, **(STYLES.get(name) or {"color": next(colours)}))
    ax.set(xlabel="N", ylabel=ylabel)
    ax.legend(fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
    return table("N", sizes, rows)


def solution_path(ax: Axes, rng: Generator, trials: int) -> str:
    A = np.linalg.qr(rng.standard_normal((20, 4)))[0]
    path = sl.path(A, A @ [2, 0.5, -1, -1.5])
    plot.path(path, ax)
    return table("threshold", path.thresholds, {"terms kept": np.count_nonzero(path.coef, 1)})


def errors(design: Design, ax: Axes, rng: Generator, trials: int) -> str:
    rows: dict[str, list[float]] = {name: [] for name in (*METHODS, ORACLE)}
    for size in tqdm(SIZES[design], design.__name__, leave=False):
        problems = [design(rng, size) for _ in range(trials)]
        for name, values in rows.items():
            found = (
                (rivals.lse_on(A, y, x != 0) if name == ORACLE else METHODS[name](A, y)) - x
                for A, y, x in problems
            )
            values.append(float(np.mean([error @ error for error in found])))
    ax.set_yscale("log")
    return curves(ax, SIZES[design], rows, "mean squared error")


def exact_supports(ax: Axes, rng: Generator, trials: int) -> str:
    sizes = (10, 15, 20, 30, 50, 75, 100, 200, 500, 1000)
    rules = {
        f"ε = {p}/{q}": sl.DaiPelckmans(p / q) for p, q in [(1, 8), (1, 4), (1, 3), (1, 2), (3, 4)]
    }
    rows: dict[str, list[float]] = {name: [] for name in (*rules, DEFAULT)}
    for size in tqdm(sizes, "exact supports", leave=False):
        A, y, x = map(
            np.array, zip(*(experiment_1(rng, size) for _ in range(5 * trials)), strict=True)
        )
        for name, values in rows.items():
            values.append((sl.fit(A, y, rules.get(name)).support == (x != 0)).all(axis=1).mean())
    ax.set_xscale("log")
    return curves(ax, sizes, rows, "share of exact supports")


def _held_out_error(A: Array, y: Array, gamma: float) -> float:
    total = 0.0
    for out in np.array_split(np.arange(len(y)), 5):
        x = rivals.adalasso(np.delete(A, out, 0), np.delete(y, out), gamma)
        total += np.mean((y[out] - A[out] @ x) ** 2)
    return total


def _tuned_errors(rng: Generator, size: int) -> list[float]:
    A, y, _ = experiment_1(rng, size)
    rule = sl.cross_validate(A, y, [sl.DaiPelckmans(e) for e in (1 / 8, 1 / 4, 1 / 2)]).rule
    gamma = min((0.5, 1, 2), key=partial(_held_out_error, A, y))
    A, y, x = experiment_1(rng, size)
    found = (sl.fit(A, y, rule).coef, rivals.adalasso(A, y, gamma), sl.fit(A, y).coef)
    return [np.sum((estimate - x) ** 2) for estimate in found]


def cross_validated(ax: Axes, rng: Generator, trials: int) -> str:
    sizes, rows = (20, 50, 100, 200, 300, 500), {}
    found = np.array([
        [_tuned_errors(rng, size) for _ in range(trials)]
        for size in tqdm(sizes, "cross-validation", leave=False)
    ])  # fmt: skip
    colours = {PAPER: "tab:red", "ADALASSO": "tab:green", DEFAULT: "tab:blue"}
    for k, (name, colour) in enumerate(colours.items()):
        ax.boxplot(
            found[..., k].T, positions=4 * np.arange(6) + k, widths=0.8, patch_artist=True,
            label=name, boxprops={"facecolor": colour}, medianprops={"color": "black"},
            flierprops={"markersize": 2},
        )  # fmt: skip
        rows[f"{name}, median"] = np.median(found[..., k], axis=1)
        rows[f"{name}, mean"] = np.mean(found[..., k], axis=1)
    ax.set_xticks(4 * np.arange(6) + 1, map(str, sizes))
    ax.set(xlabel="N", ylabel="squared error", yscale="log")
    ax.legend(fontsize="small")
    return table("N", sizes, rows)


def times(rng: Generator, trials: int) -> str:
    A, y, _ = experiment_1(rng, 75)
    rows = {}
    for name, method in METHODS.items():
        best = min(timeit.repeat(partial(method, A, y), number=3, repeat=trials)) / 3
        rows[name] = [rivals.STEPS[name], f"{best * 1e6:.1f}"]
    return table("method", ["steps", "µs at 75 x 8"], rows)


FIGURES = {
    "The solution path": solution_path,
    "Experiment 1: error": partial(errors, experiment_1),
    "Experiment 1: exact supports": exact_supports,
    "Experiment 1: tuned by cross-validation": cross_validated,
    "Experiment 2: error": partial(errors, experiment_2),
}
