"""Linear models as transfer functions and state-space systems."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._arrays import Array
from ._terms import Term


def poles(factors: Sequence[Term], coef: Array, point: Sequence[float]) -> Array:
    """Those of the model, linearized where the signals have the values `point`."""
    slopes = np.zeros(1 + max((lag for term in factors for s, lag in term if s == 0), default=0))
    for term, value in zip(factors, coef, strict=True):
        for i, (signal, lag) in enumerate(term):
            if signal == 0:
                slopes[lag] += value * math.prod(point[s] for s, _ in term[:i] + term[i + 1 :])
    return np.roots(np.r_[1, -slopes[1:]])


class Linear:
    """y[k] = sum(a[i] y[k-i]) + sum(b[j, i] u_j[k-i]). Without inputs, u is the noise."""

    def __init__(self, factors: Sequence[Term], coef: Array, inputs: int) -> None:
        order = max((lag for ((_, lag),) in factors), default=0)
        polynomials = np.zeros((1 + max(inputs, 1), order + 1))
        for ((source, lag),), value in zip(factors, coef, strict=True):
            polynomials[source, lag] = value
        self.a, self.b = polynomials[0], polynomials[1:]
        if not inputs:
            self.b[0, 0] = 1

    def state_space(self) -> tuple[Array, Array, Array, Array]:
        """The observable canonical form."""
        a, b, order = self.a, self.b, len(self.a) - 1
        A = np.eye(order, k=1) + np.outer(a[1:], np.eye(1, order))
        return A, b[:, 1:].T + np.outer(a[1:], b[:, 0]), np.eye(1, order), b[:, :1].T

    def to_dlti(self, dt: float) -> Any:
        from scipy import signal

        if len(self.b) > 1:
            return signal.dlti(*self.state_space(), dt=dt)
        # The constructor would drop leading coefficients under 1e-14, whatever their units.
        system = signal.dlti([1.0], np.r_[1, -self.a[1:]], dt=dt)
        system.num = np.trim_zeros(self.b[0], "f") if self.b.any() else [0.0]
        return system

    def to_control(self, dt: float) -> Any:
        import control

        if len(self.b) > 1:
            return control.ss(*self.state_space(), dt=dt)
        return control.tf(self.b[0], np.r_[1, -self.a[1:]], dt=dt)
