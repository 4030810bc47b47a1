"""How often `lines` finds exactly the true lines: `python -m benchmarks.spectra [RUNS]`."""

import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.signal import lfilter

import sparselse as sl

from .designs import Array

Rng = np.random.Generator


def even(_: Rng) -> Array:
    return np.arange(1000.0)


def scattered(rng: Rng) -> Array:
    return np.sort(rng.uniform(0, 1000, 1000))


def nightly(rng: Rng) -> Array:
    """Three visits on half of the nights, so that each line has aliases one cycle a day apart."""
    nights = rng.choice(300, 150, replace=False)
    return np.sort((nights[:, None] + rng.uniform(0, 0.3, (150, 3))).ravel()) * 10


def without(share: float) -> Callable[[Rng], Array]:
    return lambda rng: np.flatnonzero(rng.random(1000) > share).astype(float)


def months(_: Rng) -> Array:
    return np.arange("1940-01", "2020-01", dtype="M8[M]").astype("M8[D]").astype(float) / 30.436875


class Job(NamedTuple):
    """Tones in autoregressive noise, which runs on a finer grid if the times are `scattered`."""

    frequencies: Sequence[float]
    amplitudes: Sequence[float]
    noise: float
    poles: Sequence[float] = ()
    times: Callable[[Rng], Array] = even
    candidates: Any = None
    harmonics: int | None = None

    def record(self, rng: Rng) -> tuple[Array, Array]:
        t = self.times(rng)
        e = rng.standard_normal(len(t))
        if self.poles and self.times is scattered:
            pole = self.poles[0] ** 0.02
            fine = lfilter([1], [1, -pole], rng.standard_normal(60_000)) * 0.02**0.5
            e = fine[10_000 + (50 * t).astype(int)]
        elif self.poles:
            at = np.rint(t - t.min()).astype(int) + 200
            e = lfilter([1], np.r_[1, -np.array(self.poles)], rng.standard_normal(at.max() + 1))[at]
        phases = rng.uniform(0, 2 * np.pi, len(self.frequencies))
        waves = np.cos(2 * np.pi * np.outer(t, self.frequencies) + phases)
        return t, waves @ np.array(self.amplitudes) + self.noise * e

    def is_right(self, seed: int) -> bool:
        t, y = self.record(np.random.default_rng(seed))
        found = np.sort(
            sl.spectral.lines(y, self.candidates, t=t, harmonics=self.harmonics).frequencies
        )
        return len(found) == len(self.frequencies) and bool(
            (abs(found - self.frequencies) < 0.25 / np.ptp(t)).all()
        )


RED, RESONANT = (0.95,), (1.6, -0.9)
HUM = (0.05003 * np.array([1, 3, 5, 7])).tolist(), [1, 0.3, 0.1, 0.03]
EIGHT = [0.0313, 0.0703, 0.1133, 0.1803, 0.2273, 0.3003, 0.3713, 0.4403]
DAILY = Job([1 / 24], [2], 0.3, RED)
DAMAGE: dict[str, Callable[[Rng], Array]] = {
    "one sample deleted": lambda rng: np.delete(even(rng), 400),
    "an hour repeated": lambda rng: np.insert(even(rng), 400, 400),
    "files out of order": lambda rng: np.roll(even(rng), 300),
    "1% jitter": lambda rng: even(rng) + 0.01 * rng.standard_normal(1000),
    "calendar months": months,
    "10% missing": without(0.1),
    "50% missing": without(0.5),
    "uneven times": scattered,
}
JOBS = {
    "white noise alone": Job([], [], 1),
    "red noise alone": Job([], [], 1, RED),
    "resonant noise alone": Job([], [], 1, RESONANT),
    "white noise alone, uneven times": Job([], [], 1, times=scattered),
    "red noise alone, uneven times": Job([], [], 1, RED, scattered),
    "a tone between bins": Job([0.0505], [1], 0.1),
    "hum": Job(*HUM, 0.1),
    "hum, as a family": Job(*HUM, 0.1, harmonics=8),
    "two tones half a bin apart": Job([0.2, 0.2005], [1, 1], 0.05),
    "a weak tone in red noise": Job([1 / 24, 0.31], [1, 0.15], 0.3, RED),
    "three in red noise": Job([0.023, 0.14, 0.43], [1, 0.3, 0.1], 0.2, (0.96,)),
    "eight tones": Job(EIGHT, [1] * 8, 1),
    "three at uneven times": Job([0.031, 0.17, 0.42], [1, 0.6, 0.4], 0.5, times=scattered),
    "three in nightly visits": Job([0.031, 0.17, 0.34], [1, 0.6, 0.4], 0.3, times=nightly),
    "a candidate in each bin": Job([0.1], [1], 0.1, candidates=np.arange(1, 301) / 1000),
    "the same, the tone between two": Job([0.1004], [1], 0.1, candidates=np.arange(1, 301) / 1000),
    "two candidates in each bin": Job([0.035], [1], 0.1, candidates=np.arange(1, 400) / 2000),
    "a candidate 0.3 bins off": Job([0.0503], [1], 0.1, candidates=[0.05, 0.1, 0.15]),
    "hum, 0.03 to 0.2 bins off": Job(*HUM, 0.1, candidates=[0.05], harmonics=8),
    **{
        f"a daily tone in red noise, {name}{kind}": DAILY._replace(times=times, candidates=given)
        for kind, given in [
            ("", None),
            (", candidates", 1 / np.array([24, 12, 8, 50, 100, 168, 300])),
        ]
        for name, times in DAMAGE.items()
    },
}


def precision(runs: int) -> tuple[float, float]:
    """Return one tone's frequency error over the Cramér-Rao bound, and its interval's coverage."""
    job = JOBS["a tone between bins"]
    errors = []
    for seed in range(runs):
        found = sl.spectral.lines(job.record(np.random.default_rng(seed))[1])
        best = found.amplitudes.argmax()
        errors.append([found.frequencies[best] - job.frequencies[0], found.frequency_stderr[best]])
    error, stderr = np.transpose(errors)
    bound = np.sqrt(24 / 1000**3) * job.noise / (2 * np.pi)
    return float(np.sqrt(np.mean(error**2)) / bound), float(np.mean(abs(error) < 1.96 * stderr))


def main(runs: int) -> None:
    warnings.simplefilter("ignore", sl.RankWarning)
    print("| record | exactly right |\n|---|---|")
    for name, job in JOBS.items():
        print(f"| {name} | {np.mean([job.is_right(seed) for seed in range(runs)]):.3f} |")
    print("\nOne tone: {:.2f} times the bound; coverage {:.3f}".format(*precision(10 * runs)))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
