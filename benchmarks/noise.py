"""Selection and intervals under noise that is not white: `python -m benchmarks.noise`.

Every design has 500 rows and 20 columns, of which 3 matter.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator
from scipy import signal

import sparselse as sl

from .designs import Array, Problem, sparse
from .selectors import SELECTORS, Selector

Design: TypeAlias = Callable[[Generator], Problem]

ROWS, COLUMNS = 500, 20
X = sparse(COLUMNS, {0: 1, 3: -1, 7: 0.7})


def red(rng: Generator, pole: float, *columns: int) -> Array:
    """AR(1) series of unit variance; for the pole 1, random walks of unit steps."""
    if pole == 1:
        return rng.standard_normal((ROWS, *columns)).cumsum(axis=0)
    white = rng.standard_normal((ROWS + 100, *columns))
    return signal.lfilter([np.sqrt(1 - pole**2)], [1, -pole], white, axis=0)[100:]


def coloured(column_pole: float, noise_pole: float, rng: Generator) -> Problem:
    A = red(rng, column_pole, COLUMNS)
    return A, A @ X + red(rng, noise_pole), X


def with_noise(noise: Callable[[Generator, Array], Array], rng: Generator) -> Problem:
    A = rng.standard_normal((ROWS, COLUMNS))
    return A, A @ X + noise(rng, A), X


white = partial(coloured, 0, 0)
heavy_tails = partial(with_noise, lambda rng, A: rng.standard_t(3, ROWS))
growing = partial(with_noise, lambda rng, A: np.exp(A[:, 0] / 2) * rng.standard_normal(ROWS))
multiplicative = partial(with_noise, lambda rng, A: 0.3 * (A @ X) * rng.standard_normal(ROWS))


def sorted_rows(blur: float, rng: Generator) -> Problem:
    A, y, x = white(rng)
    order = np.argsort(y + blur * rng.standard_normal(ROWS))
    return A[order], y[order], x


def dummies(rng: Generator) -> Problem:
    A = np.zeros((ROWS, COLUMNS))
    A[rng.permutation(ROWS)[: 3 * COLUMNS], np.arange(3 * COLUMNS) // 3] = 1
    A[:, X != 0] = rng.standard_normal((ROWS, 3))
    return A, A @ X + (rng.lognormal(size=ROWS) - np.exp(0.5)) / np.sqrt(np.e**2 - np.e), X


def outliers(rng: Generator) -> Problem:
    A, y, x = white(rng)
    y[rng.choice(ROWS, ROWS // 20, replace=False)] += 20 * rng.choice([-1, 1], ROWS // 20)
    return A, y, x


def far_rows(rng: Generator) -> Problem:
    A, y, x = white(rng)
    A[rng.choice(ROWS, ROWS // 100, replace=False)] *= 10
    return A, y, x


def typo(rng: Generator) -> Problem:
    A, y, x = white(rng)
    A[rng.integers(ROWS), rng.choice(np.flatnonzero(X))] = 1000
    return A, y, x


COLOURED: dict[str, Design] = {
    "AR(0.9) columns, AR(0.5) noise": partial(coloured, 0.9, 0.5),
    "AR(0.9) columns, AR(0.9) noise": partial(coloured, 0.9, 0.9),
    "random walks on random walks": partial(coloured, 1, 1),
}
HARMLESS: dict[str, Design] = {
    "rows sorted by y": partial(sorted_rows, 0),
    "rows sorted by a noisy copy of y": partial(sorted_rows, 1),
    "white noise": white,
    "t₃ noise": heavy_tails,
}
UNEQUAL: dict[str, Design] = {
    "variance growing with a column": growing,
    "multiplicative noise": multiplicative,
}
RARE: dict[str, Design] = {"dummies of three rows, lognormal noise": dummies}
SPOILED: dict[str, Design] = {
    "5% outliers at 20 deviations": outliers,
    "1% of the rows of A times 10": far_rows,
    "one typo in A": typo,
}


def problems(design: Design, trials: int) -> Iterator[Problem]:
    rng = np.random.default_rng(0)
    return (design(rng) for _ in range(trials))


def quietly(A: Array, y: Array, **options: Any) -> sl.Fit:
    with warnings.catch_warnings(action="ignore", category=sl.OutlierWarning):
        return sl.fit(A, y, **options)


def ours(**options: Any) -> Selector:
    return lambda A, y: quietly(A, y, **options).support


def exact_share(design: Design, select: Selector, trials: int) -> float:
    return float(
        np.mean([(select(A, y) == (x != 0)).all() for A, y, x in problems(design, trials)])
    )


def stderr_coverage(design: Design, trials: int, **options: Any) -> Array:
    """How often coef ± 1.96 stderr holds each true term."""
    fits = ((quietly(A, y, **options), x) for A, y, x in problems(design, trials))
    return np.mean([(abs(fit.coef - x) <= 1.96 * fit.stderr)[x != 0] for fit, x in fits], axis=0)


def interval_coverage(trials: int) -> Array:
    """How often `conf_int` holds a coefficient, and `predict_interval` a new y."""
    rng, shares = np.random.default_rng(1), []
    for A, y, x in problems(white, trials):
        fit, (new, seen, _) = sl.fit(A, y), white(rng)
        pairs = [(x, *fit.conf_int().T), (seen, *fit.predict_interval(new))]
        shares.append([np.mean((low <= value) & (value <= high)) for value, low, high in pairs])
    return np.mean(shares, axis=0)


def false_alarms(fits: int) -> int:
    """How many fits of Gaussian white noise make a check fire or warn."""
    rng, count = np.random.default_rng(2), 0
    for _ in range(fits // 1000):
        A = rng.standard_normal((ROWS, COLUMNS))
        fit = quietly(A, (A @ X)[:, None] + rng.standard_normal((ROWS, 1000)))
        count += np.count_nonzero((fit.noise != "white") | fit.outliers_suspected)
    return count


def main(trials: int = 400) -> None:
    selectors = {'`noise="white"`': ours(noise="white"), "default": ours()}
    selectors |= {"`robust=True`": ours(robust=True), **SELECTORS}
    print(f"| exact terms | {' | '.join(selectors)} |\n|{'---|' * (len(selectors) + 1)}")
    for name, design in (COLOURED | HARMLESS | UNEQUAL | RARE | SPOILED).items():
        shares = (f"{exact_share(design, select, trials):.3f}" for select in selectors.values())
        print(f"| {name} | {' | '.join(shares)} |", flush=True)
    print('\n| coef ± 1.96 stderr covers: mean, least | `noise="white"` | default |\n|---|---|---|')
    for name, design in (UNEQUAL | COLOURED).items():
        both = (stderr_coverage(design, trials, noise=noise) for noise in ("white", "auto"))
        print(f"| {name} | {' | '.join(f'{each.mean():.3f}, {each.min():.3f}' for each in both)} |")
    print("\nWhite noise: conf_int and predict_interval cover", interval_coverage(trials).round(3))
    print(f"A check fires or warns in {false_alarms(200_000)} of 200,000 fits")


if __name__ == "__main__":
    main()
