"""Using a result: predictions, intervals, simulation, and the live loop."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import signal, special

import sparselse as sl

from .. import designs
from ..designs import Array
from . import peers
from .application_cases import tones
from .case import Case, Section, call, problem, size
from .loop_cases import STEPS, each_row, rls_step

Timed = Callable[[], object]
POLES, ZEROS = np.array([1, -1.5, 0.7]), np.array([0, 0, 1, 0.5])  # of designs.arx_plant


def numpy_interval(A: Array, y: Array) -> Timed:
    fit = sl.fit(A, y)
    kept = np.flatnonzero(fit.support)
    root, x = np.linalg.inv(np.linalg.qr(A[:, kept], "r")), fit.coef[kept]

    def interval() -> tuple[Array, Array]:
        rows = A.take(kept, 1)
        middle, spread = rows.dot(x), rows.dot(root)
        t = special.stdtrit(len(y) - len(kept), 0.975) * fit.noise_std
        half = t * np.sqrt(1 + np.einsum("ij,ij->i", spread, spread))
        return middle - half, middle + half

    return interval


def with_gaps(rows: int, n: int) -> tuple[Array, Array]:
    A, y = (x.copy() for x in problem(rows, n))
    A[::37, 1], y[5::53] = np.nan, np.nan
    return A, y


def numpy_drop(A: Array, y: Array) -> Array:
    whole = ~np.isnan(A.dot(np.ones(A.shape[1])) + y)
    return peers.normal_equations(A[whole], y[whole])


def plant(samples: int) -> tuple[Array, Array]:
    return designs.arx_plant(np.random.default_rng(0), samples)


def arx_model() -> sl.sysid.Model:
    return sl.sysid.identify(*plant(1000), 2, 3)


def numpy_one_step(u: Array, y: Array) -> Array:
    return (y - np.convolve(y, POLES)[: len(y)] + np.convolve(u, ZEROS)[: len(y)]) + 0.1


def numpy_waves(t: Array, lines: sl.spectral.Lines) -> Array:
    return np.cos(np.outer(t, 2 * np.pi * lines.frequencies) + lines.phases).dot(lines.amplitudes)


def spectrum(samples: int, count: int) -> tuple[Array, sl.spectral.Lines]:
    return np.arange(samples, dtype=float), sl.spectral.lines(*tones(2000, 5 * count))


def live_loop(u: Array, y: Array, lags: int) -> Timed:
    def run() -> None:
        regressors = sl.sysid.Regressors(lags, range(1, lags + 1))
        push, step, out = regressors.push, regressors.tracker().step, np.empty(2 * lags)
        for now, value in samples:
            if (row := push(now, value)) is not None:
                step(row, value, out)

    samples = list(zip(u.tolist(), y.tolist(), strict=True))
    return run


def numpy_live_loop(u: Array, y: Array, lags: int) -> Timed:
    row, step = np.zeros(2 * lags), rls_step(2 * lags)
    older, newer = row[2:], row[:-2]

    def sample(now: float, value: float) -> None:
        step(row, value)
        older[:], row[0], row[1] = newer, value, now

    return each_row(sample, u.tolist(), y.tolist())


def sections(seed: int) -> list[Section]:
    fits = [
        case
        for shape in [(75, 8), (2000, 20), (200_000, 32)]
        for case in (
            Case(
                f"predict, {size(*shape)}",
                partial(problem, *shape),
                lambda A, y: partial(sl.fit(A, y).predict, A),
                {"NumPy": lambda A, y: partial(lambda x: A.dot(x) + 0.1, sl.fit(A, y).coef)},
            ),
            Case(
                f"predict_interval, {size(*shape)}",
                partial(problem, *shape),
                lambda A, y: partial(sl.fit(A, y).predict_interval, A),
                {"NumPy": numpy_interval},
            ),
            Case(
                f"missing='drop', {size(*shape)}",
                partial(with_gaps, *shape),
                call(sl.fit, missing="drop", threads=1),
                {"a mask and normal equations": call(numpy_drop)},
            ),
        )
    ]
    models = [
        case
        for samples in (200, 200_000)
        for case in (
            Case(
                f"Model.predict, linear, N = {samples:,}",
                partial(plant, samples),
                lambda u, y: partial(arx_model().predict, u, y),
                {"convolve": call(numpy_one_step)},
            ),
            Case(
                f"Model.simulate, linear, N = {samples:,}",
                partial(plant, samples),
                lambda u, y: partial(arx_model().simulate, u),
                {"lfilter": lambda u, y: partial(signal.lfilter, ZEROS, POLES, u)},
            ),
            Case(
                f"Lines.predict, 6 lines, N = {samples:,}",
                partial(spectrum, samples, 6),
                lambda t, lines: partial(lines.predict, t),
                {"NumPy": call(numpy_waves)},
            ),
        )
    ]
    live = [
        Case(
            f"push and step, {2 * lags} terms",
            lambda lags=lags: (*plant(10 * STEPS), lags),
            live_loop,
            {"RLS on BLAS": numpy_live_loop},
            calls=10 * STEPS,
        )
        for lags in (4, 30)
    ]
    return [
        Section("results", "gaps, predictions and simulation", fits + models),
        Section("live", "Regressors and Tracker, for each sample", live),
    ]
