"""Rules: how the support is chosen. Each is a small immutable value."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from . import _core
from ._columns import (
    Column,
    Columns,
    Labelled,
    by_column,
    column_list,
    mask_length,
    needs_names,
    number_list,
    positions,
)
from ._labels import Names
from ._saved import Saved, public


@public("sparselse")
class Rule(Saved):
    """The base class of the rules. They run in the core, so Python cannot add other kinds."""

    _own = ("_compiled",)
    _compiled: _core.Rule | None = None  # None while it depends on the names of the columns

    def __post_init__(self) -> None:
        """Check the fields, and compile the rule."""

    def _needs_names(self) -> bool:
        return self._compiled is None

    def _set(self, **values: object) -> None:
        vars(self).update(values)

    def _compile(self, names: Names) -> _core.Rule:
        """For a rule that needs names."""
        raise NotImplementedError

    def __str__(self) -> str:
        """A short form of repr, for labels."""
        given = {name: value for name, value in self._save().items() if value is not None}
        shown = (f"{k}={v:.3g}" if isinstance(v, float) else f"{k}={v}" for k, v in given.items())
        return f"{type(self).__name__}({', '.join(shown)})"

    def _load(self, state: dict[str, Any]) -> None:
        super()._load(state)
        self.__post_init__()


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
        self._set(
            _compiled=_core.calibrated(self.alpha, self.noise_std, self.min_effect, self.max_terms)
        )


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
    """Keep abs(x_ls) > value: one number, or one for each column, in order or by name.

    The columns of a group need equal values.
    """

    value: float | tuple[float, ...]

    def __init__(self, value: ArrayLike | Mapping[Any, float]) -> None:
        self._set(value=value)
        self.__post_init__()

    def __post_init__(self) -> None:
        value = number_list(self.value, "Threshold's value")
        native = _core.threshold(value)
        self._set(value=value, _compiled=None if isinstance(value, Labelled) else native)

    def _compile(self, names: Names) -> _core.Rule:
        assert isinstance(self.value, tuple)
        return _core.threshold(by_column(self.value, names, "Threshold"))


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
        self._set(columns=columns)
        self.__post_init__()

    def __post_init__(self) -> None:
        self._set(columns=column_list(self.columns, "Support"))
        self._set(_compiled=None if needs_names(self.columns) else self._compile(None))

    def _compile(self, names: Names) -> _core.Rule:
        found = positions(self.columns, names, "Support")
        return _core.support(found, mask_length(found))


_DEFAULT = Calibrated()


def checked(rule: Rule | None) -> Rule:
    """Return the rule, or the default for None, and refuse anything else."""
    if rule is None:
        return _DEFAULT
    if not isinstance(rule, Rule):
        raise TypeError(f"rule must be a rule such as Calibrated() or Threshold(0.1), not {rule!r}")
    if rule._compiled is None and not isinstance(rule, Threshold | Support):
        raise TypeError(
            f"{type(rule).__name__} is not a rule that the core can run; derive it from "
            "Calibrated, DaiPelckmans, Threshold, Largest or Support, or pass Support(columns)"
        )
    return rule


def compiled(rule: Rule | None, names: Names) -> _core.Rule:
    rule = checked(rule)
    return rule._compiled or rule._compile(names)
