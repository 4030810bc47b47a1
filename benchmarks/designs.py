"""Seeded problems with known answers. Each design maps (rng, N) to (A, y, x)."""

from collections.abc import Callable
from functools import cache
from itertools import combinations_with_replacement
from typing import Any, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import integrate, signal

Array: TypeAlias = NDArray[Any]
Problem: TypeAlias = tuple[Array, Array, Array]
Design: TypeAlias = Callable[[Generator, int], Problem]


def correlated_rows(rng: Generator, rows: int, n: int, rho: float) -> Array:
    """Gaussian rows of unit variance and correlation rho^|i-j|."""
    A = rng.standard_normal((rows, n))
    for j in range(1, n if rho else 0):
        A[:, j] = rho * A[:, j - 1] + np.sqrt(1 - rho**2) * A[:, j]
    return A


def observed(rng: Generator, A: Array, x: Array) -> Problem:
    return A, A @ x + rng.standard_normal(len(A)), x


def sparse(n: int, values: dict[int, float]) -> Array:
    x = np.zeros(n)
    x[list(values)] = list(values.values())
    return x


def lagged(values: Array, lags: range) -> Array:
    """A column for each lag, with zeros before the start."""
    return np.column_stack([np.r_[np.zeros(lag), values[: len(values) - lag]] for lag in lags])


def monomials(states: Array, degree: int) -> Array:
    terms = [
        list(term)
        for order in range(degree + 1)
        for term in combinations_with_replacement(range(states.shape[1]), order)
    ]
    return np.column_stack([states[:, term].prod(axis=1) for term in terms])


def experiment_1(rng: Generator, rows: int) -> Problem:
    return observed(rng, correlated_rows(rng, rows, 8, 0.5), sparse(8, {0: 3, 1: 1.5, 4: 2}))


def experiment_1_scaled(rng: Generator, rows: int) -> Problem:
    A, y, x = experiment_1(rng, rows)
    scale = 10 ** rng.uniform(-3, 3, 8)
    return A * scale, y, x / scale


def experiment_2(rng: Generator, rows: int) -> Problem:
    A = np.sin(0.1 * np.outer(np.arange(1, rows + 1), np.arange(1, 11)))
    return observed(rng, A, sparse(10, {0: 1, 1: 1, 2: 1}))


def gaussian(rng: Generator, rows: int) -> Problem:
    x = np.zeros(100)
    x[rng.choice(100, 10, replace=False)] = rng.uniform(0.5, 2, 10) * rng.choice([-1, 1], 10)
    return observed(rng, rng.standard_normal((rows, 100)), x)


def arx_plant(rng: Generator, samples: int) -> tuple[Array, Array]:
    """y = 1.5 y1 - 0.7 y2 + u2 + 0.5 u3 + 0.3 e, for an AR(1) input of pole 0.8."""
    u = signal.lfilter([1], [1, -0.8], rng.standard_normal(samples + 100))
    drive = signal.lfilter([0, 0, 1, 0.5], [1], u) + 0.3 * rng.standard_normal(len(u))
    return u[100:], signal.lfilter([1], [1, -1.5, 0.7], drive)[100:]


def narx_plant(rng: Generator, samples: int) -> tuple[Array, Array]:
    """y = 0.2 y1 + 0.4 y1 u1 + 0.9 u2^2 + 0.02 e, for u uniform on (0, 1)."""
    u, y = rng.random(samples), 0.02 * rng.standard_normal(samples)
    for k in range(2, samples):
        y[k] += 0.2 * y[k - 1] + 0.4 * y[k - 1] * u[k - 1] + 0.9 * u[k - 2] ** 2
    return u, y


def arx(rng: Generator, rows: int) -> Problem:
    u, y = arx_plant(rng, rows + 10)
    A = np.c_[lagged(y, range(1, 11)), lagged(u, range(1, 11))]
    return A[10:], y[10:], sparse(20, {0: 1.5, 1: -0.7, 11: 1, 12: 0.5})


def fir_rows(n: int, coloured: bool, steps: int) -> tuple[Array, Array]:
    """An FIR plant of four taps. The coloured input is AR(2), with a double pole at 0.95."""
    rng = np.random.default_rng(n)
    u = signal.lfilter([1], [1, -1.9, 0.9025] if coloured else [1], rng.standard_normal(steps + n))
    A = lagged(u / u.std(), range(n))[n:]
    return A, A[:, [0, n // 4, n // 2, n - 2]] @ [1, -0.7, 0.5, 0.3] + 0.1 * rng.standard_normal(
        steps
    )


def correlated(rng: Generator, rows: int) -> Problem:
    x = sparse(30, {0: 1, 5: -1, 6: 1, 15: 0.7, 25: 0.7})
    return observed(rng, correlated_rows(rng, rows, 30, 0.95), x)


# Name: (right-hand side, start, duration)
ODES: dict[str, tuple[Callable[..., list[Any]], list[float], float]] = {
    "Lorenz": (
        lambda x, y, z: [10 * (y - x), 28 * x - y - x * z, x * y - 8 / 3 * z],
        [-8, 8, 27],
        20,
    ),
    "Rossler": (lambda x, y, z: [-y - z, x + 0.2 * y, 0.2 + x * z - 5.7 * z], [5, 3, 0], 50),
    "Van der Pol": (lambda x, y: [y, 2 * y - x - 2 * x**2 * y], [2, 0], 20),
    "Duffing": (lambda x, y: [y, x - 0.2 * y - x**3], [2, 0], 20),
    "Lotka-Volterra": (lambda x, y: [x - 0.01 * x * y, -y + 0.005 * x * y], [100, 50], 20),
}


@cache
def trajectory(name: str, step: float) -> Array:
    field, start, duration = ODES[name]
    t = np.arange(0, duration, step)
    solution = integrate.solve_ivp(
        lambda _, state: field(*state), (0, duration), start, "DOP853", t, rtol=1e-12, atol=1e-12
    )
    return solution.y.T


def lorenz(rng: Generator, rows: int) -> Problem:
    states = rng.choice(trajectory("Lorenz", 0.002), rows, replace=False)
    return observed(rng, monomials(states, 3), sparse(20, {1: 28, 2: -1, 6: -1}))
