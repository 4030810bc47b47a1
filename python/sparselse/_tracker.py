"""A sparse model that follows a changing plant."""

from collections.abc import Sequence
from typing import Any, Literal

from . import _core
from ._arrays import Array
from ._columns import Columns, Groups, Tiers
from ._online import Online
from ._rules import Rule
from ._saved import public


@public("sparselse")
class Tracker(Online, _core.Tracker):
    """Follows a plant that may change, with no forgetting factor to tune.

    It remembers every row until its errors raise an alarm, and then estimates anew only the terms
    that have moved. Terms that new rows say nothing of keep their values, so the model survives any
    time without excitation. Lone outliers are left out. The data must be real.

    A call that raises, or is interrupted, leaves the tracker as it was. Threads that share it take
    turns. The arguments are those of `Stream`; each output has its own alarms.

    Attributes:
        names: The column names, once known.
        output_names: Those of y.
    """

    _kind = "Tracker"

    def __init__(
        self,
        n: int | Sequence[str],
        rule: Rule | None = None,
        *,
        n_outputs: int | None = None,
        intercept: bool = False,
        keep: Columns = (),
        groups: Groups = None,
        tiers: Tiers = None,
        missing: Literal["raise", "drop"] = "raise",
    ) -> None:
        options, names = self._checked_options(n, rule, n_outputs, intercept, keep, groups, tiers)
        _core.Tracker.__init__(self, options["n"], n_outputs, intercept, missing)
        self._set_up(options | {"missing": missing}, names)

    @property
    def support(self) -> Array:
        """Which columns the current model has."""
        mask: Array = self.coef != 0
        return mask

    @property
    def noise_std(self) -> Any:
        """The noise's deviation since the latest alarm; 0 until `ready`."""
        return self._noise_std()[()]

    def _save(self) -> dict[str, Any]:
        return {
            **self._save_labels(),
            "parts": {str(k): part for k, part in enumerate(self._state())},
        }

    def _load(self, state: dict[str, Any]) -> None:
        Tracker.__init__(self, **self._stored_options(state))
        self._restore(list(state["parts"].values()))
        self._load_labels(state)
