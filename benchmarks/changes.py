"""`Tracker` on plants that change or fall quiet: `python -m benchmarks.changes [RUNS]`."""

import sys
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

import sparselse as sl

from .designs import Array, lagged

KINDS = ("steady", "terms", "gain", "drift", "quiet", "load", "louder", "spikes")
FORGETTING = (0.95, 0.98, 0.99, 0.999, 1)
STEPS, CHANGE = 3000, 1500


class Plant(NamedTuple):
    """Coefficients by lag of the output and of the input, before and after the terms change."""

    before: tuple[list[float], list[float]]
    after: tuple[list[float], list[float]]


PLANTS = {
    "resonant": Plant(([1.5, -0.7, 0, 0], [1, 0.5, 0, 0]), ([1.2, -0.5, 0, 0], [0, 0, 0.6, 0.3])),
    "delayed": Plant(
        ([0.6, 0, 0, -0.3, 0, 0], [0, 0, 0.9, 0, -0.4, 0]),
        ([0.8, 0, 0, 0, 0, 0], [0, 0, 0, 0.7, 0, 0.5]),
    ),
}


def record(plant: Plant, kind: str, noise: float, seed: int) -> tuple[Array, Array, Array]:
    """Return the rows, whose first column is the constant, y, and the true coefficients of each."""
    u, e = np.random.default_rng(seed).standard_normal((2, STEPS))
    lags = len(plant.before[0])
    truth = np.tile(np.r_[0, *plant.before], (STEPS, 1))
    inputs = truth[:, 1 + lags :]
    if kind == "terms":
        truth[CHANGE:] = np.r_[0, *plant.after]
    elif kind == "gain":  # after a quiet spell, and with slow excitation
        u[500:CHANGE], u[CHANGE:] = 1, np.repeat(u[CHANGE::5], 5)
        inputs[CHANGE:] /= 2
    elif kind == "drift":
        inputs[:, inputs[0].argmax()] *= np.linspace(1, 2, STEPS)
    elif kind in ("quiet", "load"):
        u[500:], truth[CHANGE:, 0] = 1, 0.5 * (kind == "load")
    elif kind == "louder":
        e[CHANGE:] *= 5
    elif kind == "spikes":
        e += 30 * (np.random.default_rng([seed, 1]).random(STEPS) < 0.005)
    A, y = np.ones_like(truth), np.zeros(STEPS)
    for k in range(lags, STEPS):
        A[k, 1:] = *y[k - lags : k][::-1], *u[k - lags : k][::-1]
        y[k] = A[k] @ truth[k] + noise * e[k]
    return A[lags:], y[lags:], truth[lags:]


def errors(history: sl.History, truth: Array) -> Array:
    coef = history.coef
    if coef.shape != truth.shape:
        coef = np.c_[history.intercept, coef]
    return np.linalg.norm(coef - truth, axis=1) / np.linalg.norm(truth, axis=1)


def late(error: Array) -> float:
    return float(np.sqrt(np.mean(error[-1000:] ** 2)))


class Outcome(NamedTuple):
    alarms: float
    steps: float  # from the change until the error stays within 10%
    exact: float
    error: float
    streams: float  # the least error of any forgetting factor


def outcome(
    plant: Plant, kind: str, noise: float, seeds: range, intercept: bool = False
) -> Outcome:
    """Means of the counts, and medians of the rest."""
    runs = []
    for seed in seeds:
        A, y, truth = record(plant, kind, noise, seed)
        rows = A[:, intercept:]
        tracker = sl.Tracker(rows.shape[1], intercept=intercept)
        error = errors(tracker.run(rows, y), truth)
        wrong = np.flatnonzero(error[CHANGE - STEPS :] > 0.1)
        streams = [sl.Stream(rows.shape[1], intercept=intercept, forgetting=f) for f in FORGETTING]
        runs.append(
            [
                len(tracker.changes),
                wrong.max(initial=-1) + 1,
                (tracker.support == (truth[-1, intercept:] != 0)).all(),
                late(error),
                *(late(errors(stream.run(rows, y), truth)) for stream in streams),
            ]
        )
    mean, median = np.mean(runs, axis=0), np.median(runs, axis=0)
    return Outcome(mean[0], median[1], mean[2], median[3], median[4:].min())


def echo(taps: int, samples: int, seed: int) -> tuple[Array, Array, Array]:
    """A path with 16 taps that are not 0, strongly coloured input, and noise 30 dB down."""
    rng = np.random.default_rng(seed)
    path = np.zeros(taps)
    path[rng.choice(taps, 16, replace=False)] = rng.standard_normal(16) * 0.85 ** np.arange(16)
    u = lfilter([1], [1, -1.6, 0.8], rng.standard_normal(samples + taps))
    A = np.ascontiguousarray(lagged(u, range(taps))[taps:])
    clean = A @ path
    return A, clean + 10**-1.5 * clean.std() * rng.standard_normal(samples), path


def echo_lead(taps: int, seed: int) -> float:
    """Decibels of misalignment under those of RLS without forgetting, which is least squares."""
    A, y, path = echo(taps, 8 * taps, seed)
    tracker = sl.Tracker(taps)
    tracker.update(A, y)
    ours, rls = (np.linalg.norm(x - path) for x in (tracker.coef, np.linalg.lstsq(A, y)[0]))
    return float(20 * np.log10(rls / ours))


def main(runs: int) -> None:
    print("| plant | job | noise | alarms | steps to 10% | exact | error | over best Stream |")
    print("|---" * 8 + "|")
    for name, plant in PLANTS.items():
        for kind in KINDS:
            for noise in (0.1, 0.01):
                found = outcome(plant, kind, noise, range(runs))
                print(
                    f"| {name} | {kind} | {noise} | {found.alarms:.2f} | {found.steps:.0f} "
                    f"| {found.exact:.2f} | {found.error:.4f} | {found.error / found.streams:.2f} |"
                )
    for taps in (256, 1024):
        leads = [echo_lead(taps, seed) for seed in range(3)]
        print(f"\nEcho path of {taps} taps: at least {min(leads):.1f} dB under RLS")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
