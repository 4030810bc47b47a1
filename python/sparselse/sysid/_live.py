"""The regressors of `identify`, one sample at a time."""

from collections.abc import Sequence
from typing import Any

from .. import _core
from .._arrays import Array, as_array
from .._fit import Fit
from .._labels import Names
from .._rules import Rule
from .._saved import Saved, public, require
from .._stream import Stream
from .._table import Rows
from .._tracker import Tracker
from ._model import Model
from ._terms import Candidates, InputLags, Lags, candidates, restored, signal_names


@public("sparselse.sysid")
class Regressors(Saved, _core.LiveRegressors):
    """Turns each new sample (u, y) into a row for a `Tracker` or a `Stream`.

    Args:
        inputs: The number of inputs, or their names; by default 1, or 0 if `ulags` is None.
        feedback: Whether an input reacts to the output at once. If so, a range of its lags leaves
            out 0.

    The other arguments are those of `identify`.

    Attributes:
        names: The name of each term in a row.
    """

    _own = ("names", "_terms", "_input_names")

    def __init__(
        self,
        ylags: Lags,
        ulags: InputLags = None,
        *,
        degree: int = 1,
        inputs: int | Sequence[str] | None = None,
        feedback: bool = False,
    ) -> None:
        if inputs is None:
            inputs = int(ulags is not None)
        names = None if isinstance(inputs, int) else tuple(map(str, inputs))
        signals = signal_names(None, names or inputs)
        self._start(candidates(ylags, ulags, degree, signals, feedback), names)

    def _start(self, terms: Candidates, input_names: Names) -> None:
        if hasattr(self, "_terms"):
            raise TypeError("these Regressors are set up already; make new ones")
        _core.LiveRegressors.__init__(self, terms.compiled)
        self._terms, self._input_names = terms, input_names
        self.names = terms.names

    def stream(self, rule: Rule | None = None, *, intercept: bool = True, **options: Any) -> Stream:
        """Return a `Stream` for these rows that selects as `identify` does with white noise."""
        return Stream(self.names, rule, intercept=intercept, tiers=self._terms.tiers, **options)

    def tracker(
        self, rule: Rule | None = None, *, intercept: bool = True, **options: Any
    ) -> Tracker:
        """Return a `Tracker` for these rows."""
        return Tracker(self.names, rule, intercept=intercept, tiers=self._terms.tiers, **options)

    def model(self, fit: Fit | Tracker | Stream) -> Model:
        """Return the current model of a tracker or stream, or that of a fit of these rows."""
        if not isinstance(fit, Fit):
            fit = fit.fit()
        if fit.coef.shape != (len(self.names),):
            raise ValueError(f"fit must have one output and these {len(self.names)} columns")
        if fit.names and fit.names != self.names and sorted(fit.names) == sorted(self.names):
            raise ValueError(f"fit must have these columns in this order: {self.names}")
        return Model(self._terms, fit, self._input_names)

    def _convert_and_call(self, method: str, u: Any, y: Any) -> Array | None:
        inputs = (
            None
            if u is None
            else Rows(u, "u", len(self._terms.lags) - 1, self._input_names).matched()
        )
        return _core.LiveRegressors.push(self, inputs, as_array(y, "y"))  # type: ignore[arg-type]

    def _save(self) -> dict[str, Any]:
        return {**self._terms.save(), "input_names": self._input_names, "recent": self._recent()}

    def _load(self, state: dict[str, Any]) -> None:
        input_names, recent = state.pop("input_names"), state.pop("recent")
        self._start(restored(**state), input_names)
        require(
            recent.ndim == 2 and recent.shape[1] <= self._terms.memory, "it has too many samples"
        )
        for sample in recent.T:
            self.push(sample[1:], sample[0])
