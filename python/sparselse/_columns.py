"""Columns by name: options that refer to them, data that must match them, errors that name them."""

import operator
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from types import TracebackType
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._arrays import Array, Names, as_array, column_names, require_aligned, row_index

Column: TypeAlias = int | str
Columns: TypeAlias = Column | Iterable[Column] | Array


class _Marked(tuple[int, ...]):
    """The positions that a boolean mask marks. It pickles as a plain tuple."""

    length = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (tuple(self),)


def mask_length(columns: tuple[Column, ...]) -> int:
    """The length of the mask that `column_list` read, which must be n; 0 if it read none."""
    return columns.length if isinstance(columns, _Marked) else 0


def _items(values: Any) -> Any:
    return values.tolist() if type(values) is np.ndarray else values


def column_list(columns: Columns, argument: str) -> tuple[Column, ...]:
    """Normalize one column, several, or a boolean mask."""
    if isinstance(columns, _Marked):
        return columns
    given = _items(columns)
    items = (given,) if isinstance(given, str) or not np.iterable(given) else tuple(given)
    if set(map(type, items)) <= {int, str}:
        return items
    if all(isinstance(item, bool | np.bool_) for item in items):
        marked = _Marked(j for j, item in enumerate(items) if item)
        marked.length = len(items)
        return marked
    try:
        return tuple(str(c) if isinstance(c, str) else operator.index(c) for c in items)
    except TypeError:
        raise TypeError(f"{argument} must hold column numbers or names, not {columns!r}") from None


def positions(columns: Iterable[Column], names: Names, argument: str) -> list[int]:
    return [_position(c, names, argument) if isinstance(c, str) else c for c in columns]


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


def structure(
    names: Names, keep: Columns, groups: Iterable[Hashable] | None, tiers: Iterable[int] | None
) -> _core.Structure | None:
    if type(keep) is tuple and not keep and groups is None and tiers is None:
        return None
    listed = column_list(keep, "keep")
    kept = tuple(positions(listed, names, "keep"))
    try:
        labels = None if groups is None else tuple(_items(groups))
        hash(labels)
    except TypeError:
        raise TypeError("groups must hold one label, such as a number, for each column") from None
    try:
        levels = None if tiers is None else tuple(map(operator.index, _items(tiers)))
    except TypeError:
        raise TypeError("tiers must hold one integer for each column") from None
    return _compiled(kept, labels, levels, mask_length(listed))


@lru_cache(maxsize=32)
def _compiled(
    keep: tuple[int, ...],
    groups: tuple[Hashable, ...] | None,
    tiers: tuple[int, ...] | None,
    mask: int,
) -> _core.Structure:
    if groups == () or tiers == ():
        raise ValueError("groups and tiers need an entry for each column, and cannot be empty")
    numbers: dict[Hashable, int] = {}
    labels = [numbers.setdefault(label, len(numbers)) for label in groups or ()]
    return _core.Structure(keep, labels, tiers or (), mask)


def matched(value: Any, argument: str, names: Names) -> Array:
    """Return rows as an array whose columns are in the order of `names`, if both have names."""
    array, given = as_array(value, argument), column_names(value, series_is_row=True)
    if names is None or given is None or given == names:
        return array
    if len(set(given)) == len(given) and sorted(given) == sorted(names):
        return array[..., [given.index(name) for name in names]]
    if given == tuple(map(str, range(len(names)))):  # pandas' labels for columns that have none
        return array
    raise ValueError(f"{argument} has the columns {given}, but the model's are {names}")


def labels(names: Names, count: int) -> Sequence[str]:
    return names or [f"x{j}" for j in range(count)]


class Naming:
    """Within this context, an error about one entry of the data also gives its column's name."""

    def __init__(self, names: Names, output_names: Names) -> None:
        self.names, self.output_names = names, output_names

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, _: TracebackType | None) -> None:
        if error is not None and hasattr(error, "entry"):
            argument, row, j = error.entry
            if names := {"A": self.names, "y": self.output_names}.get(argument):
                error.args = (str(error).replace(f"column {j}", f"column {j} ({names[j]!r})"),)
                error.entry = (None, row, j)  # named once, also in nested contexts


class Table(Naming):
    """A, y and weights as arrays, with the names that they came with."""

    def __init__(self, A: Any, y: Any, weights: Any, names: Names = None) -> None:
        super().__init__(names or column_names(A), column_names(y))
        require_aligned(A=row_index(A), y=row_index(y), weights=row_index(weights))
        self.arrays = (
            as_array(A, "A"),
            as_array(y, "y"),
            None if weights is None else as_array(weights, "weights"),
        )
