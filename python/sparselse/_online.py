"""What Stream and Tracker share: options, labels, and rows in any form."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, as_array
from ._columns import (
    Columns,
    Groups,
    Labelled,
    Tiers,
    column_list,
    group_list,
    needs_names,
    structure,
    tier_list,
)
from ._fit import Fit
from ._labels import Names, column_names, entry_names, is_series
from ._lazy import aligned
from ._origin import Origin
from ._rules import Rule, checked, compiled
from ._saved import Saved, packed, public, require, sealed, unsealed
from ._table import Naming, Rows


@public("sparselse")
class History(NamedTuple):
    """What `run` returns, with a row for each step.

    Attributes:
        coef: The coefficients after the step.
        intercept: The intercept after it.
        error: y less its prediction before it.
    """

    coef: Array
    intercept: Array
    error: Array

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_saved, packed(sealed(self._asdict()))

    @classmethod
    def _from_saved(cls, state: dict[str, Any]) -> Any:  # pickles hold this name
        return unsealed("History", state, lambda fields: cls(**fields))


if TYPE_CHECKING:
    _Core = _core.Online
else:
    _Core = object


class Online(Saved, _Core):
    """The Python half of a class whose other half is in the core."""

    _kind: ClassVar[str]
    _own = ("names", "output_names", "_options", "_origin")

    def _checked_options(
        self,
        n: int | Sequence[str],
        rule: Rule | None,
        n_outputs: int | None,
        intercept: bool,
        keep: Columns,
        groups: Groups,
        tiers: Tiers,
    ) -> tuple[dict[str, Any], Names]:
        if hasattr(self, "_options"):
            raise TypeError(f"this {self._kind} is set up already; call reset(), or make a new one")
        names = tuple(map(str, n)) if isinstance(n, Iterable) and not isinstance(n, str) else None
        options = {
            "n": n if names is None else len(names),
            "rule": None if rule is None else checked(rule),
            "n_outputs": n_outputs,
            "intercept": intercept,
            "keep": column_list(keep, "keep"),
            "groups": group_list(groups),
            "tiers": tier_list(tiers),
        }
        return options, names

    def _set_up(self, options: dict[str, Any], names: Names) -> None:
        self._options = options
        self.output_names: Names = None
        self._select(names, (), has_rows=False)

    @property
    def intercept(self) -> Any:
        """The intercept of the current estimate; 0 until `ready`."""
        return self._intercept()[()]

    def run(self, A: ArrayLike, y: ArrayLike, weights: ArrayLike | None = None) -> History:
        """Call `step` for each row, inside the core, and return the histories."""
        return History(*self._convert_and_call("run", A, y, weights))

    def fit(self) -> Fit:
        """Return the current `Fit`. Raises ValueError until `ready`."""
        return Fit(*self._records(), self.names, self.output_names)._warned()

    def reset(self) -> None:
        """Forget all rows, and keep the options."""
        self._reset()
        if self._origin:
            self._select(self.names, (), has_rows=False)

    def _needs_names(self) -> bool:
        rule, keep, groups, tiers = map(self._options.get, ("rule", "keep", "groups", "tiers"))
        labelled = isinstance(groups, Labelled) or isinstance(tiers, Labelled)
        return labelled or needs_names(keep or ()) or (rule is not None and rule._needs_names())

    def _select(self, names: Names, origin: Origin, has_rows: bool) -> None:
        """Apply the options to columns of these names. If they need names, the first rows tell."""
        if names is None and not has_rows and self._needs_names():
            self._configure(None, None, True)
        else:
            keep, groups, tiers = (self._options[key] for key in ("keep", "groups", "tiers"))
            terms = structure(names, keep, groups, tiers, origin)
            self._configure(compiled(self._options["rule"], names), terms, bool(origin))
        self.names, self._origin = names, origin

    def _convert_and_call(self, method: str, a: Any, *rest: Any) -> Any:
        width, outputs = self._options["n"], self._options["n_outputs"]
        if method == "predict":
            with Naming(self.names, None):
                return self._predict(Rows(a, "a", width, self.names).matched(self._origin))
        y, *out, weights = rest
        if method != "step" and (not is_series(a) or (width == 1 and len(a) > 1)):
            a, y, weights = aligned(A=a, y=y, weights=weights)
        rows = Rows(a, "a", width, self.names)
        block = rows.array.ndim == 2
        output_names = column_names(y) if block else entry_names(y)
        if outputs and not (block and is_series(y)):
            y = Rows(y, "y", outputs, self.output_names).matched()
        first = (
            self._options["intercept"] and not self._time() and rows.array.shape[-1:] == (width,)
        )
        origin = rows.find_origin() if first else self._origin
        weights = None if weights is None else as_array(weights, "weights")
        arguments = (rows.matched(origin), as_array(y, "y"), *out, weights)
        fitting = rows.names is not None and len(rows.names) == width
        return self._add(method, rows.names if fitting else None, output_names, origin, *arguments)

    def _add(self, method: str, names: Names, outputs: Names, origin: Origin, *values: Any) -> Any:
        """Call the core. If it takes the rows, their names and origin become ours."""
        old_names, old_outputs, old_origin = self.names, self.output_names, self._origin
        names, time = old_names or names, self._time()
        changes = (names, origin) != (old_names, old_origin) or (not time and self._needs_names())
        try:
            if changes:
                self._select(names, origin, has_rows=True)
            self.output_names = old_outputs or outputs
            with Naming(names, self.output_names):
                return getattr(self, f"_{method}")(*values)
        except BaseException:
            if self._time() == time:  # Ctrl-C may also land just after the core has finished
                self.output_names = old_outputs
                if changes:
                    self._select(old_names, old_origin, has_rows=time > 0)
            raise

    def __repr__(self) -> str:
        return f"<{self._kind} of {self._options['n']} columns, {self.n_samples} samples>"

    def _save_labels(self) -> dict[str, Any]:
        labels = {"names": self.names, "output_names": self.output_names, "origin": self._origin}
        return {"options": dict(self._options), **labels}

    @staticmethod
    def _stored_options(state: dict[str, Any]) -> dict[str, Any]:
        options, names = state["options"], state["names"]
        require(names is None or len(names) == options["n"], "its names do not fit its columns")
        return {**options, "n": names or options["n"]}

    def _load_labels(self, state: dict[str, Any]) -> None:
        self.output_names = state["output_names"]
        if state["origin"] or (state["names"] is None and self._needs_names()):
            self._select(state["names"], state["origin"], has_rows=self._time() > 0)
