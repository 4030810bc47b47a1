"""Estimates from rows that keep arriving."""

from collections.abc import Sequence
from typing import Any, Literal

from . import _core
from ._columns import Columns, Groups, Tiers
from ._online import Online
from ._rules import Rule
from ._saved import public


@public("sparselse")
class Stream(Online, _core.Stream):
    """Gives the answer of `fit(noise="white")` on the rows so far, at a cost that does not grow.

    It keeps no residuals, so it cannot check that the noise is independent and of equal variance.

    A call that raises, or is interrupted, leaves the stream as it was. Threads that share it take
    turns.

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

    _kind = "Stream"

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
        groups: Groups = None,
        tiers: Tiers = None,
        missing: Literal["raise", "drop"] = "raise",
        threads: int | None = 1,
    ) -> None:
        own = {"forgetting": forgetting, "window": window, "missing": missing, "threads": threads}
        options, names = self._checked_options(n, rule, n_outputs, intercept, keep, groups, tiers)
        _core.Stream.__init__(
            self, options["n"], n_outputs, window, threads, intercept, forgetting, missing
        )
        self._set_up(options | own, names)

    def merge(self, other: "Stream") -> None:
        """Add the other's rows, as if they came after these. This stream's rule stays in force.

        Neither may have a window. Their columns, outputs, intercept and forgetting must match.
        """
        if not isinstance(other, Stream):
            raise TypeError(f"other must be a Stream, not {type(other).__name__}")
        pairs = [(self.names, other.names)]
        if self._options["n_outputs"]:
            pairs.append((self.output_names, other.output_names))
        for own, others in pairs:
            if own and others and own != others:
                raise ValueError(f"cannot merge streams whose columns differ: {own} and {others}")
        adopts = not self._time() and len(other._origin) == self._options["n"]
        origin = other._origin if adopts else self._origin
        self._add("merge", other.names, other.output_names, origin, other)

    def _load(self, state: dict[str, Any]) -> None:
        Stream.__init__(self, **self._stored_options(state))
        keys = ("complex", "triangle", "counts", "rows", "time", "fine_time")
        self._restore(*(state[key] for key in keys))
        self._load_labels(state)

    def _save(self) -> dict[str, Any]:
        return {**self._save_labels(), **self._state()}
