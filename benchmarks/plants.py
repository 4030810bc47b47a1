"""Simulated plants with noise, gaps, spikes and feedback: `python -m benchmarks.plants`."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

import sparselse as sl

from .designs import Array

SAMPLES = 2000


class Plant(NamedTuple):
    terms: list[str]
    lags: int
    degree: int
    # The output for an input, and for noise that is added to the equation.
    run: Callable[[Array, Array], Array]


def linear(a: list[float], b: list[float], lags: int) -> Plant:
    terms = [f"y[k-{k}]" for k, x in enumerate(a) if k and x]
    terms += [f"u[k-{k}]" for k, x in enumerate(b) if x]
    return Plant(terms, lags, 1, lambda u, e: lfilter(b, a, u) + lfilter([1], a, e))


def bilinear(u: Array, e: Array) -> Array:
    y = np.zeros(len(u))
    for k in range(2, len(u)):
        y[k] = 0.6 * y[k - 1] + u[k - 1] + 0.4 * u[k - 2] ** 2 - 0.2 * y[k - 2] * u[k - 1] + e[k]
    return y


PLANTS = {
    "resonant": linear([1, -1.5, 0.7], [0, 1, 0.5], 6),
    "delayed": linear([1, -0.9, 0, 0.25], [0, 0, 0, 0.8, -0.3], 6),
    "bilinear": Plant(["y[k-1]", "u[k-1]", "y[k-2]*u[k-1]", "u[k-2]^2"], 3, 2, bilinear),
}


def excitation(job: str, rng: Generator) -> Array:
    u = rng.standard_normal(SAMPLES)
    if "steps" in job:
        return np.repeat(rng.choice([-1, 0, 1.0], 10) + 0.1 * u[:10], SAMPLES // 10)
    return np.asarray(lfilter([0.44], [1, -0.9], u)) if "coloured" in job else u


def record(plant: Plant, job: str, rng: Generator) -> tuple[Array, Array]:
    u, e = excitation(job, rng), rng.standard_normal(SAMPLES)
    x = plant.run(u, 0 * e)
    if "%" in job:
        y = x + float(job.split("%")[0]) / 100 * x.std() * e
    elif job == "ARMAX":
        y = plant.run(u, lfilter([1, -1, 0.2], 1, e) / plant.degree**2)
    elif job == "Box-Jenkins":
        y = x + lfilter([1, 0.5], [1, -0.9], 0.4 * e)
    elif job == "quantized":
        y = np.round(x / (0.35 * x.std())) * 0.35 * x.std()
    else:
        y = plant.run(u, 0.3 * e)
    if "gaps" in job:
        y[rng.random(SAMPLES) < 0.03] = u[rng.random(SAMPLES) < 0.02] = np.nan
    if "spikes" in job:
        y[rng.choice(SAMPLES, 5)] += 30 * y.std()
    return u, y


JOBS = [
    "ARX", "1%", "10%", "30%", "10% coloured", "2% steps", "10% steps", "ARMAX", "Box-Jenkins",
    "quantized", "ARX with gaps", "10% with gaps", "ARX with spikes", "10% with spikes",
]  # fmt: skip


def outcome(plant: Plant, job: str, seed: int, **options: Any) -> tuple[bool, float]:
    """Whether the terms are exact, and the relative error of the free run on a fresh input."""
    rng = np.random.default_rng(seed)
    u, y = record(plant, job, rng)
    model = sl.sysid.identify(u, y, plant.lags, plant.lags, degree=plant.degree, **options)
    fresh = np.repeat(rng.normal(size=20), 50) if "steps" in job else rng.normal(size=1000)
    x = plant.run(fresh, 0 * fresh)
    try:
        free = model.simulate(fresh, x[: plant.lags]) - model.simulate(0 * fresh)
        error = float(np.sqrt(np.mean((free - x) ** 2)) / x.std())
    except sl.sysid.DivergenceError:
        error = np.inf
    return model.terms == plant.terms, error


def closed_loop(
    rng: Generator, pole: float, gain: float, integral: float, dither: float, samples: int = 1000
) -> tuple[Array, Array]:
    """y[k] = pole y[k-1] + 0.5 u[k-1] + noise of 0.1, under P or PI control."""
    (u, y), total = rng.standard_normal((2, samples)) * [[dither], [0.1]], 0.0
    for k in range(1, samples):
        y[k] += pole * y[k - 1] + 0.5 * u[k - 1]
        total += y[k]
        u[k] -= gain * y[k] + integral * total
    return u, y


LOOPS = {
    "P, unstable plant": partial(closed_loop, pole=1.1, gain=1, integral=0, dither=0.05),
    "P": partial(closed_loop, pole=0.8, gain=0.6, integral=0, dither=0.1),
    "PI": partial(closed_loop, pole=0.8, gain=0.6, integral=0.2, dither=0.05),
}


def main(seeds: range = range(100)) -> None:
    warnings.simplefilter("ignore")
    print(f"| record | {' | '.join(PLANTS)} |\n|{'---|' * 4}")
    for job in JOBS:
        tables = [np.array([outcome(plant, job, s) for s in seeds]) for plant in PLANTS.values()]
        cells = [f"{table[:, 0].mean():.2f}, {np.median(table[:, 1]):.4f}" for table in tables]
        print(f"| {job} | {' | '.join(cells)} |", flush=True)
    for name, loop in LOOPS.items():
        found = [sl.sysid.identify(*loop(np.random.default_rng(s)), 3, 3).terms for s in seeds]
        print(f"{name}: the plant in {found.count(['y[k-1]', 'u[k-1]']) / len(found):.2f}")


if __name__ == "__main__":
    main()
