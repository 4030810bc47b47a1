"""Rules: how the support is chosen. Each is a small immutable value."""

from dataclasses import dataclass, fields
from typing import Any

from numpy.typing import ArrayLike

from . import _core
from ._arrays import Names, as_array
from ._columns import Column, Columns, column_list, mask_length, positions
from ._saved import Saved, public


@public("sparselse")
class Rule(Saved):
    """The base class of the rules."""

    _compiled: _core.Rule

    def _set(self, **values: object) -> None:
        vars(self).update(values)

    def _compile(self, names: Names) -> _core.Rule:
        return self._compiled

    def __str__(self) -> str:
        """A short form of repr, for labels."""
        given = {name: value for name, value in self._save().items() if value is not None}
        shown = (f"{k}={v:.3g}" if isinstance(v, float) else f"{k}={v}" for k, v in given.items())
        return f"{type(self).__name__}({', '.join(shown)})"

    def _save(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]


@public("sparselse")
@dataclass(frozen=True)
class Calibrated(Rule):
    """The default rule: thresholds in standard errors, so it needs no tuning in any units.

    Args:
        alpha: The chance of keeping any false term; by default 0.5 N^-1.1.
        noise_std: The noise level, if known. It replaces the estimate.
        min_effect: A term must explain more than this share of y's norm, after the intercept
            and forced terms have taken theirs.
        max_terms: The most unforced terms to keep.
    """

    alpha: float | None = None
    noise_std: float | None = None
    min_effect: float = 0.0
    max_terms: int | None = None

    def __post_init__(self) -> None:
        self._set(_compiled=_core.calibrated(*self._save().values()))


@public("sparselse")
@dataclass(frozen=True)
class DaiPelckmans(Rule):
    """The paper's rule: keep abs(x_ls) > noise_std sqrt(2n / N^(1 - epsilon)).

    It assumes columns of about unit variance.
    """

    epsilon: float = 1 / 3
    noise_std: float = 1.0

    def __post_init__(self) -> None:
        self._set(_compiled=_core.dai_pelckmans(self.epsilon, self.noise_std))


@public("sparselse")
@dataclass(frozen=True, init=False)
class Threshold(Rule):
    """Keep abs(x_ls) > value: one number, or one for each column."""

    value: float | tuple[float, ...]

    def __init__(self, value: ArrayLike) -> None:
        array = as_array(value, "Threshold's value")
        if array.ndim > 1 or array.dtype.kind == "c":
            raise ValueError("Threshold's value must be a real number, or one for each column")
        numbers = array.astype(float).tolist()
        self._set(
            value=tuple(numbers) if array.ndim else numbers, _compiled=_core.threshold(numbers)
        )


@public("sparselse")
@dataclass(frozen=True)
class Largest(Rule):
    """Keep the k unforced terms of largest abs(x_ls)."""

    k: int

    def __post_init__(self) -> None:
        self._set(_compiled=_core.largest(self.k))


@public("sparselse")
@dataclass(frozen=True, init=False)
class Support(Rule):
    """Keep the given columns (numbers, names or a boolean mask): the oracle estimate."""

    columns: tuple[Column, ...]

    def __init__(self, columns: Columns) -> None:
        listed = column_list(columns, "Support")
        numbers = [column for column in listed if isinstance(column, int)]
        self._set(
            columns=listed,
            _named=len(numbers) < len(listed),
            _compiled=_core.support(numbers, mask_length(listed)),
        )

    def _compile(self, names: Names) -> _core.Rule:
        if vars(self)["_named"]:
            return _core.support(positions(self.columns, names, "Support"), 0)
        return self._compiled


_DEFAULT = Calibrated()


def compiled(rule: Rule | None, names: Names) -> _core.Rule:
    if rule is None:
        return _DEFAULT._compiled
    if not isinstance(rule, Rule):
        raise TypeError(f"rule must be a rule such as Calibrated() or Threshold(0.1), not {rule!r}")
    return rule._compile(names)
