"""How often PySINDy finds exactly the true equations: `python -m benchmarks.dynamics`."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pysindy as ps

from sparselse.sindy import SparseLSEOptimizer

from .designs import ODES, Array, monomials, trajectory

STEP = 0.01
NOISES = (0.001, 0.01, 0.05)  # of each state's deviation
THRESHOLDS = np.geomspace(1e-4, 1, 13)


def true_coefficients(name: str) -> Array:
    field, start, _ = ODES[name]
    states = np.random.default_rng(0).normal(size=(100, len(start)))
    return np.linalg.lstsq(monomials(states, 3), np.transpose(field(*states.T)))[0].T.round(9)


class Recorder(SparseLSEOptimizer):
    """Keeps the regression that PySINDy sets up, so that every optimizer gets the same."""

    def _reduce(self, x: Any, y: Any, weights: Any = None) -> None:
        self.regression = np.asarray(x), np.asarray(y)
        super()._reduce(x, y, weights)


def regression(
    name: str, noise: float, seed: int, windows: int = 0, width: float = 0.1
) -> tuple[Array, Array]:
    """By finite differences, or in the weak form on windows that span that share of the record."""
    states = trajectory(name, STEP)
    states = states + noise * states.std(axis=0) * np.random.default_rng(seed).normal(
        size=states.shape
    )
    library, t = ps.PolynomialLibrary(3), STEP * np.arange(len(states))
    if windows:
        np.random.seed(seed)  # noqa: NPY002 (PySINDy places the windows with it)
        library = ps.WeakPDELibrary(
            library, spatiotemporal_grid=t, K=windows, H_xt=width * t[-1] / 2
        )
    with warnings.catch_warnings(action="ignore"):
        return ps.SINDy(Recorder(), library).fit(states, t=STEP).optimizer.regression


def exact(optimizer: Any, name: str, problem: tuple[Array, Array]) -> bool:
    with warnings.catch_warnings(action="ignore"):
        return np.array_equal(optimizer.fit(*problem).coef_ != 0, true_coefficients(name) != 0)


def shares(noise: float, seeds: range, **form: Any) -> Iterator[list[float]]:
    """For each system: ours, and STLSQ's with the threshold that is best for it in hindsight."""
    for name in ODES:
        problems = [regression(name, noise, seed, **form) for seed in seeds]
        optimizers = [SparseLSEOptimizer(), *(ps.STLSQ(threshold) for threshold in THRESHOLDS)]
        ours, *peers = (np.mean([exact(o, name, p) for p in problems]) for o in optimizers)
        yield [ours, max(peers)]


def main() -> None:
    forms: dict[str, dict[str, Any]] = {"finite differences": {}}
    for windows in (100, 1000):
        for width in (0.1, 0.02):
            forms[f"{windows:,} windows of {width:.0%}"] = {"windows": windows, "width": width}
    print(
        f"| form | {' | '.join(f'noise {n:.1%}' for n in NOISES)} | mean | STLSQ |\n|{'---|' * 6}"
    )
    for label, form in forms.items():
        table = np.mean([list(shares(noise, range(100, 104), **form)) for noise in NOISES], axis=1)
        print(
            f"| {label} | {' | '.join(f'{x:.2f}' for x in [*table[:, 0], *table.mean(axis=0)])} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
