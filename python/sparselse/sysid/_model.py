"""An identified model, and what can be done with it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import _core, _summary
from .._arrays import Array, require_finite
from .._fit import Fit
from .._labels import Names
from .._saved import Saved, public, require
from .._times import is_time, places
from . import _signals
from ._linear import Linear, poles
from ._terms import Candidates, restored

METHODS = ("one-step", "box-jenkins", "free-run")  # by the core's Method
AMBIGUOUS = (
    "the record can be read two ways: an input drives the output at lag 0, as this model allows, "
    "or it reacts to the output through a controller; pass feedback=False or True to say which"
)


class Findings(NamedTuple):
    """What `identify` found besides the fit. `Model` describes all but the signals' `means`."""

    method: str = METHODS[0]
    validation_error: float | None = None
    outliers: Array = np.empty(0, int)
    feedback: bool | None = False
    means: tuple[float, ...] = ()


_UNKNOWN = Findings()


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
        method: The fit that won: "one-step", "box-jenkins" or "free-run".
        validation_error: Its root mean square error in free run on the last 30% of the record, when
            fitted on the rest; None if no contest was needed.
        outliers: The rows that were left out as spikes, counted through all recordings.
        feedback: Whether the loop was taken to be closed; None if the data could not say.
    """

    _own = (
        "fit",
        "terms",
        "coef",
        "intercept",
        "max_lag",
        *Findings._fields[:-1],
        "_means",
        "_candidates",
        "_input_names",
        "_column",
        "_factors",
        "_inputs",
        "_kept",
    )

    def __init__(
        self,
        candidates: Candidates,
        fit: Fit,
        input_names: Names,
        column: bool = False,
        findings: Findings = _UNKNOWN,
    ) -> None:
        kept = np.flatnonzero(fit.support).tolist()
        self.fit = fit
        self.terms = [candidates.names[j] for j in kept]
        self.coef: Array = fit.coef[kept]
        self.intercept: float = fit.intercept
        self.max_lag = candidates.memory
        self.method, self.validation_error, self.outliers, self.feedback, self._means = findings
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
        if not len(start):
            return
        require_finite(start, "y_init")
        lags = [factor for term in self._factors for factor in term]
        in_y = max((lag for signal, lag in lags if signal == 0), default=0)
        in_u = max((lag for signal, lag in lags if signal > 0), default=0)
        if len(start) < max(in_y, in_u) and start.any():
            raise ValueError(
                f"y_init has {len(start)} samples, but the model looks {in_y} back in y and {in_u} "
                f"in u; give {max(in_y, in_u)}, or none to start from rest"
            )

    def predict(self, u: Any, y: Any, steps: int = 1) -> Any:
        """Predict each y[k] from the inputs, and the outputs measured up to `steps` samples before.

        It uses the model of the noise too. The result has the shape of y. It starts with y's own
        first `max_lag` samples, as it does again after a gap in an input. A list of recordings
        gives a list.
        """
        if _signals.is_plain_signal(y) and type(u) is np.ndarray:
            return self._predict(u, y, None, steps)
        results = []
        for own_y, own_u in _signals.recordings(y, u=u):
            measured = self._output(own_y, "y")
            predicted = self._predict(own_u, measured, _signals.time_index(own_y, own_u), steps)
            results.append(predicted[:, None] if measured.ndim == 2 else predicted)
        return results if _signals.several(y) else results[0]

    def _predict(self, u: Any, y: Array, index: Any, steps: int) -> Array:
        log = _signals.Log(u, y, self._input_names, index)
        return self._predict_on_grid(log, steps)[log.places]

    def _errors(self, u: Any, y: Any) -> tuple[Array, Array]:
        """The one-step errors and the inputs, in the order of time, with NaN in the gaps."""
        y, u = _signals.recordings(y, u=u)[0]
        log = _signals.Log(u, self._output(y, "y"), self._input_names, _signals.time_index(y, u))
        errors = log.signals[0] - self._predict_on_grid(log, 1)
        return np.where(errors == 0, np.nan, errors) if errors.any() else errors, log.signals[1:]

    def _predict_on_grid(self, log: _signals.Log, steps: int) -> Array:
        noise = self.fit.noise_filter, self.method != "one-step"
        predicted, end = self._kept.predict(log.signals, self.coef, self.intercept, *noise, steps)
        if end < len(predicted):
            raise DivergenceError(f"the prediction diverged at sample {log.rows()[end]}")
        return predicted

    def simulate(
        self, u: ArrayLike | None, y_init: ArrayLike = (), *, steps: int | None = None
    ) -> Array:
        """Run the model on its own outputs. The result is as long as u and starts with `y_init`.

        `y_init` holds the first `max_lag` samples, or none for a system that starts from rest. The
        result is a column if `y_init` is, or without one if y was in `identify`. A model without
        inputs takes `steps`, the length. Where an input is missing the result is NaN, and the run
        goes on as if that input had been held.

        Raises:
            DivergenceError: If the output grows to 1e10 times everything that drove it.
        """
        if isinstance(y_init, tuple) and not y_init:
            column, free = self._column, self._simulate(u, np.empty(0), None, steps)
        else:
            first = self._output(y_init, "y_init")
            column = first.ndim == 2 if first.ndim and first.size else self._column
            free = self._simulate(u, first.reshape(-1), _signals.time_index(y_init), steps)
        return free[:, None] if column else free

    def _simulate(self, u: Any, start: Array, start_index: Any, steps: int | None) -> Array:
        if (u is None) == (steps is None):
            raise ValueError("give either u, or for a model without inputs u=None and steps")
        given = (
            np.empty((steps or 0, 0), float) if u is None else _signals.inputs(u, self._input_names)
        )
        if not self._inputs:
            given = given[:, :0]
        _signals.refuse_infinite(given, "u")
        self._check_start(start, len(given))
        index, rest = _signals.time_index(u), self.max_lag
        found = places(index)
        rows = slice(rest, None) if found is None else rest + found
        length = len(given) if found is None else found.max() + 1
        signals = np.zeros((1 + given.shape[1], rest + length), float)
        if found is not None:
            signals[1:, rest:] = np.nan
            stamped = is_time(start_index) and start_index.min() <= index.min()
            if len(start) and found[0] > 0 and not stamped:
                raise ValueError(
                    "u is not in the order of time, so y_init must be the earliest samples, with "
                    "their time index"
                )
        if is_time(start_index):
            start = start[start_index.argsort()]
        signals[0, rest : rest + len(start)], signals[1:, rows] = start, given.T
        end = self._kept.simulate(signals, rest + len(start), self.coef, self.intercept)
        if end < signals.shape[1]:
            raise DivergenceError(
                f"the simulation diverged at sample {end - rest}: the model is unstable for this "
                "input and y_init; try a lower degree or fewer lags, or data from this range"
            )
        return signals[0, rows].copy()

    @property
    def is_stable(self) -> bool:
        """Whether all poles lie inside the unit circle; if nonlinear, about the signals' means."""
        point = self._means or (0.0,) * (1 + self._inputs)
        return bool((abs(poles(self._factors, self.coef, point)) < 1).all())

    def _linear(self) -> Linear:
        if nonlinear := [name for name, f in zip(self.terms, self._factors, strict=True) if f[1:]]:
            raise ValueError(f"the model is not linear: it has the term {nonlinear[0]}")
        return Linear(self._factors, self.coef, self._inputs)

    def to_dlti(self, dt: float = 1.0) -> Any:
        """Return a linear model, less its constant, as a `scipy.signal.dlti`.

        One input gives a transfer function, and several a state-space system. Without inputs it
        is the transfer function from the noise.
        """
        return self._linear().to_dlti(dt)

    def to_control(self, dt: float = 1.0) -> Any:
        """As `to_dlti`, for python-control."""
        return self._linear().to_control(dt)

    def summary(self) -> str:
        """Return a table of the terms kept, with their standard errors, and how they were found."""
        lines = [self.fit.summary(), f"{self.method} fit"]
        if self.validation_error is not None:
            lines[-1] += f", with a held-out free-run error of {self.validation_error:.4g} (RMS)"
        if len(self.outliers):
            lines.append(
                f"rows left out as spikes: {_summary.listing(list(map(str, self.outliers)))}"
            )
        if self.feedback is not False:
            lines.append("the loop was taken to be closed" if self.feedback else AMBIGUOUS)
        return "\n".join(lines)

    def __str__(self) -> str:
        parts = [f"{value:.6g} {name}" for value, name in zip(self.coef, self.terms, strict=True)]
        first, *rest = [f"{self.intercept:.6g}"] * bool(self.intercept or not parts) + parts
        tail = "".join(f" - {part[1:]}" if part[0] == "-" else f" + {part}" for part in rest)
        return f"{self._candidates.signal_names[0]}[k] = {first}{tail}"

    def __repr__(self) -> str:
        return f"<Model {self}>"

    def _save(self) -> dict[str, Any]:
        own = {"fit": self.fit, "input_names": self._input_names, "column": self._column}
        findings = self.method, self.validation_error, self.outliers, self.feedback, self._means
        return {
            **self._candidates.save(),
            **own,
            **dict(zip(Findings._fields, findings, strict=True)),
        }

    def _load(self, state: dict[str, Any]) -> None:
        fit, input_names, column = state.pop("fit"), state.pop("input_names"), state.pop("column")
        findings = Findings(*map(state.pop, Findings._fields))
        terms = restored(**state)
        require(fit.coef.shape == (len(terms.names),), "its fit does not match its terms")
        Model.__init__(self, terms, fit, input_names, column, findings)
