"""An identified model, and what can be done with it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._arrays import Array, Names
from .._fit import Fit
from .._saved import Saved, public
from . import _signals
from ._terms import Candidates


@public("sparselse.sysid")
class DivergenceError(OverflowError, ValueError):
    """A simulation ran away: the model is unstable for that input and start."""


@public("sparselse.sysid")
class Model(Saved):
    """y[k] = intercept + sum(coef * terms) + noise. `str(model)` is that equation.

    Attributes:
        terms: The names of the terms kept, such as "y[k-1]*u[k-2]^2".
        coef: Their coefficients.
        intercept: The constant.
        fit: The `Fit` over all candidate terms.
        max_lag: The longest candidate lag: how many samples precede the first prediction.
    """

    def __init__(self, candidates: Candidates, fit: Fit, input_names: Names) -> None:
        kept = np.flatnonzero(fit.support).tolist()
        self.fit = fit
        self.terms = [candidates.names[j] for j in kept]
        self.coef: Array = fit.coef[kept]
        self.intercept: float = fit.intercept
        self.max_lag = candidates.memory
        self._candidates, self._input_names = candidates, input_names
        self._factors = [candidates.terms[j] for j in kept]
        self._inputs = len(candidates.lags) - 1
        self._order = max((lag for term in self._factors for s, lag in term if s == 0), default=0)
        self._kept = _core.Monomials(self._factors, len(candidates.lags), self.max_lag)

    def _compiled(self, signals: Array) -> _core.Monomials:
        if len(signals) - 1 != self._inputs:
            raise ValueError(f"u has {len(signals) - 1} inputs, but the model has {self._inputs}")
        return self._kept

    def predict(self, u: Any, y: Any) -> Any:
        """Predict each y[k] from measured values before it.

        The result is as long as y, and starts with y's own first `max_lag` samples. A list of
        recordings gives a list.
        """
        if _signals.several(y):
            return [self.predict(*pair) for pair in _signals.recordings(u, y)]
        signals = _signals.stacked(u, y, self._input_names)
        return self._compiled(signals).predict(signals, self.coef, self.intercept)

    def simulate(
        self, u: ArrayLike | None, y_init: ArrayLike = (), *, steps: int | None = None
    ) -> Array:
        """Run the model on its own outputs. The result is as long as u and starts with `y_init`.

        Values before the first sample count as 0, so `y_init` should hold `max_lag` samples
        unless the system starts from rest. A model without inputs takes `steps`, the length.

        Raises:
            DivergenceError: If the output grows to 1e10 times everything that drove it.
        """
        if (u is None) == (steps is None):
            raise ValueError("give either u, or for a model without inputs u=None and steps")
        given = np.empty((steps or 0, 0)) if u is None else _signals.inputs(u, self._input_names)
        if not self._inputs:
            given = given[:, :0]
        start, rest = _signals.output(y_init, "y_init"), self.max_lag
        if len(start) > len(given):
            raise ValueError(f"y_init has {len(start)} samples, more than the {len(given)} to run")
        if 0 < len(start) < self._order:
            raise ValueError(
                f"y_init has {len(start)} samples, but the model looks {self._order} back; give "
                "that many, or none to start from rest"
            )
        signals = np.zeros((1 + given.shape[1], rest + len(given)))
        signals[0, rest : rest + len(start)], signals[1:, rest:] = start, given.T
        end = self._compiled(signals).simulate(
            signals, rest + len(start), self.coef, self.intercept
        )
        if end < signals.shape[1]:
            raise DivergenceError(
                f"the simulation diverged at sample {end - rest}: the model is unstable for this "
                "input and y_init; try a lower degree or fewer lags, or data from this range"
            )
        return signals[0, rest:].copy()

    def to_dlti(self, dt: float = 1.0) -> Any:
        """Return a linear model, less its constant, as a `scipy.signal.dlti`.

        One input gives a transfer function, and several a state-space system. Without inputs it
        is the transfer function from the noise.
        """
        from scipy import signal

        if nonlinear := [name for name, f in zip(self.terms, self._factors, strict=True) if f[1:]]:
            raise ValueError(f"the model is not linear: it has the term {nonlinear[0]}")
        order = max((lag for ((_, lag),) in self._factors), default=0)
        polynomials = np.zeros((1 + max(self._inputs, 1), order + 1))
        for ((source, lag),), value in zip(self._factors, self.coef, strict=True):
            polynomials[source, lag] = value
        a, b = polynomials[0], polynomials[1:]
        if not self._inputs:
            b[0, 0] = 1
        if len(b) > 1:  # the observable canonical form
            A = np.eye(order, k=1) + np.outer(a[1:], np.eye(1, order))
            B = b[:, 1:].T + np.outer(a[1:], b[:, 0])
            return signal.dlti(A, B, np.eye(1, order), b[:, :1].T, dt=dt)
        # The constructor would drop leading coefficients under 1e-14, whatever their units.
        system = signal.dlti([1.0], np.r_[1, -a[1:]], dt=dt)
        system.num = np.trim_zeros(b[0], "f") if b.any() else [0.0]
        return system

    def summary(self) -> str:
        """Return a table of the terms kept, with their standard errors."""
        return self.fit.summary()

    def __str__(self) -> str:
        parts = [f"{value:.6g} {name}" for value, name in zip(self.coef, self.terms, strict=True)]
        first, *rest = [f"{self.intercept:.6g}"] * bool(self.intercept or not parts) + parts
        tail = "".join(f" - {part[1:]}" if part[0] == "-" else f" + {part}" for part in rest)
        return f"{self._candidates.signal_names[0]}[k] = {first}{tail}"

    def __repr__(self) -> str:
        return f"<Model {self}>"

    def _save(self) -> dict[str, Any]:
        return {**self._candidates.save(), "fit": self.fit, "input_names": self._input_names}

    def _load(self, state: dict[str, Any]) -> None:
        fit, input_names = state.pop("fit"), state.pop("input_names")
        Model.__init__(self, Candidates(**state), fit, input_names)
