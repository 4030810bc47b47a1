"""Data with its labels: rows that must match a model, and errors that name their column."""

from collections.abc import Sequence
from types import TracebackType
from typing import Any

from ._arrays import Array, as_array
from ._labels import Names, column_names, entry_names, is_series, numbered, placed
from ._lazy import aligned, collected
from ._origin import Origin, find_origin, less_origin


def labels(names: Names, count: int) -> Sequence[str]:
    return names or [f"x{j}" for j in range(count)]


class Rows:
    """One row or several, for a model that has `width` columns, and perhaps `names` for them.

    Attributes:
        array: The values, with the columns in the order given.
        names: The labels that came with them.
    """

    def __init__(self, value: Any, argument: str, width: int, names: Names) -> None:
        self._value = value = collected(value)
        self.array = as_array(value, argument)
        own_name = names is not None and is_series(value) and column_names(value) == names
        if is_series(value) and width == 1 and (len(self.array) != 1 or own_name):
            self.array, self.names = self.array[:, None], column_names(value)
        else:
            self.names = entry_names(value)
        self._order = column_order(self.names, names, argument)

    def find_origin(self) -> Origin:
        """Return an origin that suits these rows, in the model's order."""
        origin = find_origin(self._value, self.array)
        return tuple(origin[j] for j in self._order) if origin and self._order else origin

    def matched(self, origin: Origin = ()) -> Array:
        """Return the values in the model's order, less its origin."""
        if origin and self._order:
            origin = tuple(x for _, x in sorted(zip(self._order, origin, strict=True)))
        array = less_origin(self._value, self.array, origin)
        return array[..., self._order] if self._order else array


def column_order(given: Names, names: Names, argument: str) -> list[int] | None:
    """Return where a model's columns are among those given; None if they go by position."""
    if names is None or given is None or given == names:
        return None
    order = placed(given, names)
    if order is None and given != numbered(len(names)):
        raise ValueError(f"{argument} has the columns {given}, but the model's are {names}")
    return order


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
    """A, y and weights as `arrays`, with their names, and the `origin` taken from A."""

    def __init__(self, A: Any, y: Any, weights: Any, intercept: bool) -> None:
        A, y, weights = aligned(A=A, y=y, weights=weights)
        super().__init__(column_names(A), column_names(y))
        matrix = as_array(A, "A")
        if matrix.ndim == 1 and is_series(A):
            matrix = matrix[:, None]
        self.origin = find_origin(A, matrix) if intercept else ()
        self.arrays = (
            less_origin(A, matrix, self.origin),
            as_array(y, "y"),
            None if weights is None else as_array(weights, "weights"),
        )
