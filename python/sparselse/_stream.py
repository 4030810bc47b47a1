"""Estimates from rows that keep arriving."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, Names, as_array, column_names, require_aligned, row_index
from ._columns import Columns, Naming, column_list, matched, structure
from ._fit import Fit
from ._rules import Rule, Support, compiled
from ._saved import Saved, public


@public("sparselse")
class History(NamedTuple):
    """What `Stream.run` returns, with a row for each step."""

    coef: Array
    intercept: Array
    error: Array
    """y less its prediction by the model before that step."""


@public("sparselse")
class Stream(Saved, _core.Stream):
    """Gives the same answer as `fit` on the rows so far, at a cost that does not grow with them.

    A call that raises leaves the stream as it was. Threads that share it take turns.

    Args:
        n: The number of columns, or their names. Otherwise the first frame names them.
        forgetting: The weight of a row relative to the next one, in (0, 1].
        window: Use only this many of the latest rows.
        n_outputs: If given, y and the results have an axis of that many outputs.
        threads: The most threads for `update` with a large block; None is automatic.

    The other arguments are those of `fit`.

    Attributes:
        names: The column names, once known.
        output_names: Those of y.
    """

    def __init__(
        self,
        n: int | Sequence[str],
        rule: Rule | None = None,
        *,
        forgetting: float = 1.0,
        window: int | None = None,
        n_outputs: int | None = None,
        intercept: bool = False,
        keep: Columns = (),
        groups: Iterable[Hashable] | None = None,
        tiers: Iterable[int] | None = None,
        threads: int | None = 1,
    ) -> None:
        self.names: Names = None
        self.output_names: Names = None
        if isinstance(n, Iterable) and not isinstance(n, str):
            self.names = tuple(map(str, n))
        count: Any = n if self.names is None else len(self.names)
        kept = column_list(keep, "keep")
        self._options: dict[str, Any] = {
            "n": count,
            "rule": rule,
            "forgetting": forgetting,
            "window": window,
            "n_outputs": n_outputs,
            "intercept": intercept,
            "keep": kept,
            "groups": tuple(groups) if isinstance(groups, Iterable) else groups,
            "tiers": tuple(tiers) if isinstance(tiers, Iterable) else tiers,
            "threads": threads,
        }
        listed = kept + (rule.columns if isinstance(rule, Support) else ())
        unnamed = self.names is None and any(isinstance(column, str) for column in listed)
        native, terms = (None, None) if unnamed else self._selection(self.names)
        _core.Stream.__init__(
            self, count, n_outputs, window, threads, native, intercept, forgetting, terms
        )
        self._set_unnamed(unnamed)

    @property
    def intercept(self) -> Any:
        """The intercept of the current estimate; 0 until `ready`."""
        return self._intercept()[()]

    def run(self, A: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> History:
        """Call `step` for each row, inside the core, and return the histories."""
        return History(*self._convert_and_call("_run", A, y, weights))

    def fit(self) -> Fit:
        """Return the current `Fit`. Raises ValueError until `ready`."""
        return Fit(*self._records(), self.names, self.output_names)._warned()

    def merge(self, other: "Stream") -> None:
        """Add the other's rows, as if they came after these. This stream's rule stays in force."""
        if not isinstance(other, Stream):
            raise TypeError(f"other must be a Stream, not {type(other).__name__}")
        pairs = [(self.names, other.names)]
        if self._options["n_outputs"]:
            pairs.append((self.output_names, other.output_names))
        for own, others in pairs:
            if own and others and own != others:
                raise ValueError(f"cannot merge streams whose columns differ: {own} and {others}")
        self._named_call("_merge", other.names, other.output_names, other)

    def _set_unnamed(self, unnamed: bool) -> None:
        self._unnamed = unnamed
        self._await_names(unnamed)

    def _selection(self, names: Names) -> tuple[_core.Rule, _core.Structure | None]:
        keep, groups, tiers = (self._options[key] for key in ("keep", "groups", "tiers"))
        return compiled(self._options["rule"], names), structure(names, keep, groups, tiers)

    def _convert_and_call(self, method: str, a: Any, *rest: Any) -> Any:
        rows = matched(a, "a", self.names)
        if method == "predict":
            with Naming(self.names, None):
                return _core.Stream.predict(self, rows)
        y, *out, weights = rest
        block = rows.ndim == 2
        if block:
            require_aligned(A=row_index(a), y=row_index(y), weights=row_index(weights))
        outputs = column_names(y, series_is_row=not block)
        if self._options["n_outputs"] and (not block or len(outputs or ()) > 1):
            y = matched(y, "y", self.output_names)
        weights = None if weights is None else as_array(weights, "weights")
        names = column_names(a, series_is_row=True)
        return self._named_call(method, names, outputs, rows, as_array(y, "y"), *out, weights)

    def _named_call(self, method: str, names: Names, outputs: Names, *arguments: Any) -> Any:
        """Call the core; if it takes the rows, their names become the stream's."""
        names, outputs, unnamed = self.names or names, self.output_names or outputs, self._unnamed
        if unnamed:
            self._configure(*self._selection(names))
            self._set_unnamed(False)
        try:
            with Naming(names, outputs):
                result = getattr(_core.Stream, method)(self, *arguments)
        except BaseException:
            self._set_unnamed(unnamed)
            raise
        self.names, self.output_names = names, outputs
        return result

    def __repr__(self) -> str:
        return f"<Stream of {self._options['n']} columns, {self.n_samples} samples>"

    def _save(self) -> dict[str, Any]:
        names = {"names": self.names, "output_names": self.output_names}
        return {"options": dict(self._options), **names, **self._state()}

    def _load(self, state: dict[str, Any]) -> None:
        options = state["options"]
        Stream.__init__(self, **{**options, "n": state["names"] or options["n"]})
        self.output_names = state["output_names"]
        keys = ("complex", "triangle", "counts", "rows", "time", "precision")
        self._restore(*(state[key] for key in keys))
