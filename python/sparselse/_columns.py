"""Options that refer to columns: by position, by name, or by the labels of a mapping or series."""

import operator
from collections import OrderedDict
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._arrays import Array, as_array
from ._labels import Names, entry_names, is_a, numbered, placed
from ._origin import Origin

Column: TypeAlias = int | str
Columns: TypeAlias = Column | Iterable[Column] | Mapping[Any, bool] | Array
Groups: TypeAlias = Iterable[Hashable] | Mapping[Any, Hashable] | None
Tiers: TypeAlias = Iterable[int] | Mapping[Any, int] | None


class Labelled(tuple[Any, ...]):
    """A value for each of some labels. It pickles as a dictionary.

    Attributes:
        labels: As text.
        ordered: Whether the values may go by position where the data has no names, as a series'.
    """

    labels: tuple[str, ...]
    ordered: bool

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Labelled) and self.as_dict() == other.as_dict()

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(frozenset(self.as_dict().items()))

    def __repr__(self) -> str:
        return repr(dict(self.as_dict()))

    def __reduce__(self) -> tuple[Any, ...]:
        return OrderedDict if self.ordered else dict, (list(self.as_dict().items()),)

    def as_dict(self) -> dict[str, Any]:
        return (OrderedDict if self.ordered else dict)(zip(self.labels, self, strict=True))

    def with_values(self, values: Iterable[Any]) -> "Labelled":
        result = Labelled(values)
        result.labels, result.ordered = self.labels, self.ordered
        return result


class Marked(tuple[int, ...]):
    """The positions that a boolean mask of that `length` marks. It pickles as the mask."""

    length = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self.as_mask(),)

    def as_mask(self) -> tuple[bool, ...]:
        marked = set(self)
        return tuple(j in marked for j in range(self.length))


def mask_length(columns: tuple[Column, ...]) -> int:
    """The length of the mask that `column_list` read, which must be n; 0 if it read none."""
    return columns.length if isinstance(columns, Marked) else 0


def listed(values: Any) -> tuple[Any, ...]:
    """Return the entries of a sequence, or as `Labelled` those of a mapping or series."""
    if isinstance(values, tuple):
        return values
    if type(values) is np.ndarray:
        return tuple(values.tolist())
    labels = entry_names(values)
    if isinstance(values, Mapping):
        entries = list(values.values())
    elif is_a(values, "pandas.DataFrame", "polars.DataFrame") and len(values) == 1:
        entries = values.to_numpy()[0].tolist()
    else:
        entries = np.asarray(values).tolist() if hasattr(values, "__array__") else list(values)
    if labels is None or len(labels) != len(entries) or len(set(labels)) < len(labels):
        return tuple(entries)
    result = Labelled(entries)
    result.labels = labels
    result.ordered = isinstance(values, OrderedDict) or not isinstance(values, Mapping)
    return result


def by_column(values: tuple[Any, ...], names: Names, argument: str) -> tuple[Any, ...]:
    """Put labelled values in the order of the columns."""
    if not isinstance(values, Labelled):
        return values
    for wanted in (names, numbered(len(values))):
        if wanted and (order := placed(values.labels, wanted)):
            return tuple(values[j] for j in order)
    if names is None and values.ordered:
        return tuple(values)
    positions(values.labels, names, argument)  # refuses unknown labels
    absent = [name for name in names or () if name not in values.labels]
    raise ValueError(f"{argument} has no entry for the columns {absent}; give one for each")


def column_list(columns: Columns, argument: str) -> tuple[Any, ...]:
    """Normalize one column, several, or a boolean mask, which may be labelled."""
    if isinstance(columns, Marked):
        return columns
    single = isinstance(columns, str) or not np.iterable(columns)
    items = (columns,) if single else listed(columns)
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if isinstance(items, Labelled):
            return items.with_values(map(bool, items))
        marked = Marked(j for j, item in enumerate(items) if item)
        marked.length = len(items)
        return marked
    if isinstance(columns, Mapping) and columns:
        raise TypeError(f"{argument} is a mapping, so it must hold True or False for each name")
    try:
        return tuple(str(c) if isinstance(c, str) else operator.index(c) for c in items)
    except TypeError:
        raise TypeError(f"{argument} must hold column numbers or names, not {columns!r}") from None


def needs_names(values: tuple[Any, ...]) -> bool:
    """Whether the result of `column_list` depends on the names of the columns."""
    return isinstance(values, Labelled) or any(isinstance(item, str) for item in values)


def positions(columns: Sequence[Any], names: Names, argument: str) -> tuple[int, ...]:
    """Resolve the result of `column_list`. A labelled mask may leave names out."""
    if isinstance(columns, Labelled):
        if names and set(columns.labels) < set(names):
            columns = [name for name, marked in columns.as_dict().items() if marked]
        else:
            return column_list(by_column(columns, names, argument), argument)
    if isinstance(columns, Marked):
        return columns
    return tuple(_position(c, names, argument) if isinstance(c, str) else c for c in columns)


def _position(column: str, names: Names, argument: str) -> int:
    if names is None:
        raise ValueError(
            f"{argument} names the column {column!r}, but the data has no column names; "
            "pass a data frame, or column numbers"
        )
    if names.count(column) != 1:
        problem = "several columns have that name" if column in names else "there is none"
        raise ValueError(f"{argument} names the column {column!r}, but {problem} in {names}")
    return names.index(column)


def _each(values: Any, convert: Any) -> tuple[Any, ...]:
    if isinstance(values, Set):
        raise TypeError("a set has no order")
    items = listed(values)
    converted = map(convert, items)
    return items.with_values(converted) if isinstance(items, Labelled) else tuple(converted)


def group_list(groups: Groups) -> tuple[int, ...] | None:
    """Normalize the groups to a number for each column."""
    numbers: dict[Hashable, int] = {}
    try:
        return (
            None if groups is None else _each(groups, lambda g: numbers.setdefault(g, len(numbers)))
        )
    except TypeError:
        raise TypeError("groups must hold one label, such as a number, for each column") from None


def tier_list(tiers: Tiers) -> tuple[int, ...] | None:
    try:
        return None if tiers is None else _each(tiers, operator.index)
    except TypeError:
        raise TypeError("tiers must hold one integer for each column") from None


def number_list(value: Any, argument: str) -> float | tuple[float, ...]:
    """Normalize one real number, or one for each column."""
    items = listed(value) if np.iterable(value) else value
    array = as_array(tuple(items) if isinstance(items, Labelled) else items, argument)
    if array.ndim > 1 or array.dtype.kind == "c":
        raise ValueError(f"{argument} must be a real number, or one for each column")
    if not array.ndim:
        return float(array)
    numbers = array.astype(float).tolist()
    return items.with_values(numbers) if isinstance(items, Labelled) else tuple(numbers)


def structure(
    names: Names, keep: Columns, groups: Groups, tiers: Tiers, origin: Origin = ()
) -> _core.Structure | None:
    if type(keep) is tuple and not keep and groups is None and tiers is None and not origin:
        return None
    kept = _plain_integers(keep)
    if kept is None:
        kept = positions(column_list(keep, "keep"), names, "keep")
    labels = None if groups is None else _plain_integers(groups) or group_list(groups)
    levels = None if tiers is None else _plain_integers(tiers) or tier_list(tiers)
    if labels == () or levels == ():
        raise ValueError("groups and tiers need an entry for each column, and cannot be empty")
    return _compiled(
        kept,
        by_column(labels, names, "groups") if labels else (),
        by_column(levels, names, "tiers") if levels else (),
        mask_length(kept),
        origin,
    )


def _plain_integers(values: Any) -> tuple[int, ...] | None:
    """Plain integers, the usual case, need no look at each. None for anything else."""
    if type(values) is np.ndarray:
        return tuple(values.tolist()) if values.dtype.kind == "i" and values.ndim == 1 else None
    plain = type(values) in (list, tuple) and {int}.issuperset(map(type, values))
    return tuple(values) if plain else None


_compiled = lru_cache(maxsize=32)(_core.Structure)
