"""An identified model, and what can be done with it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._arrays import Array
from .._fit import Fit
from .._labels import Names
from .._saved import Saved, public, require
from . import _signals
from ._terms import Candidates, restored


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

    _own = (
        "fit",
        "terms",
        "coef",
        "intercept",
        "max_lag",
        "_candidates",
        "_input_names",
        "_column",
        "_factors",
        "_inputs",
        "_kept",
    )

    def __init__(
        self, candidates: Candidates, fit: Fit, input_names: Names, column: bool = False
    ) -> None:
        kept = np.flatnonzero(fit.support).tolist()
        self.fit = fit
        self.terms = [candidates.names[j] for j in kept]
        self.coef: Array = fit.coef[kept]
        self.intercept: float = fit.intercept
        self.max_lag = candidates.memory
        self._candidates, self._input_names = candidates, input_names
        self._factors = [candidates.terms[j] for j in kept]
        self._inputs = len(candidates.lags) - 1
        self._column = column  # whether y came as (N, 1)
        self._kept = _core.Polynomial(self._factors, len(candidates.lags), self.max_lag)

    def _output(self, y: Any, argument: str) -> Array:
        name = self._candidates.signal_names[:1]
        return _signals.output(y, None if name == ("y",) else name, argument)

    def _check_start(self, start: Array, length: int) -> None:
        if len(start) >= length > 0 or len(start) > length:
            raise ValueError(
                f"y_init has {len(start)} samples, which leaves none of the {length} to simulate; "
                "pass only the first ones, y[:model.max_lag], or call predict(u, y) for one-step "
                "predictions"
            )
        lags = [factor for term in self._factors for factor in term]
        in_y = max((lag for signal, lag in lags if signal == 0), default=0)
        in_u = max((lag for signal, lag in lags if signal > 0), default=0)
        if len(start) < max(in_y, in_u) and start.any():
            raise ValueError(
                f"y_init has {len(start)} samples, but the model looks {in_y} back in y and {in_u} "
                f"in u; give {max(in_y, in_u)}, or none to start from rest"
            )

    def predict(self, u: Any, y: Any) -> Any:
        """Predict each y[k] from measured values before it.

        The result has the shape of y, and starts with y's own first `max_lag` samples. A list of
        recordings gives a list.
        """
        results = []
        for own_u, own_y in _signals.recordings(u, y):
            measured = self._output(own_y, "y")
            signals = _signals.stacked(own_u, measured, self._input_names)
            predicted = self._kept.predict(signals, self.coef, self.intercept)
            results.append(predicted[:, None] if measured.ndim == 2 else predicted)
        return results if _signals.several(y) else results[0]

    def simulate(
        self, u: ArrayLike | None, y_init: ArrayLike = (), *, steps: int | None = None
    ) -> Array:
        """Run the model on its own outputs. The result is as long as u and starts with `y_init`.

        `y_init` holds the first `max_lag` samples, or none for a system that starts from rest. The
        result is a column if `y_init` is, or without one if y was in `identify`. A model without
        inputs takes `steps`, the length.

        Raises:
            DivergenceError: If the output grows to 1e10 times everything that drove it.
        """
        if (u is None) == (steps is None):
            raise ValueError("give either u, or for a model without inputs u=None and steps")
        given = (
            np.empty((steps or 0, 0), float) if u is None else _signals.inputs(u, self._input_names)
        )
        if not self._inputs:
            given = given[:, :0]
        first, rest = self._output(y_init, "y_init"), self.max_lag
        start, column = (
            first.reshape(-1),
            first.ndim == 2 if first.ndim and first.size else self._column,
        )
        self._check_start(start, len(given))
        signals = np.zeros((1 + given.shape[1], rest + len(given)), float)
        signals[0, rest : rest + len(start)], signals[1:, rest:] = start, given.T
        end = self._kept.simulate(signals, rest + len(start), self.coef, self.intercept)
        if end < signals.shape[1]:
            raise DivergenceError(
                f"the simulation diverged at sample {end - rest}: the model is unstable for this "
                "input and y_init; try a lower degree or fewer lags, or data from this range"
            )
        return signals[0, rest:, None].copy() if column else signals[0, rest:].copy()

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
        own = {"fit": self.fit, "input_names": self._input_names, "column": self._column}
        return {**self._candidates.save(), **own}

    def _load(self, state: dict[str, Any]) -> None:
        fit, input_names, column = state.pop("fit"), state.pop("input_names"), state.pop("column")
        terms = restored(**state)
        require(fit.coef.shape == (len(terms.names),), "its fit does not match its terms")
        Model.__init__(self, terms, fit, input_names, column)
