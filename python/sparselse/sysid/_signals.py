"""Recordings as users hold them, as matrices with a row for each signal, the output first."""

from typing import Any

import numpy as np

from .._arrays import Array, as_real
from .._labels import Names, column_names
from .._lazy import aligned, collected
from .._table import column_order


def several(y: Any) -> bool:
    """Whether y is a list of recordings, and not one recording held as a list of rows."""
    if not isinstance(y, list | tuple) or not y or not all(np.ndim(item) > 0 for item in y):
        return False
    if all(isinstance(item, list | tuple) and len(item) == len(y[0]) < len(y) for item in y):
        return False
    return any(np.size(item) != 1 for item in y)


def recordings(u: Any, y: Any) -> list[tuple[Any, ...]]:
    if not several(y):
        return [tuple(aligned(u=u, y=y))]
    if u is None:
        return [(None, collected(own)) for own in y]
    if not isinstance(u, list | tuple) or len(u) != len(y):
        raise ValueError(f"y is a list of {len(y)} recordings, so u must be a list of as many")
    return [tuple(aligned(u=own_u, y=own_y)) for own_u, own_y in zip(u, y, strict=True)]


def output(y: Any, name: Names, argument: str = "y") -> Array:
    """Return y as it is shaped: (), (N,) or (N, 1). A labelled one must have that `name`."""
    y = collected(y)
    values = as_real(y, argument)
    if values.ndim > 2 or values.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"{argument} has shape {values.shape}; it must be one output, (N,), or a list of "
            "arrays, one for each recording"
        )
    column_order(column_names(y), name, argument)
    return values


def inputs(u: Any, names: Names) -> Array:
    """Return (N, number of inputs). Labelled columns are matched with `names`."""
    u = collected(u)
    values = as_real(u, "u")
    if values.ndim not in (1, 2):
        raise ValueError(f"u has shape {values.shape}; it must be (N,), or (N, inputs)")
    if values.ndim == 1:
        values = values[:, None]
    order = column_order(column_names(u), names, "u")
    return values[:, order] if order else values


def stacked(u: Any, y: Array, names: Names) -> Array:
    """Join the inputs to an `output`."""
    given = np.empty((y.size, 0), float) if u is None else inputs(u, names)
    if len(given) != y.size:
        raise ValueError(
            f"u has {len(given)} samples but y has {y.size}; several inputs go in columns"
        )
    signals = np.empty((1 + given.shape[1], y.size), float)
    signals[0], signals[1:] = y.reshape(-1), given.T
    return signals
