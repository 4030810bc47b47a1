"""System identification, line spectra, the adapters, and the paper's rivals."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
import pysindy
import utide
from astropy.timeseries import LombScargle
from scipy import fft
from scipy.linalg import solve_toeplitz
from scipy.optimize import least_squares
from scipy.signal import lfilter
from sklearn.linear_model import OrthogonalMatchingPursuit
from sysidentpy.basis_function import Polynomial
from sysidentpy.model_structure_selection import FROLS
from sysidentpy.parameter_estimation import LeastSquares

import sparselse as sl
import sparselse.dask
from sparselse.sindy import SparseLSEOptimizer
from sparselse.sklearn import SparseLSE

from .. import designs
from ..designs import Array
from ..paper import figures, rivals
from . import peers
from .case import Case, Section, call, problem, size


def record(samples: int, lags: int, degree: int) -> tuple[Array, Array, int, int]:
    plant = designs.arx_plant if degree == 1 else designs.narx_plant
    return *plant(np.random.default_rng(0), samples), lags, degree


def identify(u: Array, y: Array, lags: int, degree: int) -> sl.sysid.Model:
    return sl.sysid.identify(u, y, lags, range(1, lags + 1), degree=degree, threads=1)


def frols(u: Array, y: Array, lags: int, degree: int) -> Any:
    terms = min(15, 2 * lags + 1) if degree == 1 else 15
    model = FROLS(
        ylag=lags, xlag=lags, order_selection=True, info_criteria="aic", n_info_values=terms,
        estimator=LeastSquares(), basis_function=Polynomial(degree),
    )  # fmt: skip
    return model.fit(X=u[:, None], y=y[:, None])


def simulating(u: Array, y: Array, lags: int, degree: int) -> Callable[[], object]:
    return partial(identify(u, y, lags, degree).simulate, u, y[:lags])


def frols_simulating(u: Array, y: Array, lags: int, degree: int) -> Callable[[], object]:
    return partial(frols(u, y, lags, degree).predict, X=u[:, None], y=y[:lags, None])


def fir_record(samples: int, taps: int) -> tuple[Array, Array, int]:
    rng = np.random.default_rng(taps)
    u, path = rng.standard_normal(samples), np.zeros(taps)
    path[rng.choice(taps, 8, replace=False)] = 1
    return u, lfilter(path, 1, u) + rng.standard_normal(samples), taps


def toeplitz_fir(u: Array, y: Array, taps: int) -> Array:
    """It selects nothing, and takes the record to be 0 beyond its ends."""
    size = fft.next_fast_len(len(u) + taps, real=True)
    U, Y = fft.rfft([u, y], size)
    own, crossed = fft.irfft([U.conj() * U, U.conj() * Y], size)[:, :taps]
    return solve_toeplitz(own, crossed)


def tones(samples: int, count: int) -> tuple[Array, Array]:
    rng, frequencies = np.random.default_rng(0), np.linspace(0.02, 0.48, count)
    waves = np.cos(2 * np.pi * np.outer(np.arange(samples), frequencies[::5]) + 1)
    return 2 * waves.sum(axis=1) + rng.standard_normal(samples), frequencies


def numpy_lines(y: Array, frequencies: Array) -> Array:
    angles = np.outer(np.arange(len(y)), 2 * np.pi * frequencies)
    return peers.normal_equations(np.hstack([np.cos(angles), np.sin(angles)]), y - y.mean())


def utide_lines(y: Array, frequencies: Array) -> Any:
    """As many tidal constituents, by ordinary least squares and with nothing else."""
    names = utide.ut_constants.const.name[1 : 1 + 2 * len(frequencies) : 2]
    options = {
        "method": "ols",
        "conf_int": "none",
        "nodal": False,
        "trend": False,
        "verbose": False,
    }
    return partial(
        utide.solve,
        np.arange(len(y)) / 24,
        y,
        lat=20,
        epoch="2010-01-01",
        constit=list(names),
        **options,
    )


def unknown_tones(samples: int, even: bool, rng: np.random.Generator) -> tuple[Array, Array]:
    t = np.arange(samples, dtype=float) if even else np.sort(rng.uniform(0, samples, samples))
    angles = 2 * np.pi * (np.outer(t, rng.uniform(0.02, 0.48, 5)) + rng.random(5))
    return t, np.cos(angles) @ np.geomspace(1, 0.3, 5) + 0.5 * rng.standard_normal(samples)


def prewhiten(t: Array, y: Array, count: int = 5) -> Array:
    """Add the highest peak and polish all frequencies, for each line. It is told the count."""
    t, found, left = t - t.mean(), np.empty((3, 0)), y - y.mean()
    grid = np.arange(1, len(t)) / (2 * len(t))

    def waves(x: Array) -> tuple[Array, Array]:
        angles = np.outer(t, 2 * np.pi * x[: len(x) // 3])
        return np.cos(angles), np.sin(angles)

    def errors(x: Array) -> Array:
        return np.hstack(waves(x)) @ x[len(x) // 3 :] - (y - y.mean())

    def jacobian(x: Array) -> Array:
        (c, s), (_, a, b) = waves(x), x.reshape(3, -1)
        return np.hstack([2 * np.pi * t[:, None] * (b * c - a * s), c, s])

    for _ in range(count):
        scan = LombScargle(t, left, fit_mean=False)
        f = grid[scan.power(grid, method="fast", assume_regular_frequency=True).argmax()]
        start = np.c_[found, [f, *(2 * left @ np.hstack(waves(np.full(3, f))) / len(t))]]
        fit = least_squares(errors, start.ravel(), jacobian, method="lm", x_scale="jac", ftol=1e-5)
        found, left = fit.x.reshape(3, -1), -fit.fun
    return found[0]


def library(name: str, step: float) -> tuple[Array, Array]:
    states = designs.trajectory(name, step)
    return designs.monomials(states, 3), np.gradient(states, step, axis=0, edge_order=2)


def chunked(rows: int, n: int) -> tuple[Any, Any]:
    return tuple(da.from_array(x, (100_000, n)[: x.ndim]).persist() for x in problem(rows, n))


def sections(seed: int) -> list[Section]:
    records = [(200, 6, 1), (500, 2, 2), (1000, 3, 3), (1000, 4, 2), (20_000, 3, 3)]
    models = [
        Case(
            f"{verb}, N = {samples:,}, {lags} lags, degree {degree}",
            partial(record, samples, lags, degree),
            ours,
            {"FROLS": peer},
            target=target,
        )
        for verb, ours, peer, target in [
            ("identify", call(identify), call(frols), 20),
            ("simulate", simulating, frols_simulating, 100),
        ]
        for samples, lags, degree in records
    ]
    firs = [
        Case(
            f"N = {samples:,}, {taps:,} taps",
            partial(fir_record, samples, taps),
            call(lambda u, y, taps: sl.sysid.identify(u, y, 0, taps - 1, threads=1)),
            {"FFT and solve_toeplitz": call(toeplitz_fir)},
            target=target,
        )
        for samples, taps, target in [(5000, 32, None), (100_000, 256, 1.5), (200_000, 1024, 0.5)]
    ]
    spectra = [
        Case(
            f"N = {samples:,}, {count} frequencies",
            partial(tones, samples, count),
            call(sl.spectral.lines, threads=1),
            {"normal equations": call(numpy_lines), "UTide": utide_lines},
        )
        for samples, count in [(72, 4), (200, 10), (1000, 5), (8760, 60), (200_000, 20)]
    ] + [
        Case(
            f"search for 5 lines, N = {samples:,}, {'even' if even else 'uneven'} times",
            partial(unknown_tones, samples, even, np.random.default_rng(seed)),
            lambda t, y: partial(sl.spectral.lines, y, t=t, threads=1),
            {"astropy and least_squares": call(prewhiten)},
            target=10,
        )
        for samples in (1000, 100_000)
        for even in (True, False)
    ]
    omp = {"OMP": call(OrthogonalMatchingPursuit(n_nonzero_coefs=3).fit)}
    stlsq = {"STLSQ": call(pysindy.STLSQ(alpha=0, unbias=False).fit)}
    gram = call(lambda A, y: peers.from_gram(*da.compute(A.T @ A, y @ A)))
    adapters = [
        *(
            Case(
                f"SparseLSE, {size(*shape)}",
                partial(problem, *shape),
                call(SparseLSE(threads=1).fit),
                omp,
            )
            for shape in [(75, 8), (100_000, 50)]
        ),
        *(
            Case(
                f"SparseLSEOptimizer, {name}, step {step}",
                partial(library, name, step),
                call(SparseLSEOptimizer(threads=1).fit),
                stlsq,
                target=20,
            )
            for name in designs.ODES
            for step in (0.002, 0.01)
        ),
        Case(
            f"dask.fit, {size(2 * 10**6, 20)}",
            partial(chunked, 2 * 10**6, 20),
            call(sl.dask.fit),
            {"normal equations in Dask": gram},
        ),
    ]
    convex = {name: call(rivals.METHODS[name]) for name in rivals.CONVEX}
    paper = [
        Case(
            f"{design.__name__}, N = {rows}",
            lambda design=design, rows=rows: design(np.random.default_rng(seed), rows)[:2],
            call(sl.fit),
            convex,
        )
        for design, sizes in figures.SIZES.items()
        for rows in sizes
    ]
    return [
        Section("sysid", "system identification", models),
        Section("fir", "FIR models", firs),
        Section("lines", "line spectra", spectra, 2),
        Section("adapters", "adapters", adapters),
        Section("paper", "fit against the paper's convex rivals", paper, 30),
    ]
